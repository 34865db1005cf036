"""What a playing bot says on stderr."""

import re
import sys
from contextlib import suppress

from ninefold._turn import SEATS, RunningGame
from ninefold.rules import Seat
from ninefold.v1 import game_pb2, play_pb2

_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_WINNERS = {
    game_pb2.GAME_RESULT_FIRST: game_pb2.SEAT_FIRST,
    game_pb2.GAME_RESULT_SECOND: game_pb2.SEAT_SECOND,
}
_NO_WINNER = {game_pb2.GAME_RESULT_DRAW: "drew", game_pb2.GAME_RESULT_VOID: "void"}


def say(*lines: str) -> None:
    """One write, so that threads do not mix. Others' words cannot steer the terminal."""
    text = "".join([f"ninefold: {line}\n" for line in lines])
    # A closed stderr is no reason to lose a game.
    with suppress(OSError, ValueError, AttributeError):
        sys.stderr.write(_CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text))
        sys.stderr.flush()


def outcome(finished: play_pb2.GameFinished) -> str:
    """`won`, `lost`, `drew` or `void`; `ended` for a result newer than this SDK."""
    if finished.result in _WINNERS:
        return "won" if _WINNERS[finished.result] == finished.seat else "lost"
    return _NO_WINNER.get(finished.result, "ended")


def result_line(game: RunningGame | None, finished: play_pb2.GameFinished) -> str:
    seat = SEATS.get(finished.seat, Seat.FIRST)
    line = f"game {finished.game_id}: {outcome(finished)} as {seat.mark}"
    if game:
        line += f" against {game.started.opponent.bot}"
    if explanation := finished.explanation:
        line += f". {' '.join(explanation.splitlines())}"
    return line
