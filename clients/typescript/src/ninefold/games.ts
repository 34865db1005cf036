import { reportFinished } from "./report";
import { Thinker } from "./thinker";
import type { PlayResponse, Reply, Turn } from "./v1/play";

/** Kept until its game's next turn, because only that proves that the reply arrived. */
interface LatestTurn {
  id?: string;
  reply?: Reply;
}

/** What outlives a stream: the running games, and the turns that the bot has yet to answer. */
export class Games {
  /** Resolves when every thread is ready to think. */
  readonly ready: Promise<unknown>;
  private readonly thinkers: Thinker[];
  private running = new Map<string, LatestTurn>();
  private waiting: Turn[] = [];

  constructor(
    atOnce: number,
    private readonly send: (reply: Reply) => void,
  ) {
    this.thinkers = Array.from({ length: atOnce }, () => new Thinker(this.collect.bind(this)));
    this.ready = Promise.all(this.thinkers.map((thinker) => thinker.ready));
  }

  get count(): number {
    return this.running.size;
  }

  update({ welcome, started, turns, finished }: PlayResponse): void {
    if (welcome) {
      const known = this.running;
      this.running = new Map(
        welcome.running.map(({ gameId }) => [gameId, known.get(gameId) ?? {}]),
      );
    }
    for (const game of started) this.running.set(game.gameId, {});
    for (const turn of turns) {
      const latest = this.running.get(turn.gameId);
      if (latest?.id !== turn.turnId) {
        this.running.set(turn.gameId, { id: turn.turnId });
        this.waiting.push(turn);
      } else if (latest.reply) {
        this.send(latest.reply);
      }
    }
    for (const game of finished) {
      this.running.delete(game.gameId);
      reportFinished(game);
    }
    this.waiting = this.waiting.filter((turn) => this.running.get(turn.gameId)?.id === turn.turnId);
    this.think();
  }

  private collect(gameId: string, reply: Reply): void {
    const latest = this.running.get(gameId);
    if (latest?.id === reply.turnId) latest.reply = reply;
    this.send(reply);
    this.think();
  }

  private think(): void {
    while (this.waiting.length > 0) {
      const [turn] = this.waiting;
      const idle = this.thinkers.filter((thinker) => thinker.idle);
      // A game stays on its thread if it can, so that the bot finds what it remembered there.
      const thinker =
        idle.find(({ gameId }) => gameId === turn.gameId) ??
        idle.find(({ gameId }) => !this.running.has(gameId)) ??
        idle.at(0);
      if (!thinker) return;
      this.waiting.shift();
      thinker.think(turn);
    }
  }
}
