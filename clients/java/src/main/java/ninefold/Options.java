package ninefold;

import java.nio.file.Path;
import java.util.List;
import ninefold.v1.Hello;

/** What a bot can play, and where. Each method sets one option and returns this object. */
public final class Options {
  final Hello.Builder hello = Hello.newBuilder().addRules("uttt").setGamesAtOnce(1);
  String server = setting("NINEFOLD_SERVER");
  String token = setting("NINEFOLD_TOKEN");
  String tls = setting("NINEFOLD_TLS");
  String tlsCa = setting("NINEFOLD_TLS_CA");

  /** The rule sets that it can play; "uttt" by default. */
  public Options rules(String... ids) {
    hello.clearRules().addAllRules(List.of(ids));
    return this;
  }

  /** The ladders to play on; by default, every ladder with one of its rule sets. */
  public Options ladders(String... names) {
    hello.clearLadders().addAllLadders(List.of(names));
    return this;
  }

  /** A new label gets a new rating; "1" by default. */
  public Options version(String label) {
    hello.setVersion(label);
    return this;
  }

  /** Each game gets a thread; 1 by default. */
  public Options gamesAtOnce(int count) {
    hello.setGamesAtOnce(Math.max(count, 1));
    return this;
  }

  /** Says that it can start only from the empty board. */
  public Options noOpenings() {
    hello.setNoOpenings(true);
    return this;
  }

  /** HOST:PORT or unix:PATH; by default NINEFOLD_SERVER, or 127.0.0.1:9981. */
  public Options server(String address) {
    server = address;
    return this;
  }

  /** The bot's token; by default NINEFOLD_TOKEN. */
  public Options token(String secret) {
    token = secret;
    return this;
  }

  /** Uses TLS even if NINEFOLD_TLS is not set. */
  public Options tls() {
    tls = "true";
    return this;
  }

  /** A PEM file to trust, which implies TLS; by default NINEFOLD_TLS_CA. */
  public Options tlsCa(Path file) {
    tlsCa = file.toString();
    return this;
  }

  private static String setting(String name) {
    return System.getenv().getOrDefault(name, "").replace("\ufeff", "").strip(); // byte order mark
  }
}
