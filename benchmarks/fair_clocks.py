"""The time that a busy arena wrongly charges to bots that think for 50 ms, on a 100 ms clock.

Wrongly charged is what the stored game charges for a move, less the time for which the bot held
the turn by its own record. So the loopback and the bot's own gRPC count against the arena.

A stall spoils many moves at once, so the intervals come from rounds of 2 s, not from single moves.
The two loads do not alternate: the target is no ratio, and a suspended bot would look overcharged.
"""

import argparse
import json
import subprocess
import sys
import time
from collections import defaultdict
from itertools import accumulate
from pathlib import Path
from statistics import fmean, median, quantiles
from tempfile import TemporaryDirectory
from typing import NamedTuple

from processes import line_from, python, serving, work_folder
from verdicts import Report, exactly, mean_of, median_of

from ninefold.v1.game_pb2 import END_REASON_RULES
from ninefold.v1.game_service_pb2 import GameRecord

TARGET_MS, TARGET_PERCENT = 5.0, 1.0
THINKING_MS = 50
_BOTS = Path(__file__).with_name("steady_bots.py")
_SETTINGS = """
limits = { bots_per_account = 1000, calls_per_second = 100000 }
[[ladder]]
rules = "uttt"
clock = "codingame"
house = []
"""
_WARM_UP_S = 4.0
_ROUND_S = 2.0
_LAST_GAMES_S = 5.0


class Played(NamedTuple):
    games: list[GameRecord]
    held: dict[str, list[float]]
    """As steady_bots.py prints it."""
    began: float
    """When the first round began."""


def play(bots: int, games_each: int, seconds: float, folder: Path) -> Played:
    with TemporaryDirectory(dir=folder) as data, serving(Path(data), _SETTINGS) as arena:
        tokens = Path(data, "tokens")
        tokens.write_text(" ".join(arena.client.create_bot(f"b{n}").token for n in range(bots)))
        arguments = _BOTS, arena.address, tokens, games_each, THINKING_MS
        with python(*arguments, stdin=subprocess.PIPE) as players:
            line_from(players)
            began = time.time() + _WARM_UP_S
            time.sleep(_WARM_UP_S + seconds + _LAST_GAMES_S)
            left = time.time()
            held = json.loads(players.communicate()[0])
        games = [game for game in arena.client.export_games() if _seconds(game.end_time) < left]
    return Played(games, held, began)


def errors_by_round(played: Played) -> dict[int, list[float]]:
    """Each move's charged time less its held time. Rounds below 0 are the joining and warm-up."""
    errors = defaultdict(list)
    for game in played.games:
        start = _seconds(game.start_time) - played.began
        ends_ms = list(accumulate(map(sum, zip(game.charged_ms, game.credited_ms, strict=True))))
        own = played.held.get(game.id, [])
        for ply, held_ms in zip(map(int, own[::2]), own[1::2], strict=True):
            if ply < len(game.moves):
                number = int((start + ends_ms[ply] / 1000) // _ROUND_S)
                errors[number].append(game.charged_ms[ply] - held_ms)
    return errors


def judge(played: Played, count: int, report: Report) -> None:
    unfinished = sum(game.reason != END_REASON_RULES for game in played.games)
    report.at_most("  forfeit or void", exactly(unfinished), 0, "d")
    errors = errors_by_round(played)
    early = [error for number, each in errors.items() if number < 0 for error in each]
    rounds = [errors[number] for number in range(count)]
    if min(map(len, rounds)) < 2:
        sys.exit("a round had no moves of finished games; run it on a quieter machine")
    wrong = [[max(0, error) for error in each] for each in rounds]
    pardoned = [[max(0, -error) for error in each] for each in rounds]

    report.show("  moves", exactly(sum(map(len, rounds))), ",")
    report.show("  games running", exactly(_games_running(played, count * _ROUND_S)), ",.0f")
    report.show("  wrongly charged, median, ms", median_of(map(median, wrong)), ".1f")
    report.show("  wrongly charged, p99, ms", median_of(map(_p99, wrong)), ".1f")
    report.show("  wrongly charged, most, ms", exactly(max(map(max, wrong))), ".1f")
    report.show("  the same while the bots join and warm up", exactly(max([0, *early])), ".1f")
    report.show("  pardoned, p99, ms", median_of(map(_p99, pardoned)), ".1f")
    # A mean, as a median of the rounds would hide a rare, long stall.
    over = mean_of(100 * fmean(error > TARGET_MS for error in each) for each in rounds)
    over = over._replace(low=max(0, over.low))
    report.at_most(f"  % of moves wrongly charged over {TARGET_MS:g} ms", over, TARGET_PERCENT)


def _games_running(played: Played, seconds: float) -> float:
    began, ended = played.began, played.began + seconds
    spans = ((_seconds(game.start_time), _seconds(game.end_time)) for game in played.games)
    return sum(max(0, min(end, ended) - max(start, began)) for start, end in spans) / seconds


def _p99(values: list[float]) -> float:
    return quantiles(values, n=100, method="inclusive")[98]


def _seconds(timestamp) -> float:
    return timestamp.ToMilliseconds() / 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=30, help="for each load")
    parser.add_argument("--folder", type=Path, default=work_folder(), help="for the database")
    options, report = parser.parse_args(), Report()
    for bots, games_each in (2, 1000), (200, 1):
        print(f"{bots * games_each // 2:,} games on {bots} streams", flush=True)
        played = play(bots, games_each, options.rounds * _ROUND_S, options.folder)
        judge(played, options.rounds, report)
    return report.status


if __name__ == "__main__":
    sys.exit(main())
