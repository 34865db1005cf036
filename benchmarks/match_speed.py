"""Games a second of `ninefold match` with instant Gomocup brains, beside c-gomoku-cli's.

    python benchmarks/match_speed.py --peer path/to/c-gomoku-cli --concurrency 2
    python benchmarks/match_speed.py --memory

Both referees get the same brains, openings and clock, and must report the same score. A run is
timed from outside, start-up included; the ratio is the median over alternating runs.
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from functools import partial
from operator import sub
from pathlib import Path
from random import Random

import psutil
from processes import NINEFOLD
from verdicts import Report, alternate, exactly, median_of, ratio_of

from ninefold.rules import get_rules
from ninefold_server.games import random_opening

TARGET = 0.8
MEMORY_GAMES = 25_000
FLAT_MEMORY = 1.1
RULES = get_rules("gomoku-15")

Score = tuple[int, int, int]


def build_brain(folder: Path) -> Path:
    brain, source = folder / "pbrain-instant", Path(__file__).with_name("instant_brain.c")
    subprocess.run(["cc", "-O2", "-o", brain, source], check=True)
    return brain


def write_openings(folder: Path, count: int) -> Path:
    """In the offset form, which both referees read."""
    rng, lines = Random(1), dict[str, None]()
    while len(lines) < count:
        moves = random_opening(RULES, rng)
        lines[", ".join(f"{column - 7},{row - 7}" for row, column in moves)] = None
    path = folder / "openings.txt"
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def our_command(brain: Path, openings: Path | str, games: int, concurrency: int) -> list[str]:
    return [
        *(str(NINEFOLD), "match", f"a=gomocup:{brain} 1", f"b=gomocup:{brain} 2"),
        *("--rules", RULES.id, "--clock", "gomocup-fast", "--openings", str(openings)),
        *("--games", str(games), "--concurrency", str(concurrency), "--seed", "1", "--json"),
    ]


def peer_command(
    peer: Path, brain: Path, openings: Path, games: int, concurrency: int
) -> list[str]:
    return [
        *(str(peer), "-each", "tc=120/5", "-rule", "0", "-boardsize", "15"),
        *("-engine", "name=a", f"cmd={brain} 1", "-engine", "name=b", f"cmd={brain} 2"),
        *("-openings", f"file={openings}", "-repeat"),
        *("-games", str(games), "-concurrency", str(concurrency)),
    ]


def our_score(output: str) -> Score:
    result = json.loads(output)
    return result["wins"], result["losses"], result["draws"]


def peer_score(output: str) -> Score:
    """Its threads print out of order, so the last line need not be the final score."""
    lines = re.findall(r"Score of a vs b: (\d+) - (\d+) - (\d+)", output)
    return max(((int(wins), int(losses), int(draws)) for wins, losses, draws in lines), key=sum)


def timed(command: list[str]) -> tuple[float, str]:
    """Output goes to a file, so that no reader competes for the cores."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        subprocess.run(command, stdout=output, stderr=subprocess.DEVNULL, check=True, timeout=300)
        seconds = time.perf_counter() - start
        output.seek(0)
        return seconds, output.read()


def compare(
    report: Report, brain: Path, peer: Path | None, games: int, concurrency: int, runs: int
) -> None:
    openings = write_openings(brain.parent, (games + 1) // 2)
    commands = {
        "ours": our_command(brain, openings, games, concurrency),
        "start-up": our_command(brain, openings, 1, 1),
    }
    if peer:
        commands["peer"] = peer_command(peer, brain, openings, games, concurrency)
    print(f"{runs} runs of {games:,} games, {concurrency} at once")
    done = alternate({name: partial(timed, command) for name, command in commands.items()}, runs)
    seconds = {name: [taken for taken, _ in each] for name, each in done.items()}
    report.show("Ninefold, games a second", median_of(games / s for s in seconds["ours"]), ",.0f")
    report.show("its start-up, which that includes, s", median_of(seconds["start-up"]))
    if not peer:
        print("There is no verdict without --peer.")
        return
    scores = {our_score(output) for _, output in done["ours"]}
    scores |= {peer_score(output) for _, output in done["peer"]}
    if len(scores) > 1:
        sys.exit(f"the referees disagree on the score: {scores}")
    theirs = seconds["peer"]
    report.show("c-gomoku-cli, games a second", median_of(games / s for s in theirs), ",.0f")
    playing = map(sub, seconds["ours"], seconds["start-up"])
    report.show("Ninefold's rate over its rate, without start-up", ratio_of(theirs, playing))
    report.at_least("Ninefold's rate over its rate", ratio_of(theirs, seconds["ours"]), TARGET)


def show_memory(report: Report, brain: Path, games: int) -> None:
    """Counts games by their records, as `--out` writes them to a pipe."""
    command = [*our_command(brain, "random", games, 16), "--out", "/dev/stdout"]
    marks = [max(1, games * percent // 100) for percent in (4, 10, 25, 50, 75, 99)]
    sizes = []
    print("    games  resident MB of the match, then of its extra referees")
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as match:
        for played, _ in enumerate(match.stdout or (), 1):
            if played in marks:
                first = psutil.Process(match.pid)
                extras = [each for each in first.children() if "referees" in str(each.cmdline())]
                row = [each.memory_info().rss / 1e6 for each in (first, *extras)]
                sizes.append(row[0])
                print(f"{played:9}", *(f"{size:7.1f}" for size in row), flush=True)
    if match.returncode:
        sys.exit(f"ninefold match exited with status {match.returncode}")
    report.at_most("last over first", exactly(sizes[-1] / sizes[0]), FLAT_MEMORY)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", type=Path, help="c-gomoku-cli; without it, our figures alone")
    parser.add_argument("--games", type=int, help="in each run")
    parser.add_argument("--concurrency", type=int, default=2, help="games at once")
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--memory", action="store_true", help=f"over {MEMORY_GAMES:,} games")
    options, report = parser.parse_args(), Report()
    if options.peer and not options.peer.is_file():
        parser.error(f"there is no file {options.peer}")
    with tempfile.TemporaryDirectory() as folder:
        brain = build_brain(Path(folder))
        # An installed Ninefold has its bytecode ready; a checkout gets it from one short run.
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
        os.environ["PYTHONPYCACHEPREFIX"] = f"{folder}/bytecode"
        timed(our_command(brain, "random", 2, 1))
        if options.memory:
            show_memory(report, brain, options.games or MEMORY_GAMES)
        else:
            peer, games = options.peer and options.peer.absolute(), options.games or 2000
            compare(report, brain, peer, games, options.concurrency, options.runs)
    return report.status


if __name__ == "__main__":
    sys.exit(main())
