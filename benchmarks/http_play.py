"""HTTP play beside gRPC: the round trip, the server's CPU per move, and forfeits in a crowd.

The round trip is a game's length over its moves, between two bots that answer at once. The crowd
is 200 bots that think for 50 ms on a 100 ms clock. Exits with 1 if an HTTP bot forfeits in it.
"""

import argparse
import subprocess
import sys
import time
from functools import partial
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from processes import Served, cpu_seconds, line_from, python, serving, work_folder
from verdicts import Report, alternate, exactly, median_of, ratio_of

from ninefold.v1.game_pb2 import END_REASON_ARENA_FAULT, END_REASON_RULES

CROWD, THINKING_MS = 200, 50
_SETTINGS = """
limits = { bots_per_account = 1000, calls_per_second = 100000 }
web = { listen = "127.0.0.1:0" }
[[ladder]]
rules = "uttt"
clock = "100ms"
house = []
"""
_LONGEST_GAME_PLIES = 81
_numbers = count()


class Run(NamedTuple):
    move_us: float
    cpu_us: float
    running: float
    games: int
    forfeits: int
    voids: int


def run(
    arena: Served,
    data: Path,
    script: str,
    address: str,
    bots: int,
    thinking_ms: int,
    seconds: float,
) -> Run:
    names = {f"b{next(_numbers)}" for _ in range(bots)}
    (data / "tokens").write_text(" ".join(arena.client.create_bot(name).token for name in names))
    arguments = Path(__file__).with_name(script), address, data / "tokens", 1, thinking_ms
    joined = time.time()
    with python(*arguments, stdin=subprocess.PIPE) as players:
        line_from(players)
        time.sleep(seconds / 4)
        began, cpu_before = time.time(), cpu_seconds(arena.process)
        time.sleep(seconds)
        ended, cpu = time.time(), cpu_seconds(arena.process) - cpu_before
        # Only finished games are stored.
        time.sleep(0.1 + _LONGEST_GAME_PLIES * thinking_ms / 1000)
        left = time.time()
        if players.poll() is not None:
            sys.exit(f"{script} ended early")

    moves, playing_s, reasons = 0.0, 0.0, []
    for game in arena.client.export_games():
        start, end = game.start_time.ToMicroseconds() / 1e6, game.end_time.ToMicroseconds() / 1e6
        if start < joined or end >= left:
            continue
        reasons.append(game.reason)
        if (within := min(end, ended) - max(start, began)) > 0:
            playing_s += within
            moves += (len(game.moves) - game.opening_length) * within / (end - start)
    voids = reasons.count(END_REASON_ARENA_FAULT)
    return Run(
        move_us=playing_s / moves * 1e6,
        cpu_us=cpu / moves * 1e6,
        running=playing_s / (ended - began),
        games=len(reasons),
        forfeits=len(reasons) - reasons.count(END_REASON_RULES) - voids,
        voids=voids,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=6, help="of 1 s each, for the round trip")
    parser.add_argument("--seconds", type=float, default=6, help="the length of a crowd's run")
    parser.add_argument("--folder", type=Path, default=work_folder(), help="for the database")
    options, report = parser.parse_args(), Report()
    with TemporaryDirectory(dir=options.folder) as data, serving(Path(data), _SETTINGS) as arena:
        url = line_from(arena.process)[-1]
        ways = {
            "gRPC": partial(run, arena, Path(data), "steady_bots.py", arena.address),
            "HTTP": partial(run, arena, Path(data), "polling_bots.py", url),
        }
        runs = alternate({name: partial(way, 2, 0, 1) for name, way in ways.items()}, options.runs)
        for what, field in ("round trip", "move_us"), ("server CPU per move", "cpu_us"):
            figures = {name: [getattr(each, field) for each in runs[name]] for name in ways}
            for name in ways:
                report.show(f"1 game, {what}, {name}, µs", median_of(figures[name]), ",.0f")
            report.show(
                f"1 game, {what}, HTTP over gRPC", ratio_of(figures["HTTP"], figures["gRPC"])
            )
        for name, way in ways.items():
            crowd = way(CROWD, THINKING_MS, options.seconds)
            print(
                f"{CROWD} bots, {name}: {crowd.running:.0f} games running, {crowd.cpu_us:.0f} µs "
                f"of server CPU per move; of {crowd.games} games, {crowd.forfeits} forfeit and "
                f"{crowd.voids} void",
                flush=True,
            )
        report.at_most(f"{CROWD} HTTP bots, forfeits", exactly(crowd.forfeits), 0, "d")
        # A crowd that the arena holds back, or whose games are void, would forfeit nothing too.
        report.at_least(
            f"{CROWD} HTTP bots, games running", exactly(crowd.running), CROWD / 4, ".0f"
        )
    return report.status


if __name__ == "__main__":
    sys.exit(main())
