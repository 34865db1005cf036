"""Puts a ladder's games in order, and fits a version's ratings at earlier times."""

from array import array
from collections.abc import Collection, Iterator, Mapping

import numpy as np

from ninefold_server.model.game import Version
from ninefold_server.model.ratings import GameHistory, Milestone, StoredHistory
from ninefold_server.rating.fit import fit, results_of
from ninefold_server.rating.standings import standing_of

_LEAST_ROWS_TO_GUESS = 5000
"""A smaller fit is quick anyway. With no guess it equals the standings' fit to the last digit."""


def unpack(stored: StoredHistory, seats: "array[int]") -> tuple[GameHistory, "array[int]"]:
    """Returns these games in order, and their serials. The rows of `seats` keep their places."""
    first, second, columns, sizes = np.asarray(stored.groups, np.int64).reshape(-1, 4).T
    old_first, old_second = np.asarray(seats, np.int64).reshape(-1, 2).T
    old, met = old_first << 32 | old_second, first << 32 | second
    pairs = np.concatenate([old, np.setdiff1d(met, old)])
    sorter = np.argsort(pairs)
    rows = sorter[np.searchsorted(pairs, met, sorter=sorter)]
    serials = np.fromstring(stored.serials, np.int64, sep=",")
    order = np.argsort(serials)
    games = np.repeat(3 * rows + columns, sizes)[order]
    both = np.column_stack([pairs >> 32, pairs & 0xFFFFFFFF])
    past = GameHistory(*(array("i", each.astype(np.intc).tobytes()) for each in (both, games)))
    return past, array("q", serials[order].tobytes())


def milestones(
    past: GameHistory, versions: Mapping[int, Version], version_id: int, at: Collection[int]
) -> Iterator[Milestone]:
    """The version's standing after each of these numbers of its games that it has reached."""
    first, second = np.asarray(past.seats, np.intp).reshape(-1, 2).T
    games = np.asarray(past.games)
    own = np.flatnonzero(np.repeat((first == version_id) | (second == version_id), 3)[games])
    # Each fit sorts the rows by their versions' names, which is quick if they are in that order.
    ranks = np.zeros(max(versions) + 1, np.intp)
    ranks[sorted(versions, key=versions.__getitem__)] = np.arange(len(versions))
    order = np.argsort(ranks[first] * len(versions) + ranks[second])
    first, second = first[order], second[order]
    counts, counted = np.zeros(3 * len(order), np.intp), 0
    elos, first_move_elo = dict[Version, float](), 0.0
    for end in (int(own[number - 1]) + 1 for number in sorted(at) if number <= len(own)):
        counts += np.bincount(games[counted:end], minlength=len(counts))
        counted = end
        results = results_of(versions, first, second, counts.reshape(-1, 3).take(order, axis=0))
        guess = None
        if len(results.first) >= _LEAST_ROWS_TO_GUESS:
            # Most ratings hardly move between two points.
            known = (elos.get(each, np.nan) for each in results.versions)
            guess = np.array([*known, first_move_elo])
        fitted = fit(len(results.versions), results.first, results.second, results.counts, guess)
        elos = dict(zip(results.versions, fitted.elo.tolist(), strict=True))
        first_move_elo = fitted.first_move_elo
        yield Milestone(end, standing_of(results, fitted, versions[version_id]))
