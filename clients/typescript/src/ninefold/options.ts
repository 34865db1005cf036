/** What a bot can play, and where. */
export interface Options {
  /** The rule sets that it can play; "uttt" by default. */
  rules?: string[];
  /** By default, every ladder with one of those rule sets. */
  ladders?: string[];
  /** A new label gets a new rating; "1" by default. */
  version?: string;
  /** Each game gets a worker thread; 1 by default. */
  gamesAtOnce?: number;
  /** True if it can start only from the empty board. */
  noOpenings?: boolean;
  /** HOST:PORT or unix:PATH; by default NINEFOLD_SERVER, or 127.0.0.1:9981. */
  server?: string;
  /** By default NINEFOLD_TOKEN. */
  token?: string;
  /** Use TLS even if NINEFOLD_TLS is not set. */
  tls?: boolean;
  /** A PEM file to trust, which implies TLS; by default NINEFOLD_TLS_CA. */
  tlsCa?: string;
}
