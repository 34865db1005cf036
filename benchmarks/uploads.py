"""Times a burst of uploads beside a busy ladder, against the same burst with no ladder games.

A real server hosts on one core. Two bots that compute on every move keep its ladder busy.
"""

import argparse
import os
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterable
from itertools import count
from pathlib import Path

from processes import serving
from verdicts import Report, alternate, exactly, median_of, ratio_of

import ninefold
from ninefold.v1.game_pb2 import END_REASON_RULES
from ninefold.v1.submission_service_pb2 import SUBMISSION_STATUS_READY, Submission

TARGET = 1.3
LADDER_BOTS = "ada", "bob"
THINK_S = 0.03
BOT = """\
import random, time
while True:
    input()
    moves = [input() for _ in range(int(input()))]
    until = time.monotonic() + {think_s}
    while time.monotonic() < until:
        pass
    print(random.choice(moves), flush=True)
# {number}
"""


class Course:
    """Entrants whose own bots are paused, so that only the two others play on the ladder."""

    def __init__(self, client: ninefold.Client, entrants: int) -> None:
        self._client, self._numbers = client, count()
        self._names = [f"entrant-{number}" for number in range(entrants)]
        for name in *LADDER_BOTS, *self._names:
            client.create_account(name)
            client.create_bot(name, name)
            client.pause_bot(name)
        self._upload(LADDER_BOTS, THINK_S)

    def beside_the_ladder(self) -> float:
        for name in LADDER_BOTS:
            self._client.resume_bot(name)
        next(news for news in self._client.watch_games(ladder="uttt") if news.progress)
        return self._upload(self._names, 0)

    def alone(self) -> float:
        self.stop_the_ladder()
        return self._upload(self._names, 0)

    def stop_the_ladder(self) -> None:
        """Waits for the pair that has begun. It looks twice, as there is a gap between games."""
        for name in LADDER_BOTS:
            self._client.pause_bot(name)
        while True:
            for pause_s in 0, 0.2:
                time.sleep(pause_s)
                if self._is_playing():
                    break
            else:
                return
            time.sleep(0.1)

    def _is_playing(self) -> bool:
        return bool(next(self._client.watch_games(ladder="uttt")).progress)

    def _upload(self, names: Iterable[str], think_s: float) -> float:
        """Returns the seconds from the first upload until the last is ready."""
        began, sent = time.perf_counter(), list[Submission]()
        for name in names:
            source = BOT.format(think_s=think_s, number=next(self._numbers))
            sent.append(self._client.submit(name, "bot.py", source.encode(), owner=name))
        for each in sent:
            *_, last = self._client.watch_submission(each.id)
            if last.submission.status != SUBMISSION_STATUS_READY:
                sys.exit(f"an upload failed: {last.submission.problem}")
        return time.perf_counter() - began


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--uploads", type=int, default=6, help="in each burst")
    parser.add_argument("--runs", type=int, default=17)
    options = parser.parse_args()
    settings = (
        f"[hosting]\ncores = [{max(os.sched_getaffinity(0))}]\nuploads_per_hour = 100000\n"
        '[[ladder]]\nrules = "uttt"\nclock = "1s"\nhouse = []\n'
    )
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder), settings) as server:
        course = Course(server.client, options.uploads)
        runs = alternate({"busy": course.beside_the_ladder, "alone": course.alone}, options.runs)
        course.stop_the_ladder()
        games = list(server.client.list_games(ladder="uttt"))
    report = Report()
    report.show(f"{options.uploads} uploads with no ladder games, s", median_of(runs["alone"]))
    report.show("the same beside a busy ladder, s", median_of(runs["busy"]))
    report.at_most("beside over alone", ratio_of(runs["busy"], runs["alone"]), TARGET)
    report.at_least("ladder games", exactly(len(games)), 2, ".0f")
    spoiled = sum(game.reason != END_REASON_RULES for game in games)
    report.at_most("of them void or forfeit", exactly(spoiled), 0, ".0f")
    halves = sum(size != 2 for size in Counter(game.pair for game in games).values())
    report.at_most("pairs left unfinished", exactly(halves), 0, ".0f")
    return report.status


if __name__ == "__main__":
    sys.exit(main())
