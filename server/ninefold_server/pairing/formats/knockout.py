"""A seeded bracket for any number of entrants."""

from collections.abc import Sequence


def knockout_rounds(entrants: int) -> int:
    return (entrants - 1).bit_length()


def first_round(seeds: Sequence[int]) -> list[tuple[int, int | None]]:
    """The best seeds get the byes, and meet one another as late as can be."""
    places = [0]
    while len(places) < len(seeds):
        last = 2 * len(places) - 1
        places = [each for place in places for each in (place, last - place)]
    return [
        (seeds[high], seeds[low] if low < len(seeds) else None)
        for high, low in zip(places[::2], places[1::2], strict=True)
    ]


def next_round(winners: Sequence[int], seeds: Sequence[int]) -> list[tuple[int, int]]:
    """Neighbours meet. As in the first round, the better seed is named first."""
    neighbours = zip(winners[::2], winners[1::2], strict=True)
    return [(a, b) if seeds.index(a) < seeds.index(b) else (b, a) for a, b in neighbours]
