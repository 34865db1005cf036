"""The time that a busy arena wrongly charges to bots that think for 50 ms, on a 100 ms clock.

Wrongly charged is what the stored game charges for a move, less the time for which the bot held
the turn by its own record. So the loopback and the bot's own gRPC count against the arena.
Exits with 1 if a target is missed.
"""

import argparse
import json
import subprocess
import sys
import time
from pathlib import Path
from statistics import quantiles
from tempfile import TemporaryDirectory

from processes import line_from, python, serving

from ninefold.v1.game_pb2 import END_REASON_RULES

TARGET_MS = 5.0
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
_LAST_GAMES_S = 5.0


def measure(bots: int, games_each: int, seconds: float, folder: Path) -> bool:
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

    wrong, pardoned, running = [], [], 0.0
    for game in games:
        start, end = _seconds(game.start_time), _seconds(game.end_time)
        running += max(0, min(end, began + seconds) - max(start, began)) / seconds
        own = held.get(game.id, [])
        for ply, held_ms in zip(map(int, own[::2]), own[1::2], strict=True):
            if ply < len(game.moves):
                wrong.append(max(0, game.charged_ms[ply] - held_ms))
                pardoned.append(max(0, held_ms - game.charged_ms[ply]))
    unfinished = sum(game.reason != END_REASON_RULES for game in games)
    cuts = quantiles(wrong, n=100)
    print(
        f"{bots:7}{bots * games_each // 2:8}{running:9.0f}{len(wrong):9,}{cuts[49]:8.1f}"
        f"{cuts[98]:6.1f}{max(wrong):6.1f}{quantiles(pardoned, n=100)[98]:15.1f}{unfinished:17}",
        flush=True,
    )
    return cuts[98] <= TARGET_MS and not unfinished


def _seconds(timestamp) -> float:
    return timestamp.ToMilliseconds() / 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=10, help="the length of each run")
    parser.add_argument("--folder", type=Path, default=Path(), help="where the database goes")
    options = parser.parse_args()
    print(f"{'games at once':>24}{'wrongly charged, ms':>29}   (target {TARGET_MS:g} at p99)")
    print("streams  wanted  running    moves  median   p99  most  pardoned, p99  forfeit or void")
    met = [measure(*case, options.seconds, options.folder) for case in ((2, 1000), (200, 1))]
    return int(not all(met))


if __name__ == "__main__":
    sys.exit(main())
