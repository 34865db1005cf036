"""Fits Elo to all games at once, on versions that are only numbers."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, count
from typing import NamedTuple

import numpy as np

from ninefold_server.model.game import Version
from ninefold_server.model.ratings import (
    ELO_PER_LOGIT,
    RATING_PRIOR_ELO,
    ROW_LENGTH,
    Tally,
    TallyRows,
)
from ninefold_server.rating.hessian import (
    Covariance,
    Floats,
    Hessian,
    Indexes,
    covariance_of,
    pulls,
)

FIRST_MOVE_PRIOR_ELO = 200
LEAST_DISPERSION = 0.1


@dataclass(frozen=True)
class Fit:
    """The fitted ratings. Each array has an entry for each version."""

    elo: Floats
    """The mean of each pool is 0."""
    pools: Indexes
    """The lowest-numbered version that games link it to."""
    first_move_elo: float
    hessian: Hessian
    dispersion: Floats
    """The share of each variance that is left once draws are allowed for."""

    @cached_property
    def covariance(self) -> Covariance:
        return covariance_of(self.hessian, self.pools)

    @property
    def half_width(self) -> Floats:
        """Returns half the width of each 95% interval, relative to the pool's mean."""
        return _half_widths(self.dispersion * self.covariance.variances)

    def gap_half_widths(self, ones: Indexes, others: Indexes) -> Floats:
        """Returns half the width of each lead's 95% interval. The two must be in one pool."""
        return _half_widths(self.dispersion[ones] * self.covariance.gap_variances(ones, others))

    def half_width_of(self, one: int) -> float:
        """Returns `half_width` of one version, which needs no inverse of the whole Hessian."""
        pool = self.pools == self.pools[one]
        shares = np.append(pool / -pool.sum(), 0.0)
        shares[one] += 1
        return float(_half_widths(self.dispersion[one] * self.hessian.variance(shares)))

    def is_too_close(self, one: int, below: int) -> bool:
        """Whether a lead in one pool is within its 95% interval. This needs no inverse either."""
        lead, dispersion = self.elo[one] - self.elo[below], self.dispersion[one]
        # The variance is at least what it would be if every other rating were known.
        if lead < _half_widths(dispersion / self.hessian.diagonal[[one, below]].min()):
            return True
        shares = np.zeros(len(self.elo) + 1)
        shares[[one, below]] = 1, -1
        return bool(lead < _half_widths(dispersion * self.hessian.variance(shares)))


def fit(
    size: int, first: Indexes, second: Indexes, counts: Floats, guess: Floats | None = None
) -> Fit:
    """Fits a rating to each version.

    Each row of `counts` is the first wins, draws and second wins of one (first, second).

    Every version from 0 to `size` - 1 has a game, and none plays itself.

    A good `guess` saves time, and the fit is then right to about 0.1 Elo. It has each version's
    Elo, or NaN, and then the first move's.
    """
    games, points = counts.sum(axis=1), counts[:, 0] + counts[:, 1] / 2
    prior_elo = np.append(np.full(size, RATING_PRIOR_ELO), FIRST_MOVE_PRIOR_ELO)
    priors = (ELO_PER_LOGIT / prior_elo) ** 2

    def judge(logits: Floats) -> tuple[float, Floats]:
        """The log posterior, and the first seat's expected scores."""
        lead = np.clip(logits[first] - logits[second] + logits[-1], -500, 500)
        odds = np.exp(lead)
        likelihood = (points * lead - games * np.log1p(odds)).sum()
        return float(likelihood - (priors * logits**2).sum() / 2), odds / (1 + odds)

    logits = np.full(size + 1, np.nan) if guess is None else guess / ELO_PER_LOGIT
    if (unknown := np.isnan(logits)).any():
        # Starting from each version's score saves nearly half of the steps.
        won = np.bincount(first, points, size) + np.bincount(second, games - points, size)
        lost = np.bincount(first, games - points, size) + np.bincount(second, points, size)
        logits[unknown] = np.append(np.log((won + 1) / (lost + 1)), 0.0)[unknown]
    posterior, expected = judge(logits)
    for _ in range(100):
        weights = games * expected * (1 - expected)
        hessian = Hessian(first, second, weights, priors)
        gradient = pulls(first, second, points - games * expected, size + 1) - priors * logits
        step = hessian.solve(gradient, 1e-4 if guess is None else 1e-2)
        if np.abs(step).max() < 1e-3:
            logits += step
            break
        # A full step can overshoot when results are lopsided.
        while (trial := judge(logits + step))[0] < posterior - 1e-12 * abs(posterior):
            step /= 2
        logits += step
        posterior, expected = trial

    pools = _pools(size, first, second)
    logits[:-1] -= np.bincount(pools, logits[:-1])[pools] / np.bincount(pools)[pools]
    totals = (games, counts[:, 1], weights)
    by_version = (np.bincount(second, total, size) for total in totals)
    by_pool = [np.bincount(pools, each)[pools].astype(float) for each in by_version]
    elo = logits * ELO_PER_LOGIT
    return Fit(elo[:-1], pools, float(elo[-1]), hessian, _dispersion(*by_pool))


def _half_widths(variances: Floats) -> Floats:
    return 1.96 * ELO_PER_LOGIT * np.sqrt(variances)


def _dispersion(games: Floats, draws: Floats, weights: Floats) -> Floats:
    """How much less a score varies than it would without draws."""
    # A few draws do not show that games are seldom won: 3 in that many still could be.
    least = np.maximum(LEAST_DISPERSION, 3 / (games + 3))
    return np.maximum(1 - draws / (4 * weights), least)


def _pools(size: int, first: Indexes, second: Indexes) -> Indexes:
    """Connected components. Loading scipy for them would take longer than most fits."""
    roots = np.arange(size)
    while len(first):
        np.minimum.at(roots, np.maximum(first, second), np.minimum(first, second))
        while ((higher := roots[roots]) != roots).any():
            roots = higher
        first, second = roots[first], roots[second]
        apart = np.flatnonzero(first != second)
        first, second = first[apart], second[apart]
    return roots


class Results(NamedTuple):
    """Results as arrays, ready for a fit.

    A version's games against itself say nothing of its strength, and are left out.
    """

    versions: list[Version]
    """Those that have games."""
    first: Indexes
    second: Indexes
    counts: Floats
    """First wins, draws and second wins, for each (first, second)."""

    def by_version(self) -> Indexes:
        """Three rows: wins, draws and losses."""
        size = len(self.versions)
        as_first = [np.bincount(self.first, column, size) for column in self.counts.T]
        as_second = [np.bincount(self.second, column, size) for column in self.counts.T]
        return np.add(as_first, as_second[::-1]).astype(np.intp)


def tallied(tally: Tally) -> Results:
    numbers: defaultdict[Version, int] = defaultdict(count().__next__)
    seats = np.fromiter(map(numbers.__getitem__, chain.from_iterable(tally)), np.intp)
    counts = np.fromiter(chain.from_iterable(tally.values()), np.intp).reshape(-1, 3)
    return results_of(list(numbers), seats[::2], seats[1::2], counts)


def unpacked(tally: TallyRows) -> Results:
    rows = np.asarray(tally.rows, np.intp).reshape(-1, ROW_LENGTH)
    return results_of(tally.versions, rows[:, 0], rows[:, 1], rows[:, 2:])


def results_of(
    versions: Sequence[Version] | Mapping[int, Version],
    first: Indexes,
    second: Indexes,
    counts: Indexes,
) -> Results:
    kept = np.flatnonzero((first != second) & (counts[:, 0] + counts[:, 1] + counts[:, 2] > 0))
    first, second = first[kept], second[kept]
    played = np.flatnonzero(np.bincount(np.concatenate([first, second]))).tolist()
    played.sort(key=versions.__getitem__)
    places = np.zeros(max(played, default=0) + 1, np.intp)
    places[played] = np.arange(len(played))
    first, second = places[first], places[second]
    order = np.argsort(first * len(played) + second, kind="stable")
    return Results(
        [versions[number] for number in played],
        first[order],
        second[order],
        np.asfortranarray(counts.take(kept[order], axis=0), float),
    )
