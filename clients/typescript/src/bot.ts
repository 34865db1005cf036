// A Ninefold bot. Edit chooseMove, then `make run`.
import { type Choice, run, type Turn } from "./ninefold";

/**
 * Answers one turn. It runs in a worker thread, so it may compute for as long as the clock allows.
 *
 * `turn.position.ultimate` is the board, and `turn.timeMs` is the time for this move.
 * proto/ninefold/v1/play.proto explains every field.
 */
function chooseMove(turn: Turn): Choice {
  const moves = turn.legalMoves;
  return moves[Math.floor(Math.random() * moves.length)];
}

run(chooseMove, {
  rules: ["uttt"],
  version: "1", // A new label gets a new rating.
  gamesAtOnce: 1,
});
