"""Ultimate Tic-Tac-Toe, on bitboards: cell c of small board b is bit 9 * b + c."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from ninefold.rules.base import SEATS, IllegalMoveError, Move, Position, Result, Rules, Seat

_FULL = 0o777
_LINES = (0o007, 0o070, 0o700, 0o111, 0o222, 0o444, 0o421, 0o124)
_HAS_LINE = tuple(any(mask & line == line for line in _LINES) for mask in range(512))
_CELLS = tuple(
    tuple((board // 3 * 3 + cell // 3, board % 3 * 3 + cell % 3) for cell in range(9))
    for board in range(9)
)
_PLACES = {
    move: (board, cell, 1 << 9 * board + cell)
    for board, moves in enumerate(_CELLS)
    for cell, move in enumerate(moves)
}
_BOARD_NAMES = (
    *("top left", "top middle", "top right"),
    *("middle left", "centre", "middle right"),
    *("bottom left", "bottom middle", "bottom right"),
)


@cache
def _empty_cells(board: int, taken: int) -> tuple[Move, ...]:
    return tuple(move for cell, move in enumerate(_CELLS[board]) if not taken >> cell & 1)


@dataclass(frozen=True)
class UltimateRules(Rules):
    """Nine small boards; the cell just played names the board for the next move."""

    size: int | None = 9
    won_board_closes: bool = True
    drawn_board_counts_for_both: bool = False
    more_boards_win: bool = False

    def start(self) -> UltimatePosition:
        return UltimatePosition(self, 0, 0, 0, 0, 0, None, 0, None, None)

    def position(
        self,
        cells: Sequence[Seat | None],
        boards: Sequence[Result | None],
        last_move: Move | None,
    ) -> UltimatePosition:
        """A running game, from its 81 cells and nine small boards, each row by row."""
        marks, won, closed = [0, 0], [0, 0], 0
        for (row, column), (_, _, bit) in _PLACES.items():
            if (holder := cells[row * 9 + column]) is not None:
                marks[holder] |= bit
        taken = marks[0] | marks[1]
        for board, result in enumerate(boards):
            winner = None if result is None else result.winner
            if winner is not None:
                won[winner] |= 1 << board
            if taken >> 9 * board & _FULL == _FULL or (
                winner is not None and self.won_board_closes
            ):
                closed |= 1 << board
        sent_to = None if last_move is None else _PLACES[last_move][1]
        forced = None if sent_to is None or closed >> sent_to & 1 else sent_to
        ply = taken.bit_count()
        seat = ply & 1
        return UltimatePosition(
            self, marks[seat], taken, won[seat], won[1 - seat], closed, forced, ply, last_move, None
        )


class UltimatePosition(Position):
    """Small boards are numbered 0 to 8, row by row. "Own" is the seat to move."""

    __slots__ = ("_closed", "_other_won", "_own", "_own_won", "_rules", "_taken", "forced_board")

    forced_board: int | None
    """The small board that the next move must be in; None on a free move."""

    def __init__(
        self,
        rules: UltimateRules,
        own: int,
        taken: int,
        own_won: int,
        other_won: int,
        closed: int,
        forced_board: int | None,
        ply: int,
        last_move: Move | None,
        result: Result | None,
    ) -> None:
        self._rules = rules
        self._own = own
        self._taken = taken
        self._own_won = own_won
        self._other_won = other_won
        self._closed = closed
        self.forced_board = forced_board
        self.ply = ply
        self.seat = SEATS[ply & 1]
        self.last_move = last_move
        self.result = result

    @property
    def rules(self) -> UltimateRules:
        return self._rules

    def legal_moves(self) -> Sequence[Move]:
        if self.result is not None:
            return ()
        taken, forced = self._taken, self.forced_board
        if forced is not None:
            return _empty_cells(forced, taken >> 9 * forced & _FULL)
        moves: tuple[Move, ...] = ()
        for board in range(9):
            if not self._closed >> board & 1:
                moves += _empty_cells(board, taken >> 9 * board & _FULL)
        return moves

    def play(self, move: Move) -> UltimatePosition:
        place = _PLACES.get(move)
        if place is None:
            raise IllegalMoveError(f"{move} is off the board: rows and columns run from 0 to 8")
        board, cell, bit = place
        taken, closed, forced = self._taken, self._closed, self.forced_board
        if (
            self.result is not None
            or taken & bit
            or (closed >> board & 1 if forced is None else forced != board)
        ):
            raise IllegalMoveError(self._why_illegal(move, board))

        rules, own, won, other_won = self._rules, self._own | bit, self._own_won, self._other_won
        taken |= bit
        if _HAS_LINE[own >> 9 * board & _FULL] and not other_won >> board & 1:
            won |= 1 << board
            if rules.won_board_closes:
                closed |= 1 << board
        if taken >> 9 * board & _FULL == _FULL:
            closed |= 1 << board
        changed = won != self._own_won or closed != self._closed
        result = self._judge(won, closed) if changed else None
        forced = None if closed >> cell & 1 or result is not None else cell
        return UltimatePosition(
            rules, taken ^ own, taken, other_won, won, closed, forced, self.ply + 1, move, result
        )

    def at(self, cell: Move) -> Seat | None:
        place = _PLACES.get(cell)
        if place is None or not self._taken & place[2]:
            return None
        return self.seat if self._own & place[2] else self.seat.other

    def board_result(self, board: int) -> Result | None:
        """Who has a small board; None while it is undecided."""
        if self._own_won >> board & 1:
            return Result.win_for(self.seat)
        if self._other_won >> board & 1:
            return Result.win_for(self.seat.other)
        return Result.DRAW if self._closed >> board & 1 else None

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, UltimatePosition):
            return NotImplemented
        return self._state() == other._state() and self._rules == other._rules

    def __hash__(self) -> int:
        return hash(self._state())

    def _state(self) -> tuple[int, ...]:
        forced = 9 if self.forced_board is None else self.forced_board
        return self._own, self._taken, self._own_won, self._other_won, forced

    def _status(self) -> str:
        if self.forced_board is None:
            return super()._status()
        return f"{super()._status()} in the {_BOARD_NAMES[self.forced_board]} board"

    def _judge(self, won: int, closed: int) -> Result | None:
        """The result once the seat to move has made these boards its own and closed."""
        other_won = self._other_won
        shared = closed & ~(won | other_won) if self._rules.drawn_board_counts_for_both else 0
        own_line, other_line = _HAS_LINE[won | shared], _HAS_LINE[other_won | shared]
        if own_line or other_line:
            lead = own_line - other_line
        elif closed != _FULL:
            return None
        else:
            lead = won.bit_count() - other_won.bit_count() if self._rules.more_boards_win else 0
        if lead == 0:
            return Result.DRAW
        return Result.win_for(self.seat if lead > 0 else self.seat.other)

    def _why_illegal(self, move: Move, board: int) -> str:
        if self.result is not None:
            return f"{move} comes after the end of the game"
        if self.at(move) is not None:
            return f"{move} is already taken"
        where = f"{move} is in the {_BOARD_NAMES[board]} board"
        if self.forced_board is None:
            return f"{where}, which is closed"
        return f"{where}, but the move must be in the {_BOARD_NAMES[self.forced_board]} board"
