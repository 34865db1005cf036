"""What a long game log costs: disk, start-up, standings, queries and charts, at two sizes.

No cost may grow faster than the data. Each run starts a new server, and asks for the first charts
of two bots' newest versions: one at once, while the server still reads the log, and then another.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count, islice
from pathlib import Path
from statistics import median

import big_log
from processes import serving
from verdicts import Report, alternate, exactly, median_of, ratio_of

TARGET_BYTES = 1000
TARGETS = {"start, s": 3.0, "a first chart, s": 0.3}
GROWTH = 10


def timed(work: Callable[..., object], *arguments: object) -> float:
    began = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - began


def measure(data: Path, bots: Iterator[int]) -> dict[str, float]:
    began, one, other = time.perf_counter(), *(f"bot-{n % big_log.BOTS}" for n in islice(bots, 2))
    with serving(data) as arena:
        client = arena.client
        pages = (timed(lambda: list(islice(client.list_games(bot=one), 50))) for _ in range(9))
        return {
            "start, s": time.perf_counter() - began,
            "first standings, s": timed(client.get_standings, big_log.LADDER),
            "a chart just after the start, s": timed(client.get_rating_history, one),
            "a first chart, s": timed(client.get_rating_history, other),
            "50 games of a bot, ms": median(pages) * 1000,
        }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=21)
    options, report = parser.parse_args(), Report()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    logs = {games: big_log.kept(games) for games in (options.games // GROWTH, options.games)}
    cases = {games: partial(measure, data, count()) for games, data in logs.items()}
    runs = alternate(cases, options.runs)
    size = sum(file.stat().st_size for file in logs[options.games].glob("*.db*"))
    report.at_most("bytes a game", exactly(size / options.games), TARGET_BYTES, ",.0f")
    for name in runs[options.games][0]:
        small, large = ([each[name] for each in runs[games]] for games in logs)
        report.show(f"{name}, {options.games // GROWTH:,} games", median_of(small))
        if name in TARGETS:
            report.at_most(f"{name}, {options.games:,} games", median_of(large), TARGETS[name])
        else:
            report.show(f"{name}, {options.games:,} games", median_of(large))
        report.at_most("  the ratio", ratio_of(large, small), GROWTH, ".1f")
    return report.status


if __name__ == "__main__":
    sys.exit(main())
