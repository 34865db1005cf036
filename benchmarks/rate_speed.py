"""`ninefold rate` on a million results among 500 players, beside Ordo (michiguel/Ordo).

Each is timed from outside, from its start to its printed table. Ninefold's table has intervals.
Ordo's has none, as its simulations for them take many times as long. Ordo reads only PGN, so
beside the CSV it gets the shortest PGN. The two must agree on every rating.
"""

import argparse
import csv
import os
import subprocess
import sys
import time
from functools import partial
from pathlib import Path

import big_log
from processes import NINEFOLD
from verdicts import Report, alternate, median_of, ratio_of

_PLAYERS = '[White "{first}"]\n[Black "{second}"]\n[Result "{result}"]\n\n{result}\n\n'
_FORMS = {
    "standard.pgn": '[Event "Ladder"]\n[Site "?"]\n[Date "2030.01.01"]\n[Round "{round}"]\n'
    + _PLAYERS,
    "shortest.pgn": _PLAYERS,
    "results.csv": "{first},{second},{result}\n",
}
_SCORES = {"first": "1-0", "second": "0-1", "draw": "1/2-1/2"}
_MOST_APART_ELO = 15


def write(folder: Path, games: int) -> None:
    folder.mkdir()
    for name, form in _FORMS.items():
        with (folder / name).open("w") as file:
            file.write("first,second,result\n" * name.endswith(".csv"))
            for number, (one, other, result) in enumerate(big_log.results(games), 1):
                first, second = f"{one.bot}-{one.label}", f"{other.bot}-{other.label}"
                file.write(
                    form.format(first=first, second=second, result=_SCORES[result], round=number)
                )


def output_of(*command: object) -> str:
    return subprocess.run(
        list(map(str, command)), capture_output=True, text=True, check=True
    ).stdout


def seconds_of(*command: object) -> float:
    began = time.perf_counter()
    output_of(*command)
    return time.perf_counter() - began


def check_agreement(ordo: Path, file: Path) -> None:
    """Ordo's scale is 202 points for 76%, and Ninefold has a prior; so they differ a little."""
    rows = csv.DictReader(output_of(NINEFOLD, "rate", file, "--csv").splitlines())
    ours = {row["bot"]: float(row["elo"]) for row in rows}
    lines = map(str.split, output_of(ordo, "-q", "-a", 0, "-p", file).splitlines())
    theirs = {words[1]: float(words[3]) for words in lines if words[1:] and words[1] in ours}
    apart = max(abs(elo - theirs[name]) for name, elo in ours.items())
    print(f"{len(ours)} ratings differ from Ordo's by at most {apart:.1f} Elo")
    if apart > _MOST_APART_ELO:
        sys.exit("the two disagree")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--ordo", type=Path, help="its program; without it, our figures alone")
    parser.add_argument("--games", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=21)
    options, report = parser.parse_args(), Report()
    if options.ordo and not options.ordo.is_file():
        parser.error(f"there is no file {options.ordo}")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    folder = big_log.made_once(f"results-of-{options.games}", partial(write, games=options.games))
    ordo = options.ordo and options.ordo.absolute()
    if ordo:
        check_agreement(ordo, folder / "standard.pgn")
    for name in _FORMS:
        cases = {"Ninefold": partial(seconds_of, NINEFOLD, "rate", folder / name)}
        if ordo:
            pgn = folder / name.replace("results.csv", "shortest.pgn")
            cases["Ordo"] = partial(seconds_of, ordo, "-q", "-p", pgn)
        runs = alternate(cases, options.runs)
        for who, times in runs.items():
            report.show(f"{name}, {who}, s", median_of(times))
        if ordo:
            report.at_most(f"{name}, over Ordo", ratio_of(runs["Ninefold"], runs["Ordo"]), 1)
    return report.status


if __name__ == "__main__":
    sys.exit(main())
