"""What a long game log costs: disk, start-up, standings, queries and export, at two sizes.

The last column is the larger log's cost over the smaller's. With ten times the games, a cost that
follows the data gives 10, and a flat one 1. Exits with 1 if a target is missed.
"""

import argparse
import os
import subprocess
import sys
import time
from collections.abc import Callable
from itertools import islice
from pathlib import Path
from statistics import median

import big_log
from processes import NINEFOLD, Served, python, resident_mb, serving

TARGET_BYTES = 1000
TARGET_START_S = 3.0
FLAT_MEMORY = 1.25
NOISE = 1.15
RUNS = 3


def timed(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def start(data: Path) -> tuple[float, float]:
    began = time.perf_counter()
    with serving(data) as arena:
        return time.perf_counter() - began, timed(lambda: arena.client.get_standings("uttt"))


def export(arena: Served, games: int) -> dict[str, float]:
    began, lines, server_mb, command_mb = time.perf_counter(), 0, 0.0, 0.0
    with python(NINEFOLD, "export", "--server", arena.address, stderr=subprocess.STDOUT) as command:
        for lines, _ in enumerate(command.stdout or (), 1):
            if lines % (games // 20) == games // 40:
                server_mb = max(server_mb, resident_mb(arena.process))
                command_mb = max(command_mb, resident_mb(command))
    if lines != games:
        sys.exit(f"export printed {lines} of {games} games")
    return {
        "export, s": time.perf_counter() - began,
        "export, server MB": server_mb,
        "export, command MB": command_mb,
    }


def measure(data: Path, games: int) -> dict[str, float]:
    starts, fits = zip(*(start(data) for _ in range(RUNS)), strict=True)
    costs = {
        "bytes a game": sum(file.stat().st_size for file in data.glob("*.db*")) / games,
        "start, s": median(starts),
        "first standings, s": median(fits),
    }
    with serving(data) as arena:
        costs |= export(arena, games)
        client = arena.client
        pages = (timed(lambda: list(islice(client.list_games(bot="bot-7"), 50))) for _ in range(9))
        costs["50 games of a bot, ms"] = median(pages) * 1000
        client.get_standings("uttt")
        costs["a rating history, s"] = timed(lambda: client.get_rating_history("bot-7"))
    return costs


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1_000_000)
    most = parser.parse_args().games
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    small, large = (measure(big_log.kept(games), games) for games in (most // 10, most))
    print(f"{'stored games':24}{most // 10:10,}{most:12,}{'ratio':>8}")
    for name in small:
        print(f"{name:24}{small[name]:10.2f}{large[name]:12.2f}{large[name] / small[name]:8.1f}")
    met = large["bytes a game"] < TARGET_BYTES and large["start, s"] < TARGET_START_S
    grows = {name: FLAT_MEMORY if "MB" in name else 10 * NOISE for name in small}
    return int(not met or any(large[name] > grows[name] * small[name] for name in small))


if __name__ == "__main__":
    sys.exit(main())
