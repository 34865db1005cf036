import { type ClientDuplexStream, connectivityState, status } from "@grpc/grpc-js";
import type { Endpoint } from "./endpoint";
import type { PlayRequest, PlayResponse, PlayServiceClient, Reply } from "./v1/play";

const SILENT_HEARTBEATS = 3;
const EMPTY: PlayRequest = { replies: [], drain: false };

interface Ending {
  code: status;
  details: string;
}

/** One call of Play, on a channel of its own so that gRPC's own back-off never adds to ours. */
export class Stream {
  readonly ended: Promise<Ending>;
  private readonly client: PlayServiceClient;
  private readonly call: ClientDuplexStream<PlayRequest, PlayResponse>;
  private silence?: NodeJS.Timeout;
  private outbox?: PlayRequest;
  private welcomed = false;
  private closed = false;

  constructor(
    arena: Endpoint,
    opening: Partial<PlayRequest>,
    onMessage: (message: PlayResponse) => void,
  ) {
    this.client = arena.connect();
    this.call = this.client.play(arena.metadata());
    this.call.write({ ...EMPTY, ...opening });
    this.ended = new Promise<Ending>((end) => {
      const expectMessageWithin = (ms: number) => {
        clearTimeout(this.silence);
        const ending = { code: status.UNAVAILABLE, details: "the arena is silent" };
        this.silence = ms > 0 ? setTimeout(end, ms, ending) : undefined;
      };
      expectMessageWithin(arena.welcomeTimeoutMs);
      this.call.on("data", (message: PlayResponse) => {
        if (this.closed) return;
        if (message.welcome) {
          this.welcomed = true;
          expectMessageWithin(SILENT_HEARTBEATS * message.welcome.heartbeatMs);
        }
        this.silence?.refresh();
        onMessage(message);
      });
      this.call.on("error", end);
      // The status may overtake the last messages, which a turn of the event loop delivers.
      this.call.on("status", (ending: Ending) => setImmediate(end, ending));
    }).finally(() => this.close());
  }

  /** True if the hello may have reached the arena. */
  get connected(): boolean {
    const state = this.client.getChannel().getConnectivityState(false);
    return this.welcomed || state === connectivityState.READY;
  }

  /** Before the welcome it does nothing: the arena asks again for a reply that it still needs. */
  reply(reply: Reply): void {
    if (this.welcomed) this.nextMessage().replies.push(reply);
  }

  send(fields: Pick<Partial<PlayRequest>, "drain" | "pong">): void {
    if (fields.pong && this.outbox?.pong) this.flush();
    Object.assign(this.nextMessage(), fields);
  }

  /** Gathers all that becomes ready in this turn of the event loop. */
  private nextMessage(): PlayRequest {
    if (!this.outbox) {
      this.outbox = { ...EMPTY, replies: [] };
      setImmediate(() => this.flush());
    }
    return this.outbox;
  }

  private flush(): void {
    if (this.outbox && !this.closed) this.call.write(this.outbox);
    this.outbox = undefined;
  }

  private close(): void {
    this.closed = true;
    clearTimeout(this.silence);
    this.call.cancel();
    this.client.close();
  }
}
