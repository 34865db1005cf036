"""A ladder's rated games, in forms that another process can be handed at the cost of a copy."""

from array import array
from typing import NamedTuple


class StoredPast(NamedTuple):
    """As the database gives them most quickly: in groups with the same seats and result."""

    groups: "array[int]"
    """Four numbers each: the ids of its versions by seat, its column of a tally, and its size."""
    serials: str
    """Of each group's games in turn, with commas between."""


class Milestone(NamedTuple):
    own_games: int
    ladder_games: int
    serial: int


class Past(NamedTuple):
    seats: "array[int]"
    """The ids of two versions for each row of a tally."""
    games: "array[int]"
    """Oldest first: each game's place among that tally's counts, which are three to a row."""

    def until(self, milestone: Milestone) -> "Past":
        return Past(self.seats, self.games[: milestone.ladder_games])
