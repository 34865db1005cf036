"""Moves a second and server CPU per move of a real arena, beside a bare grpc.aio echo.

The arena is `ninefold serve` with tokens, clocks and storage on. Two SDK bots, each in a process
of its own, answer at once with a random legal move. The machine's speed drifts within seconds, so
both servers are started once, and take many short turns: while one runs, the other and its
clients are suspended.
"""

import argparse
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory
from typing import NamedTuple

import psutil
from processes import line_from, python, serving, work_folder
from verdicts import Report, alternate, exactly, median_of, ratio_of

from ninefold.v1.game_pb2 import END_REASON_RULES

TARGET_RATE = 5
TARGET_CPU = 1.3

_ECHO = Path(__file__).with_name("echo.py")
_CONFIG = '[[ladder]]\nrules = "uttt"\nclock = "codingame"\nhouse = []\n'
_BOT = """
import mmap, random, sys, ninefold
with open(sys.argv[2], "r+b") as file:
    count = memoryview(mmap.mmap(file.fileno(), 0)).cast("Q")

def bot(turn):
    count[0] += 1
    return random.choice(turn.legal_moves)

ninefold.run(bot, games_at_once=int(sys.argv[1]))
"""
_WARM_UP_S = 2.0
# A server is suspended for two runs in a row, and a stall of over 2 s would void its games.
_SETTLING_S, _RUN_S = 0.1, 0.5


class Run(NamedTuple):
    per_second: float
    cpu_us: float


class Load:
    """A server and its clients, which each count their moves in a file that they have mapped."""

    def __init__(self, server: Popen[str], clients: Sequence[Popen[str]], counts: Sequence[Path]):
        self._server = server
        self._counts = counts
        self._processes = [psutil.Process(each.pid) for each in (server, *clients)]
        give_up = time.monotonic() + 60
        while not self.moves():
            if time.monotonic() > give_up:
                sys.exit(f"no client of {server.args} made a move")
            time.sleep(0.05)
        time.sleep(_WARM_UP_S)
        self._suspend()

    def moves(self) -> int:
        return sum(int.from_bytes(each.read_bytes(), sys.byteorder) for each in self._counts)

    def run(self) -> Run:
        family = [self._processes[0], *self._processes[0].children(recursive=True)]
        self.resume()
        time.sleep(_SETTLING_S)
        cpu, moves, began = _cpu_seconds(family), self.moves(), time.monotonic()
        time.sleep(_RUN_S)
        cpu = _cpu_seconds(family) - cpu
        moves, seconds = max(1, self.moves() - moves), time.monotonic() - began
        self._suspend()
        return Run(moves / seconds, cpu / moves * 1e6)

    def resume(self) -> None:
        for process in reversed(self._processes):
            process.resume()

    def _suspend(self) -> None:
        for process in self._processes:
            process.suspend()


def _cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    """From Linux's clock for each process, as psutil counts in steps of 10 ms."""
    return sum(time.clock_gettime(~each.pid << 3 | 2) for each in processes)


def _new_count(path: Path) -> Path:
    path.write_bytes(bytes(8))
    return path


@contextmanager
def echo(streams: int, folder: Path) -> Iterator[Load]:
    with TemporaryDirectory(dir=folder) as data, python(_ECHO) as server:
        count = _new_count(Path(data, "count"))
        with python(_ECHO, line_from(server)[0], streams, count) as client:
            yield Load(server, [client], [count])


@contextmanager
def arena(games_at_once: int, folder: Path, report: Report) -> Iterator[Load]:
    """At its end, it checks that the moves which the bots counted are in stored games."""
    with ExitStack() as stack:
        data = Path(stack.enter_context(TemporaryDirectory(dir=folder)))
        server, address, client = stack.enter_context(serving(data, _CONFIG))
        counts, bots = [_new_count(data / name) for name in ("one", "other")], []
        for count in counts:
            token = client.create_bot(count.name).token
            own = os.environ | {"NINEFOLD_SERVER": address, "NINEFOLD_TOKEN": token}
            bots.append(stack.enter_context(python("-c", _BOT, games_at_once, count, env=own)))
        yield (load := Load(server, bots, counts))

        load.resume()
        for bot in bots:
            bot.terminate()
        for bot in bots:
            bot.wait(60)
        stored = unfinished = 0
        for game in client.export_games():
            stored += len(game.moves) - game.opening_length
            unfinished += game.reason != END_REASON_RULES
        report.at_most("  forfeit or void", exactly(unfinished), 0, "d")
        report.within("  moves made, less moves stored", exactly(load.moves() - stored), 0, 0, "d")


def compare(
    games: int, streams: int, options: argparse.Namespace, report: Report, judge: Callable
) -> None:
    print(f"the arena with games at once: {games}; the echo with streams: {streams}", flush=True)
    with echo(streams, options.folder) as bare, arena(games, options.folder, report) as real:
        runs = alternate({"arena": real.run, "echo": bare.run}, options.rounds)
        rates, cpus = ({name: [run[n] for run in runs[name]] for name in runs} for n in (0, 1))
        for name in runs:
            report.show(f"  {name}, moves per second", median_of(rates[name]), ",.0f")
            report.show(f"  {name}, server CPU per move, µs", median_of(cpus[name]), ".1f")
        judge(ratio_of(*rates.values()), ratio_of(*cpus.values()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=28, help="each takes 1.2 s")
    parser.add_argument("--folder", type=Path, default=work_folder(), help="for the database")
    options, report = parser.parse_args(), Report()

    def judge_rate(rate, _cpu) -> None:
        report.at_least("  rate, over the echo's", rate, TARGET_RATE)

    def judge_cpu(_rate, cpu) -> None:
        report.at_most("  CPU per move, over the echo's", cpu, TARGET_CPU)

    compare(256, 100, options, report, judge_rate)
    compare(1, 1, options, report, judge_cpu)
    return report.status


if __name__ == "__main__":
    sys.exit(main())
