// Lets a function play in a Ninefold arena.
import { isMainThread } from "node:worker_threads";
import { answerTurns, type Bot } from "./answer";
import type { Options } from "./options";
import { Failure, report } from "./report";

export type { Bot, Choice, Turn } from "./answer";
export type { Options } from "./options";
export { BoardState, type Move, type Position, Seat } from "./v1/game";

/**
 * Plays until the first Ctrl-C or SIGTERM, finishes its games and exits the process. A second
 * signal exits at once.
 *
 * Call it from the top level of the program. Each worker thread runs the program again, and there
 * this call answers turns instead. So threads share no variables.
 */
export function run(bot: Bot, options: Options = {}): void {
  if (!isMainThread) {
    answerTurns(bot);
    return;
  }
  const drain = new AbortController();
  const onSignal = () => (drain.signal.aborted ? process.exit(130) : drain.abort());
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
  // Imported here, so that the workers start without loading gRPC.
  import("./instance")
    .then(({ play }) => play(options, drain.signal))
    .then(
      () => process.exit(0),
      (error: unknown) => {
        if (!(error instanceof Failure)) throw error;
        report(error.message);
        process.exit(error.exitCode);
      },
    );
}
