import java.util.List;
import java.util.concurrent.ThreadLocalRandom;
import ninefold.Choice;
import ninefold.Ninefold;
import ninefold.Options;
import ninefold.v1.Move;
import ninefold.v1.Turn;

/** A Ninefold bot. Edit chooseMove, then {@code make run}. */
public final class Bot {
  private Bot() {}

  /**
   * Answers one turn. With more than one game at once, several threads call it at once.
   *
   * <p>{@code turn.getPosition().getUltimate()} is the board, and {@code turn.getTimeMs()} is the
   * time for this move. proto/ninefold/v1/play.proto explains every field.
   */
  static Choice chooseMove(Turn turn) {
    List<Move> moves = turn.getLegalMovesList();
    return Choice.play(moves.get(ThreadLocalRandom.current().nextInt(moves.size())));
  }

  /** Plays until Ctrl-C. */
  public static void main(String[] arguments) throws InterruptedException {
    Ninefold.run(
        Bot::chooseMove,
        new Options()
            .rules("uttt")
            .version("1") // A new label gets a new rating.
            .gamesAtOnce(1));
  }
}
