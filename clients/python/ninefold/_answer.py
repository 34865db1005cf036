"""Calls the author's function, and makes a reply of whatever it does."""

import operator
import reprlib
import traceback
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache
from pathlib import Path
from typing import Any, Final, SupportsIndex, TypeAlias

from ninefold._report import draw, say
from ninefold._turn import Turn
from ninefold.v1 import game_pb2, play_pb2

_COMMENT_LIMIT = 200
_EXPLANATION_LIMIT = 1000
_SDK_FOLDER = Path(__file__).parent


@dataclass(frozen=True, slots=True)
class Reply:
    """A move with a public comment, which the game's record keeps. Cut to 200 characters."""

    move: Sequence[SupportsIndex]
    comment: str = ""


class _Resign(Enum):
    RESIGN = "resign"


RESIGN: Final = _Resign.RESIGN
"""What a bot returns to give up the game."""

Bot: TypeAlias = Callable[[Turn], Sequence[SupportsIndex] | Reply | _Resign]


def answer(bot: Bot, turn: Turn, turn_id: str) -> play_pb2.Reply:
    try:
        returned = bot(turn)
    except Exception as error:
        _report(turn, "raised an exception", _authors_traceback(error))
        return resignation(turn_id, game_pb2.END_REASON_CRASH, _first_line(error))
    try:
        if type(returned) is tuple:
            return play_pb2.Reply(turn_id=turn_id, chosen_move=move_message(*returned))
        if returned is RESIGN:
            return resignation(turn_id, game_pb2.END_REASON_RESIGNATION, "")
        if isinstance(returned, Reply):
            comment = _sendable(str(returned.comment), _COMMENT_LIMIT)
            move = _any_move(returned.move)
            return play_pb2.Reply(turn_id=turn_id, chosen_move=move, comment=comment)
        return play_pb2.Reply(turn_id=turn_id, chosen_move=_any_move(returned))
    except (TypeError, ValueError):
        mistake = f"returned {reprlib.repr(returned)}, which is not a move"
        cure = "Return (row, column) as two integers, ninefold.Reply or ninefold.RESIGN."
        _report(turn, mistake, cure + " Is a `return` missing?" * (returned is None))
        return resignation(turn_id, game_pb2.END_REASON_ILLEGAL_MOVE, f"its function {mistake}")


def resignation(turn_id: str, reason: game_pb2.EndReason, explanation: str) -> play_pb2.Reply:
    text = _sendable(explanation, _EXPLANATION_LIMIT)
    given_up = play_pb2.Resignation(reason=reason, explanation=text)
    return play_pb2.Reply(turn_id=turn_id, resignation=given_up)


@lru_cache(maxsize=2048, typed=True)
def move_message(row: SupportsIndex, column: SupportsIndex) -> game_pb2.Move:
    if isinstance(row, bool) or isinstance(column, bool):
        raise TypeError
    return game_pb2.Move(row=operator.index(row), column=operator.index(column))


def _any_move(move: Any) -> game_pb2.Move:
    if not (isinstance(move, tuple | list) or hasattr(move, "__array__")):
        raise TypeError
    return move_message(*move)


def _sendable(text: str, limit: int) -> str:
    return text[:limit].encode(errors="replace").decode()


def _first_line(error: Exception) -> str:
    # A SyntaxError starts with indented lines of source, which are not for the public.
    lines = "".join(traceback.format_exception_only(error)).splitlines()
    return next(line for line in lines if not line.startswith(" "))


def _authors_traceback(error: Exception) -> str:
    shown = traceback.TracebackException.from_exception(error)
    shown.stack[:] = [frame for frame in shown.stack if not _is_sdk(frame)]
    return "".join(shown.format()).rstrip()


def _is_sdk(frame: traceback.FrameSummary) -> bool:
    return Path(frame.filename).is_relative_to(_SDK_FOLDER)


def _report(turn: Turn, what: str, details: str) -> None:
    say(
        f"game {turn.game_id} is given up: on move {turn.ply + 1}, the bot {what}\n"
        f"{details}\n"
        f"It had {turn.seat.mark} under {turn.rules.id}; the last move was {turn.last_move}:\n"
        f"{draw(turn.position)}"
    )
