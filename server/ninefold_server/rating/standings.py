"""From a tally of results to a table of ratings."""

from collections import defaultdict
from itertools import chain, count

import numpy as np

from ninefold_server.model.game import Version
from ninefold_server.model.standing import Standing, Tally
from ninefold_server.rating import PROVISIONAL_BELOW_GAMES
from ninefold_server.rating.curvature import Floats, Indexes
from ninefold_server.rating.fit import fit

ANCHOR_BOT = "house:greedy"
ANCHOR_ELO = 1000


def standings(tally: Tally) -> list[Standing]:
    """By pool, then rank. The anchor's pool is first, then the larger before the smaller.

    A version's games against itself say nothing of its strength, and are left out.
    """
    versions, first, second, counts = _numbered(tally)
    if not versions:
        return []
    size = len(versions)
    fitted = fit(size, first, second, counts)
    wins, draws, losses = (
        (
            np.bincount(first, counts[:, column], size)
            + np.bincount(second, counts[:, 2 - column], size)
        )
        .astype(int)
        .tolist()
        for column in range(3)
    )
    games = [sum(results) for results in zip(wins, draws, losses, strict=True)]
    # Rounding lets equal ratings tie, whatever the arithmetic left in their last digits.
    elo, half_width = fitted.elo.round(6).tolist(), fitted.half_width.tolist()

    members = defaultdict(list)
    for index, root in enumerate(fitted.pools.tolist()):
        members[root].append(index)

    def anchor_of(pool: list[int]) -> int | None:
        anchors = [index for index in pool if versions[index].bot == ANCHOR_BOT]
        return max(anchors, key=games.__getitem__, default=None)

    rows = []
    pools = sorted(members.values(), key=lambda pool: (anchor_of(pool) is None, -len(pool)))
    for number, pool in enumerate(pools, 1):
        anchor = anchor_of(pool)
        for rank, index in enumerate(sorted(pool, key=lambda index: -elo[index]), 1):
            rating = elo[index] if anchor is None else elo[index] - elo[anchor] + ANCHOR_ELO
            rows.append(
                Standing(
                    rank=rank,
                    version=versions[index],
                    elo=rating,
                    low=rating - half_width[index],
                    high=rating + half_width[index],
                    games=games[index],
                    wins=wins[index],
                    draws=draws[index],
                    losses=losses[index],
                    provisional=games[index] < PROVISIONAL_BELOW_GAMES,
                    pool=number,
                )
            )
    return rows


def _numbered(tally: Tally) -> tuple[list[Version], Indexes, Indexes, Floats]:
    """The tally as arrays, sorted so that its own order cannot change even the last digit."""
    numbers: defaultdict[Version, int] = defaultdict(count().__next__)
    seats = np.fromiter(map(numbers.__getitem__, chain.from_iterable(tally)), np.intp)
    counts = np.fromiter(chain.from_iterable(tally.values()), np.int64).reshape(-1, 3)
    first, second = seats[::2], seats[1::2]
    kept = np.flatnonzero((first != second) & (counts[:, 0] + counts[:, 1] + counts[:, 2] > 0))
    first, second = first[kept], second[kept]

    played = np.zeros(len(numbers), bool)
    played[first] = played[second] = True
    versions = sorted(version for version, number in numbers.items() if played[number])
    places = np.zeros(len(numbers), np.intp)
    places[[numbers[version] for version in versions]] = np.arange(len(versions))
    first, second = places[first], places[second]
    order = np.argsort(first * len(versions) + second)
    return versions, first[order], second[order], np.asfortranarray(counts[kept[order]], float)
