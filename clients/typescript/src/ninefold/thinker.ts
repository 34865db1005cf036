import { inspect } from "node:util";
import { Worker } from "node:worker_threads";
import { type Answer, crash } from "./answer";
import { Failure, report } from "./report";
import type { Reply, Turn } from "./v1/play";

/** A worker thread that runs the bot, so that the main thread is free to answer pings. */
export class Thinker {
  /** Resolves when the program has loaded in the thread, and rejects if it cannot. */
  readonly ready: Promise<void>;
  /** The game of its latest turn. */
  gameId = "";
  private worker?: Worker;
  private turn?: Turn;

  constructor(private readonly onReply: (gameId: string, reply: Reply) => void) {
    this.ready = new Promise((resolve, reject) => {
      const fail = (cause: string) => reject(new Failure(`the bot failed to start: ${cause}`, 1));
      this.worker = this.start()
        .once("message", () => resolve())
        .once("error", (error) => fail(inspect(error)))
        .once("exit", () => fail("a worker thread ended before it called run"));
    });
  }

  get idle(): boolean {
    return this.turn === undefined;
  }

  think(turn: Turn): void {
    this.turn = turn;
    this.gameId = turn.gameId;
    this.worker ??= this.start();
    this.worker.postMessage(turn);
  }

  private start(): Worker {
    let failure: unknown;
    return new Worker(process.argv[1], { argv: process.argv.slice(2) })
      .on("message", (answer: Answer) => this.take(answer))
      .on("error", (error) => {
        failure = error;
      })
      .on("exit", (code) => {
        this.worker = undefined;
        if (this.turn) {
          const error = failure ?? new Error(`the bot exited with code ${code}`);
          this.take(crash(this.turn.turnId, error));
        } else if (failure && this.gameId) {
          console.error(failure);
        }
      });
  }

  private take(answer: Answer): void {
    if (answer === "ready") return;
    if (answer.trace) {
      report(`game ${this.gameId}: the bot failed, and resigns`);
      console.error(answer.trace);
    }
    this.turn = undefined;
    this.onReply(this.gameId, answer.reply);
  }
}
