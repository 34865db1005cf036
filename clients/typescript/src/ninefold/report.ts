// What the client tells its user.
import { EndReason, GameResult, Seat } from "./v1/game";
import type { GameFinished, Welcome } from "./v1/play";

/** Ends the program with a message and no stack trace. */
export class Failure extends Error {
  constructor(
    message: string,
    readonly exitCode: number,
  ) {
    super(message);
  }
}

export function badSetting(message: string): Failure {
  return new Failure(`bad setting: ${message}`, 2);
}

/** Prints one line. An opponent's words may be in it, so control characters become spaces. */
export function report(line: string): void {
  console.error(`ninefold: ${line.replace(/[\p{Cc}\p{Cf}]/gu, " ")}`);
}

export function reportWelcome({ version }: Welcome): void {
  report(`playing as ${version?.bot}, version ${version?.label}`);
}

export function reportFinished(game: GameFinished): void {
  const reason = String(EndReason[game.reason] ?? game.reason);
  const details = reason.toLowerCase().replaceAll("_", "-");
  const explanation = game.explanation && `: ${game.explanation}`;
  report(`game ${game.gameId}: ${outcome(game)} (${details}${explanation})`);
}

function outcome({ result, seat }: GameFinished): string {
  switch (result) {
    case GameResult.FIRST:
      return seat === Seat.FIRST ? "won" : "lost";
    case GameResult.SECOND:
      return seat === Seat.SECOND ? "won" : "lost";
    case GameResult.DRAW:
      return "drawn";
    case GameResult.VOID:
      return "void";
    default:
      return "over";
  }
}
