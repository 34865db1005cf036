"""When a bot that keeps failing is benched."""

from ninefold.rules import Seat
from ninefold_server.model.game import GameRecord, Reason

NO_SHOWS_TO_BENCH = 3
FORFEITS_TO_BENCH = 10


class Strikes:
    def __init__(self) -> None:
        self.benched_because = ""
        self._no_shows = self._forfeits = 0
        self._last_strike = 0.0

    def note(self, record: GameRecord, seat: Seat) -> None:
        reason = record.reason
        has_moved = len(record.moves) >= len(record.setup.opening) + 2
        if has_moved:
            self._no_shows = 0
        if reason is Reason.RULES or (has_moved and reason is Reason.RESIGNATION):
            self._forfeits = 0
        is_strike = reason.is_forfeit and record.result.winner is not seat
        # Games that were under way together share one cause, and count as one.
        if not is_strike or record.started_at < self._last_strike:
            return
        self._last_strike = record.ended_at
        self._forfeits += 1
        self._no_shows += reason is Reason.NO_SHOW
        if self._no_shows >= NO_SHOWS_TO_BENCH:
            self.benched_because = (
                f"benched: {NO_SHOWS_TO_BENCH} times in a row the bot never answered the first "
                "turn of a game. It must read its stream, and reply to each turn with that turn_id"
            )
        elif self._forfeits >= FORFEITS_TO_BENCH:
            cause = record.explanation.partition("\n")[0].rstrip(".")
            self.benched_because = (
                f"benched: it forfeited {FORFEITS_TO_BENCH} games in a row, the last of them "
                f"{record.setup.id}. {cause}"
            )
