"""A version's place among those that it is rated with."""

from dataclasses import dataclass
from typing import TypeAlias

from ninefold.rules import Result
from ninefold_server.model.game import Version

Tally: TypeAlias = dict[tuple[Version, Version], list[int]]
"""For each (first seat, second seat): the rated [first wins, draws, second wins]."""
TALLY_COLUMNS = {Result.FIRST: 0, Result.DRAW: 1, Result.SECOND: 2}


@dataclass(frozen=True, slots=True)
class Standing:
    rank: int
    """From 1, within the pool."""
    version: Version
    elo: float
    low: float
    high: float
    games: int
    wins: int
    draws: int
    losses: int
    provisional: bool
    pool: int
    """From 1. No games link different pools, so their ratings cannot be compared."""
