"""How much a ladder gains from another pair of games between two versions."""

_LONG_RANGE = 0.03
_LONGEST_REST_S = 600.0


def opponent_weight(elo_gap: float, games_together: int) -> float:
    """Highest for equals who have seldom met, and never 0, so that the ends stay linked."""
    expected = 1 / (1 + 10 ** (min(abs(elo_gap), 4000) / 400))
    return float((expected * (1 - expected) + _LONG_RANGE) / (4 + games_together))


def rest_after_repeats(repeated_pairs: int) -> float:
    """Seconds until two versions meet again, after so many pairs in a row that were repeats."""
    return 0.0 if repeated_pairs < 2 else min(_LONGEST_REST_S, 2.0 ** min(repeated_pairs - 2, 10))
