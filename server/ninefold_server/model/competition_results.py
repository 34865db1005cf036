"""Who meets whom in a competition, and how they stand.

Participants are numbers: the entrants from 0, best seed first, and then the reference bots.
Stages, rounds and games also count from 0.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Pairing(NamedTuple):
    stage: int
    round: int
    number: int
    """Within its round."""
    one: int
    """Has the first seat in the first game of each pair."""
    other: int | None
    """None for a bye."""


class Draw(NamedTuple):
    """Pairings that are published together, and never change."""

    stage: int
    seeds: tuple[int, ...]
    """The stage's entrants, best first."""
    pairings: tuple[Pairing, ...]


class Fixture(NamedTuple):
    """A scheduled game. It counts once, however many attempts it takes."""

    pairing: Pairing
    game: int

    @property
    def seats(self) -> tuple[int, int]:
        one, other = self.pairing.one, self.pairing.other
        assert other is not None
        return (other, one) if self.game % 2 else (one, other)


class Exit(StrEnum):
    WITHDRAWN = "withdrawn"
    DISQUALIFIED = "disqualified"


@dataclass(frozen=True, slots=True)
class Placing:
    entrant: int
    rank: int
    """From 1, shared by equals; 0 for the disqualified."""
    stage: int
    """The stage that the figures are of."""
    points: float
    wins: int
    draws: int
    losses: int
    mark: float
    """Points as a percentage of all that the entrant's pairings in the stage offer."""
    tie_breaks: Mapping[str, float]
    """In the order that they apply."""
