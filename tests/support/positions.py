"""Positions to test with."""

from random import Random

from ninefold.rules import get_rules


def random_game(rules_id, seed):
    """Every position of a game of random moves, from the empty board to the end."""
    rng, positions = Random(seed), [get_rules(rules_id).start()]
    while positions[-1].result is None:
        positions.append(positions[-1].play(rng.choice(positions[-1].legal_moves())))
    return positions


def with_stones(rules_id, first, second):
    """The position after the seats take these cells in turn."""
    moves = [None] * (len(first) + len(second))
    moves[::2], moves[1::2] = first, second
    return get_rules(rules_id).replay(moves)
