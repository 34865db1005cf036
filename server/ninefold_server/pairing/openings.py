"""Short seeded openings, so that two deterministic bots do not play one game for ever."""

from random import Random

from ninefold.rules import Move, Rules, UltimateRules

_GOMOKU_SPREAD = 3
_GOMOKU_GAP = 2


def random_opening(rules: Rules, rng: Random) -> tuple[Move, ...]:
    """Too short to decide a game: one move of tic-tac-toe, four of the others."""
    if rules.size == 3:
        return (rng.choice(rules.start().legal_moves()),)
    moves: list[Move] = []
    if isinstance(rules, UltimateRules):
        position = rules.start()
        for _ in range(4):
            moves.append(rng.choice(position.legal_moves()))
            position = position.play(moves[-1])
        return tuple(moves)
    # Stones near the middle, but never touching: two that touch are most of an attack.
    middle = (rules.size or 0) // 2
    while len(moves) < 4:
        row, column = (middle + rng.randint(-_GOMOKU_SPREAD, _GOMOKU_SPREAD) for _ in range(2))
        if all(max(abs(row - r), abs(column - c)) >= _GOMOKU_GAP for r, c in moves):
            moves.append((row, column))
    return tuple(moves)
