"""Puts a ladder's games in order, and tallies the beginnings of them."""

from array import array
from collections.abc import Collection, Mapping

import numpy as np

from ninefold_server.model.game import Version
from ninefold_server.model.past import Milestone, Past, StoredPast
from ninefold_server.rating.results import Results, results_of


def retrace(
    stored: StoredPast, version_id: int, at: Collection[int]
) -> tuple[Past, list[Milestone]]:
    """With the games by which the version had played each of these numbers, if it has."""
    first, second, columns, sizes = np.asarray(stored.groups, np.intp).reshape(-1, 4).T
    serials = np.fromstring(stored.serials, np.int64, sep=",")
    order = np.argsort(serials)
    groups = np.repeat(np.arange(len(sizes)), sizes)[order]
    own = np.flatnonzero(((first == version_id) | (second == version_id))[groups])
    milestones = [
        Milestone(games, int(own[games - 1]) + 1, int(serials[order[own[games - 1]]]))
        for games in sorted(at)
        if games <= len(own)
    ]
    seats, rows = np.unique(first << 32 | second, return_inverse=True)
    both = np.column_stack([seats >> 32, seats & 0xFFFFFFFF])
    games = (3 * rows + columns)[groups]
    return Past(*(array("i", each.astype(np.intc).tobytes()) for each in (both, games))), milestones


def counted(past: Past, versions: Mapping[int, Version]) -> Results:
    first, second = np.asarray(past.seats, np.intp).reshape(-1, 2).T
    counts = np.bincount(np.asarray(past.games), minlength=3 * len(first)).reshape(-1, 3)
    return results_of(versions, first, second, counts)
