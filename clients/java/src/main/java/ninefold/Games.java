package ninefold;

import java.util.ArrayDeque;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.Queue;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import ninefold.v1.EndReason;
import ninefold.v1.GameFinished;
import ninefold.v1.GameStarted;
import ninefold.v1.PlayResponse;
import ninefold.v1.Reply;
import ninefold.v1.Turn;

/** What outlives a stream: the running games, and the turns that the bot has yet to answer. */
final class Games {
  /** Kept until its game's next turn, because only that proves that the reply arrived. */
  private record LatestTurn(String id, Reply reply) {}

  private static final LatestTurn NO_TURN = new LatestTurn(null, null);

  private final Map<String, LatestTurn> running = new HashMap<>();
  private final Queue<Turn> waiting = new ArrayDeque<>();
  private final Bot bot;
  private final Executor thinkers;
  private final Executor events;
  private final Consumer<Reply> sender;
  private int idleThinkers;

  /** It is used, and calls the sender, only on the thread that runs the events. */
  Games(Bot bot, int atOnce, Executor events, Consumer<Reply> sender) {
    this.bot = bot;
    this.events = events;
    this.sender = sender;
    thinkers = Executors.newCachedThreadPool();
    idleThinkers = atOnce;
  }

  boolean isEmpty() {
    return running.isEmpty();
  }

  void update(PlayResponse message) {
    if (message.hasWelcome()) {
      Map<String, LatestTurn> known = Map.copyOf(running);
      running.clear();
      for (GameStarted game : message.getWelcome().getRunningList()) {
        running.put(game.getGameId(), known.getOrDefault(game.getGameId(), NO_TURN));
      }
    }
    for (GameStarted game : message.getStartedList()) {
      running.put(game.getGameId(), NO_TURN);
    }
    for (Turn turn : message.getTurnsList()) {
      if (!isLatest(turn)) {
        running.put(turn.getGameId(), new LatestTurn(turn.getTurnId(), null));
        waiting.add(turn);
      } else if (running.get(turn.getGameId()).reply() != null) {
        sender.accept(running.get(turn.getGameId()).reply());
      }
    }
    for (GameFinished game : message.getFinishedList()) {
      running.remove(game.getGameId());
      Report.finished(game);
    }
    think();
  }

  private void think() {
    while (idleThinkers > 0 && !waiting.isEmpty()) {
      Turn turn = waiting.remove();
      if (isLatest(turn)) {
        idleThinkers--;
        thinkers.execute(
            () -> {
              Reply reply = choose(turn).toReply(turn.getTurnId());
              events.execute(() -> collect(turn, reply));
            });
      }
    }
  }

  private Choice choose(Turn turn) {
    try {
      return Objects.requireNonNull(bot.choose(turn), "the bot returned null, not a Choice");
    } catch (Throwable error) { // Errors too: a deep search may overflow the stack or the heap.
      Report.line("game " + turn.getGameId() + ": the bot failed, and resigns");
      error.printStackTrace();
      return Choice.resign(EndReason.END_REASON_CRASH, error.toString().split("\\R", 2)[0]);
    }
  }

  private void collect(Turn turn, Reply reply) {
    if (isLatest(turn)) {
      running.put(turn.getGameId(), new LatestTurn(turn.getTurnId(), reply));
    }
    sender.accept(reply);
    idleThinkers++;
    think();
  }

  private boolean isLatest(Turn turn) {
    return turn.getTurnId().equals(running.getOrDefault(turn.getGameId(), NO_TURN).id());
  }
}
