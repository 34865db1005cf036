"""Has another core count the second half of a long PGN file, for `rate`."""

import gc
import os
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ninefold_server.files.tallies import PgnEnd, PlainCount, count_plain
from ninefold_server.files.text import blocks_in

LEAST_BYTES = 50_000_000
"""A shorter file is done before another process would have helped."""


@contextmanager
def second_half(path: str) -> Iterator[PgnEnd | None]:
    """Starts the count at once. Gives None where it would not help."""
    is_pgn = path.lower().endswith(".pgn") and os.path.isfile(path)
    if not is_pgn or (size := os.path.getsize(path)) < LEAST_BYTES:
        yield None
        return
    from concurrent.futures.process import BrokenProcessPool

    from ninefold_server.processes.pool import ProcessPool, usable_cores

    if usable_cores() == 1:
        yield None
        return
    start = blocks_in(size) // 2

    def counted() -> PlainCount:
        try:
            return task.result()
        except (BrokenProcessPool, OSError):
            return count_plain(path, start)

    with closing(ProcessPool(1, niceness=0)) as pool:
        task = pool.submit(_count_from, path, start)
        yield PgnEnd(start, counted)


def _count_from(path: str, start: int) -> PlainCount:
    # A tally has no cycles, and this process ends after the count.
    gc.disable()
    return count_plain(path, start)
