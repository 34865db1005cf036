"""Turns tallies of results into standings, and estimates for pairing.

The process that fits ratings imports this module, so it imports little else of the server.
"""

from array import array
from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

import numpy as np

from ninefold_server.model.game import Version
from ninefold_server.model.ratings import (
    ELO_PER_LOGIT,
    Belief,
    PairingEstimates,
    Standing,
    Tally,
    TallyRows,
)
from ninefold_server.rating import PROVISIONAL_BELOW_GAMES
from ninefold_server.rating.fit import Fit, Results, fit, tallied, unpacked
from ninefold_server.rating.hessian import Floats

ANCHOR_BOT = "house:greedy"
ANCHOR_ELO = 1000

MOST_ACTIVE = 500
"""The matrices hold this many versions at most: those with the widest intervals."""
_LOPSIDED = 0.05
"""p (1 - p) at a gap of about 500 Elo."""


def standings(tally: Tally) -> list[Standing]:
    return standings_of(tallied(tally))


def standings_of(results: Results) -> list[Standing]:
    versions, first, second, counts = results
    return ranked(results, fit(len(versions), first, second, counts)) if versions else []


def ranked(results: Results, fitted: Fit) -> list[Standing]:
    """Returns the standings by pool, then rank. The anchor's pool is first, then larger pools."""
    table, half_width = _Table(results, fitted), fitted.half_width.tolist()
    too_close = _too_close_to_next(fitted, table.rankings)
    return [
        table.row(pool, place, half_width[index], too_close=index in too_close)
        for pool, ranking in enumerate(table.rankings)
        for place, index in enumerate(ranking)
    ]


def standing_of(results: Results, fitted: Fit, version: Version) -> Standing:
    """Returns one row of the standings, without the cost of the others' intervals."""
    index, table = results.versions.index(version), _Table(results, fitted)
    pool, ranking = next(each for each in enumerate(table.rankings) if index in each[1])
    place = ranking.index(index)
    too_close = index != ranking[-1] and fitted.is_too_close(index, ranking[place + 1])
    return table.row(pool, place, fitted.half_width_of(index), too_close=too_close)


class _Table:
    """The standings, but for their intervals."""

    def __init__(self, results: Results, fitted: Fit) -> None:
        self._versions = results.versions
        by_version = results.by_version()
        self._scores, self._games = by_version.T.tolist(), by_version.sum(axis=0).tolist()
        # Rounding lets equal ratings tie, whatever the arithmetic left in their last digits.
        self._elo = elo = fitted.elo.round(6).tolist()
        members = defaultdict(list)
        for index, root in enumerate(fitted.pools.tolist()):
            members[root].append(index)
        pools = [(self._anchor_of(pool), pool) for pool in members.values()]
        pools.sort(key=lambda each: (each[0] is None, -len(each[1])))
        self._anchors = [anchor for anchor, _ in pools]
        self.rankings = [sorted(pool, key=lambda index: -elo[index]) for _, pool in pools]
        """For each pool: its versions' indexes, the best first."""

    def row(self, pool: int, place: int, half_width: float, *, too_close: bool) -> Standing:
        """`pool` and `place` count from 0."""
        elo, index, anchor = self._elo, self.rankings[pool][place], self._anchors[pool]
        rating = elo[index] if anchor is None else elo[index] - elo[anchor] + ANCHOR_ELO
        wins, draws, losses = self._scores[index]
        return Standing(
            rank=place + 1,
            version=self._versions[index],
            elo=rating,
            low=rating - half_width,
            high=rating + half_width,
            games=self._games[index],
            wins=wins,
            draws=draws,
            losses=losses,
            provisional=self._games[index] < PROVISIONAL_BELOW_GAMES,
            pool=pool + 1,
            too_close_to_next=too_close,
        )

    def _anchor_of(self, pool: list[int]) -> int | None:
        anchors = [index for index in pool if self._versions[index].bot == ANCHOR_BOT]
        return max(anchors, key=self._games.__getitem__, default=None)


def _too_close_to_next(fitted: Fit, rankings: list[list[int]]) -> set[int]:
    above = np.fromiter(chain.from_iterable(ranking[:-1] for ranking in rankings), np.intp)
    below = np.fromiter(chain.from_iterable(ranking[1:] for ranking in rankings), np.intp)
    leads = fitted.elo[above] - fitted.elo[below]
    return set(above[leads < fitted.gap_half_widths(above, below)].tolist())


def assess(tally: TallyRows, active: Sequence[Version]) -> tuple[list[Standing], PairingEstimates]:
    results = unpacked(tally)
    if not results.versions:
        return [], PairingEstimates()
    fitted = fit(len(results.versions), results.first, results.second, results.counts)
    games = results.by_version().sum(axis=0)
    precisions = fitted.covariance.precisions
    # A version that loses or wins every game stays uncertain, and would be everybody's opponent.
    importance = np.minimum(1, precisions / games / _LOPSIDED)

    is_active = map(frozenset(active).__contains__, results.versions)
    kept = np.flatnonzero(np.fromiter(is_active, bool))
    kept = kept[np.argsort(-fitted.half_width[kept], kind="stable")[:MOST_ACTIVE]]
    places = {index: place for place, index in enumerate(kept.tolist())}
    columns = (fitted.elo / ELO_PER_LOGIT, precisions, importance, games, fitted.half_width)
    rows = zip(*(column.tolist() for column in columns), strict=True)
    beliefs = {
        version: Belief._make((*row, places.get(index)))
        for index, (version, row) in enumerate(zip(results.versions, rows, strict=True))
    }

    covariance, weights = fitted.covariance.among(kept), importance[kept]
    # Ratings are relative: an error that all of them share is none.
    relative = covariance - (weights / weights.sum()) @ covariance
    squared = relative.T @ (weights[:, None] * relative)
    estimates = PairingEstimates(
        beliefs, len(kept), _of_each_gap(covariance), _of_each_gap(squared)
    )
    return ranked(results, fitted), estimates


def _of_each_gap(matrix: Floats) -> "array[float]":
    """x'Mx for each x = e_row - e_column."""
    diagonal = np.diagonal(matrix)
    values = np.maximum(diagonal[:, None] + diagonal - 2 * matrix, 0)
    return array("f", values.astype(np.float32).tobytes())
