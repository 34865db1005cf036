"""`ninefold export` and `ninefold verify` of a long log, beside those of release 0.1.0.

Each release's command exports from that release's server to a file, and then verifies the file.
Both must print the same, but for the key `seed`, which 0.1.0 lacks. Memory is flat if, in the
second half of a run, it stays near its level in the quarter before.

A run takes minutes, and the machine's speed drifts within seconds. So the two commands take short
turns, and each is suspended, with its server, during the other's. Only its own turns count.
"""

import argparse
import os
import re
import subprocess
import sys
import time
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import big_log
import first_release
import psutil
from processes import NINEFOLD, Served, python, serving
from verdicts import Report, median_of, ratio_of

TARGETS = {"export": 4, "verify": 2}
FLAT_MEMORY = 1.1
_TURN_S = 0.25
"""The release's turns are longer by the target, so that the two end at about the same time."""


@dataclass
class Run:
    seconds: float = 0
    cpu_seconds: float = 0
    megabytes: list[float] = field(default_factory=list)
    """Of the command, its children and the server together, after each turn."""

    @property
    def growth(self) -> float:
        half = len(self.megabytes) // 2
        return max(self.megabytes[half:]) / max(self.megabytes[half // 2 : half + 1])


class Release(NamedTuple):
    arena: Served
    environment: Mapping[str, str]
    folder: Path


def turns(command: str, release: Release, turn_s: float, run: Run) -> Generator[None, None, None]:
    """Runs the command for one turn at each step, and adds what that cost to `run`."""
    arena, environment, folder = release
    arguments = ["--server", arena.address] if command == "export" else [folder / "export"]
    server = psutil.Process(arena.process.pid)

    def cpu_seconds() -> float:
        # The command's time comes all at once, in the turn in which it ends.
        return sum(server.cpu_times()[:2]) + sum(os.times()[2:4])

    with (folder / command).open("w") as output:
        began, cpu = time.perf_counter(), cpu_seconds()
        with python(NINEFOLD, command, *arguments, stdout=output, env=environment) as process:
            own = psutil.Process(process.pid)
            while True:
                with suppress(subprocess.TimeoutExpired):
                    process.wait(turn_s)
                run.cpu_seconds += cpu_seconds() - cpu
                if process.returncode is not None:
                    run.seconds += time.perf_counter() - began
                    break
                with suspended([server, own, *own.children()]) as every:
                    run.seconds += time.perf_counter() - began
                    run.megabytes.append(sum(each.memory_info().rss for each in every) / 1e6)
                    yield
                    began, cpu = time.perf_counter(), cpu_seconds()
    if process.returncode:
        sys.exit(f"{command} exited with status {process.returncode}")


@contextmanager
def suspended(processes: list[psutil.Process]) -> Iterator[list[psutil.Process]]:
    """Gives those that have not ended."""
    stopped = []
    try:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                process.suspend()
                stopped.append(process)
        yield stopped
    finally:
        for process in stopped:
            with suppress(psutil.NoSuchProcess):
                process.resume()


def run_both(command: str, old: Release, new: Release) -> tuple[Run, Run]:
    before, now = Run(), Run()
    old_turns = turns(command, old, _TURN_S * TARGETS[command], before)
    with closing(old_turns), closing(turns(command, new, _TURN_S, now)) as new_turns:
        for _ in zip_longest(old_turns, new_turns):
            pass
    return before, now


def is_the_same(old: Path, new: Path) -> bool:
    with old.open("rb") as before, new.open("rb") as now:
        lines = zip_longest(before, now, fillvalue=b"")
        return all(one == re.sub(rb'"seed":\d+,', b"", other, count=1) for one, other in lines)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--games", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    options, report = parser.parse_args(), Report()
    for name in "PYTHONDONTWRITEBYTECODE", "PYTHONUNBUFFERED":
        os.environ.pop(name, None)
    data, released = big_log.kept(options.games), first_release.environment()
    with (
        TemporaryDirectory(dir=data.parent) as old_output,
        TemporaryDirectory(dir=data.parent) as new_output,
        serving(first_release.log_of(options.games), env=released) as old_arena,
        serving(data) as new_arena,
    ):
        new_arena.client.get_rating_history("bot-0")  # Waits for the work that follows a start.
        old = Release(old_arena, released, Path(old_output))
        new = Release(new_arena, os.environ, Path(new_output))
        for command, target in TARGETS.items():
            both = (run_both(command, old, new) for _ in range(options.runs))
            runs = dict(zip(("0.1.0", "now"), zip(*both, strict=True), strict=True))
            if not is_the_same(old.folder / command, new.folder / command):
                sys.exit(f"{command} does not print what it printed in 0.1.0")
            seconds = [[run.seconds for run in each] for each in runs.values()]
            cpu = [[run.cpu_seconds for run in each] for each in runs.values()]
            for name, times in zip(runs, seconds, strict=True):
                report.show(f"{command}, {name}, s", median_of(times))
            report.at_least(f"{command}, times as fast", ratio_of(*seconds), target)
            report.show(f"{command}, times less processor time", ratio_of(*cpu))
            most = median_of(max(each.megabytes) for each in runs["now"])
            report.show(f"{command}, MB with the server", most, ".0f")
            growth = median_of(each.growth for each in runs["now"])
            report.at_most(f"{command}, growth of memory", growth, FLAT_MEMORY)
        if (said := (new.folder / "verify").read_text()).count(f": {options.games:,}.") != 1:
            sys.exit(f"the export was not whole: {said}")
    return report.status


if __name__ == "__main__":
    sys.exit(main())
