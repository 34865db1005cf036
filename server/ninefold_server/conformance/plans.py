"""Games that lead a bot to a chosen kind of position, by the opponent's moves alone."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, zip_longest
from random import Random

from ninefold.rules import Move, Position, Rules, Seat, UltimatePosition, UltimateRules

ORIGIN = (0, 0)

# Fills the top left board but for its corner, wins no small board, and sends O there.
_ULTIMATE_TO_ORIGIN = (
    *((2, 0), (6, 0), (2, 2), (6, 6), (1, 2), (3, 6), (1, 1), (4, 4), (3, 3)),
    *((1, 0), (3, 0), (0, 2), (0, 6), (0, 1), (0, 3), (2, 1), (6, 3)),
)


@dataclass(frozen=True, slots=True)
class Plan:
    """One game. The opponent resigns once the bot has moved in a position that meets the goal."""

    rules: Rules
    seat: Seat = Seat.SECOND
    """The bot's."""
    opening: tuple[Move, ...] = ()
    first_move: Move | None = None
    """The opponent's, if it has the first seat; the centre by default."""
    goal: Callable[[Position], bool] = lambda position: True
    seed: int = 0

    def opponent_move(self, position: Position) -> Move:
        if position.last_move is None:
            middle = (self.rules.size or 0) // 2
            return self.first_move or (middle, middle)
        moves = list(position.legal_moves())
        Random(self.seed * 1000 + position.ply).shuffle(moves)
        if isinstance(position, UltimatePosition):
            return max(moves, key=lambda move: self._promise(position.play(move)))
        return max(moves, key=lambda move: _crowding(position, move))

    def _promise(self, position: UltimatePosition) -> tuple[bool, bool, int]:
        """Crowded boards close soonest, and a closed board is what gives a free move."""
        running = position.result is None
        return running, running and self.goal(position), -len(position.legal_moves())


def _crowding(position: Position, move: Move) -> int:
    """Taking the cells beside a bot's stones shows whether it knows where its stones are."""
    row, column = move
    return sum(
        (1 + (cell == position.last_move)) * (1 + (cell[0] == row or cell[1] == column))
        for cell in ((row + down, column + right) for down in (-1, 0, 1) for right in (-1, 0, 1))
        if position.at(cell) is position.seat.other
    )


def is_free_move(position: Position) -> bool:
    return (
        isinstance(position, UltimatePosition)
        and position.ply > 0
        and position.forced_board is None
    )


def opening_to_origin(rules: Rules) -> tuple[Move, ...]:
    """Moves after which (0, 0) is the only move that a turn lists."""
    if isinstance(rules, UltimateRules):
        return _ULTIMATE_TO_ORIGIN
    if rules.size is None:
        return ()
    # Dominoes laid like a chessboard make no line longer than two. The last cell is (0, 0).
    cells = [(row, column) for row in range(rules.size) for column in range(rules.size)]
    with_origin = [cell for cell in cells[1:] if (cell[0] + cell[1] // 2) % 2 == 0]
    others = [cell for cell in cells if (cell[0] + cell[1] // 2) % 2]
    seats = (with_origin, others) if rules.size % 2 else (others, with_origin)
    return tuple(move for move in chain.from_iterable(zip_longest(*seats)) if move)
