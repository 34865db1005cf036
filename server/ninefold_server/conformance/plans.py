"""Games that lead a bot to a chosen kind of position, by the opponent's moves alone."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain, zip_longest
from random import Random

from ninefold.rules import Move, Position, Rules, Seat, UltimatePosition, UltimateRules
from ninefold_server.model.game import Kind, Version

OPPONENT = Version("checker", "1", Kind.HOUSE)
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
    with_origin, others = _lineless_halves(rules.size)
    if rules.size % 2:
        return _in_turn(with_origin[1:], others)
    return _in_turn(others, with_origin[1:])


def lopsided_opening(rules: Rules) -> tuple[Move, ...]:
    """For gomoku: moves after which no empty cell is legal with its row and column swapped."""
    halves = [
        sorted(half, key=lambda cell: cell[0] > cell[1])
        for half in _lineless_halves(rules.size or 0)
    ]
    count = max(sum(row <= column for row, column in half) for half in halves)
    return _in_turn(*(half[:count] for half in halves))


def _lineless_halves(size: int) -> list[list[Move]]:
    """Dominoes laid like a chessboard make no line longer than two. (0, 0) comes first."""
    cells = [(row, column) for row in range(size) for column in range(size)]
    return [[cell for cell in cells if (cell[0] + cell[1] // 2) % 2 == half] for half in (0, 1)]


def _in_turn(first: list[Move], second: list[Move]) -> tuple[Move, ...]:
    return tuple(move for move in chain.from_iterable(zip_longest(first, second)) if move)
