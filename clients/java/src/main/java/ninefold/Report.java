package ninefold;

import io.grpc.Status;
import java.util.Locale;
import java.util.Objects;
import java.util.regex.Pattern;
import javax.net.ssl.SSLException;
import ninefold.v1.BotVersion;
import ninefold.v1.GameFinished;
import ninefold.v1.Seat;
import ninefold.v1.Welcome;

/** What the client tells its user. */
final class Report {
  private static final Pattern CONTROL = Pattern.compile("[\\p{Cc}\\p{Cf}]");

  private Report() {}

  /** Prints one line. An opponent's words may be in it, so control characters become spaces. */
  static void line(String text) {
    System.err.println("ninefold: " + CONTROL.matcher(text).replaceAll(" "));
  }

  static void welcome(Welcome welcome) {
    BotVersion version = welcome.getVersion();
    line("playing as " + version.getBot() + ", version " + version.getLabel());
  }

  static void finished(GameFinished game) {
    String reason = game.getReason().name().replace("END_REASON_", "");
    String details = reason.toLowerCase(Locale.ROOT).replace('_', '-');
    if (!game.getExplanation().isEmpty()) {
      details += ": " + game.getExplanation();
    }
    line("game " + game.getGameId() + ": " + outcome(game) + " (" + details + ")");
  }

  static String cause(Status status) {
    Throwable cause = status.getCause();
    if (cause == null) {
      return Objects.requireNonNullElse(status.getDescription(), status.getCode().name());
    }
    // The description of a network error is a list of Netty's handlers.
    String text = Objects.requireNonNullElse(cause.getMessage(), cause.toString());
    return cause instanceof SSLException ? "TLS failed: " + text : text;
  }

  private static String outcome(GameFinished game) {
    return switch (game.getResult()) {
      case GAME_RESULT_FIRST -> game.getSeat() == Seat.SEAT_FIRST ? "won" : "lost";
      case GAME_RESULT_SECOND -> game.getSeat() == Seat.SEAT_SECOND ? "won" : "lost";
      case GAME_RESULT_DRAW -> "drawn";
      case GAME_RESULT_VOID -> "void";
      default -> "over";
    };
  }
}
