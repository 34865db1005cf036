"""What a script needs to draw a game. It knows no rules, so they are applied here."""

from collections.abc import Iterable, Sequence
from typing import Any

from ninefold.rules import Move, Position, Result, Rules, UltimatePosition

Drawing = dict[str, Any]

_BOARD_MARKS = {Result.FIRST: "X", Result.SECOND: "O", Result.DRAW: "="}


class Replay:
    """A game's drawing, made in pieces as its moves come."""

    def __init__(self, rules: Rules) -> None:
        self.position = rules.start()

    def advance(self, moves: Iterable[Move]) -> Drawing:
        """These moves, with the small boards before each and after the last."""
        start, played, boards = self.position.ply, list(moves), [_small_boards(self.position)]
        for move in played:
            self.position = self.position.play(move)
            boards.append(_small_boards(self.position))
        return _drawing(self.position, played, boards) | {"from": start}


def still(position: Position, moves: Sequence[Move]) -> Drawing:
    """Only the position after the moves."""
    return _drawing(position, moves, [_small_boards(position)])


def _drawing(position: Position, moves: Sequence[Move], boards: list[str]) -> Drawing:
    return {
        "size": position.rules.size,
        "moves": list(moves),
        "boards": boards,
        "line": list(position.winning_line()),
    }


def _small_boards(position: Position) -> str:
    """Two characters a board: X, O, = or a dot; then + if the next move may go there, else -."""
    if not isinstance(position, UltimatePosition):
        return ""
    allowed = {row // 3 * 3 + column // 3 for row, column in position.legal_moves()}
    marks = (position.board_result(board) for board in range(9))
    return "".join(
        (_BOARD_MARKS[mark] if mark else ".") + "-+"[board in allowed]
        for board, mark in enumerate(marks)
    )
