"""How a bot has behaved in its latest games."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ninefold_server.model.game import Reason

_BOUNDS_MS = [step * 10**power for power in range(9) for step in (1, 2, 5)]


@dataclass(frozen=True, slots=True)
class Conduct:
    games: int
    forfeits: Mapping[Reason, int]
    median_ms: int
    slowest_ms: int
    moves_by_time: Mapping[int, int]
    """How many moves took up to each time, and longer than the time before."""


def time_buckets(ascending_ms: Sequence[int]) -> dict[int, int]:
    buckets, counted = {}, 0
    for bound in _BOUNDS_MS:
        if counted == len(ascending_ms):
            break
        if within := bisect_right(ascending_ms, bound):
            buckets[bound], counted = within - counted, within
    return buckets
