"""Counts move sequences, so that another implementation of the rules can be compared."""

from ninefold.rules.base import Position


def perft(position: Position, depth: int) -> int:
    """How many sequences of exactly `depth` listed moves can follow."""
    if depth <= 0:
        return 1
    moves = position.legal_moves()
    if depth == 1:
        return len(moves)
    play = position.play
    if depth == 2:
        return sum([len(play(move).legal_moves()) for move in moves])
    return sum([perft(play(move), depth - 1) for move in moves])
