"""A game's position as the serialised `position` field of a Turn, kept up to date move by move."""

from collections.abc import Sequence

from ninefold.rules import LineRules, Move, Position, Result, Rules, UltimatePosition
from ninefold.v1 import game_pb2, play_pb2
from ninefold_server.wire.messages import moves_to_wire
from ninefold_server.wire.pieces import Pieces, fields, headers

_BOARD_STATES = {
    Result.FIRST: game_pb2.BOARD_STATE_FIRST,
    Result.SECOND: game_pb2.BOARD_STATE_SECOND,
    Result.DRAW: game_pb2.BOARD_STATE_DRAWN,
}
_SEAT_OF_PLY = (game_pb2.SEAT_FIRST, game_pb2.SEAT_SECOND)
_POSITION = headers(play_pb2.Turn, "position")

# Packed enums are a byte each, so a cell or a board is changed in place.
_NO_CELLS = game_pb2.UltimatePosition(cells=[game_pb2.SEAT_UNSPECIFIED] * 81).SerializeToString()
_EMPTY = (
    _NO_CELLS + fields(game_pb2.UltimatePosition, "boards")[(game_pb2.BOARD_STATE_UNDECIDED,) * 9]
)
_FIRST_CELL, _FIRST_BOARD = len(_NO_CELLS) - 81, len(_EMPTY) - 9
_PLACES = {
    (row, column): (_FIRST_CELL + row * 9 + column, row // 3 * 3 + column // 3)
    for row in range(9)
    for column in range(9)
}
_FORCED = fields(game_pb2.UltimatePosition, "forced_board")
_ULTIMATE = headers(game_pb2.Position, "ultimate")

_STONES = [
    fields(game_pb2.LinePosition, name, lambda move: moves_to_wire([move]))
    for name in ("first_stones", "second_stones")
]
_LINE = headers(game_pb2.Position, "line")


def _headers(family: Pieces[int], length: int) -> bytes:
    return _POSITION[len(family[length]) + length] + family[length]


_BEFORE_ULTIMATE = Pieces[int | None](
    lambda forced: _headers(_ULTIMATE, len(_EMPTY) + len(_FORCED[forced])) + _FORCED[forced]
)


class UltimateWriter:
    __slots__ = ("_body", "_ply")

    def __init__(self) -> None:
        self._body, self._ply = bytearray(_EMPTY), 0

    def write(self, position: Position, moves: Sequence[Move]) -> bytes:
        assert type(position) is UltimatePosition
        body, ply = self._body, self._ply
        while ply < position.ply:
            cell, board = _PLACES[moves[ply]]
            body[cell] = _SEAT_OF_PLY[ply & 1]
            if result := position.board_result(board):
                body[_FIRST_BOARD + board] = _BOARD_STATES[result]
            ply += 1
        self._ply = ply
        return _BEFORE_ULTIMATE[position.forced_board] + body


class LineWriter:
    __slots__ = ("_body", "_ply")

    def __init__(self, rules: LineRules) -> None:
        empty = game_pb2.LinePosition(
            size=rules.size, line_length=rules.line_length, exact=rules.exact
        )
        self._body, self._ply = bytearray(empty.SerializeToString()), 0

    def write(self, position: Position, moves: Sequence[Move]) -> bytes:
        for ply in range(self._ply, position.ply):
            self._body += _STONES[ply & 1][moves[ply]]
        self._ply = position.ply
        return _headers(_LINE, len(self._body)) + self._body


def position_writer(rules: Rules) -> UltimateWriter | LineWriter:
    """Its `write` takes a position and the moves that led to it, which only ever grow."""
    return LineWriter(rules) if isinstance(rules, LineRules) else UltimateWriter()
