package ninefold;

import ninefold.v1.Turn;

/** The author's function. */
@FunctionalInterface
public interface Bot {
  /** Answers one turn. If it throws, that game is lost as a crash and the others go on. */
  Choice choose(Turn turn) throws Exception;
}
