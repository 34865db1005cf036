"""The boss's playouts in 100 ms from the empty board and, on request, its score in a match.

    python benchmarks/boss.py
    python benchmarks/boss.py --games 200
    python benchmarks/boss.py --games 200 --against codingame:./crossfish --rules uttt-codingame

Games are played one at a time, so that each bot has a core. Exits with 1 if a target is missed.
"""

import argparse
import json
import shlex
import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[1] / "clients/cpp/boss"
BOSS = FOLDER / "boss"
NINEFOLD = Path(sys.executable).with_name("ninefold")
HOUSE_BOT = "house:search-3"
TARGET_PLAYOUTS = 50_000
TARGET_SCORE = 0.95


def output_of(*command: object) -> str:
    done = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"{command[0]} failed with status {done.returncode}")
    return done.stdout


def measure_playouts(rules: str) -> bool:
    searches = output_of(BOSS, "--bench", "--rules", rules).splitlines()[0]
    counts = sorted(map(int, searches.split()))
    median = counts[len(counts) // 2]
    print(
        f"playouts in 100 ms: {median:,} (the median of {len(counts)} searches, from "
        f"{counts[0]:,} to {counts[-1]:,}); target {TARGET_PLAYOUTS:,}",
        flush=True,
    )
    return median >= TARGET_PLAYOUTS


def play_match(opponent: str, rules: str, clock: str, games: int) -> bool:
    bots = [f"boss=grpc:{shlex.quote(str(BOSS))}", opponent]
    flags = ["--rules", rules, "--clock", clock, "--games", games, "--concurrency", 1, "--seed", 1]
    match = json.loads(output_of(NINEFOLD, "match", *bots, *flags, "--json"))
    score = (match["wins"] + match["draws"] / 2) / match["games"]
    print(
        f"against {opponent}: {score:.1%} ({match['wins']} won, {match['draws']} drawn, "
        f"{match['losses']} lost, {match['repeats']} repeats)"
        + (f"; target {TARGET_SCORE:.0%}" if opponent == HOUSE_BOT else "")
    )
    print(f"Elo: {match['elo']:+.0f}, from {match['low']:+.0f} to {match['high']:+.0f}")
    print(f"forfeits: {json.dumps(match['forfeits'])}")
    return opponent != HOUSE_BOT or score >= TARGET_SCORE


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--games", type=int, help="play a match of this many games")
    parser.add_argument("--against", metavar="BOT", help=f"the opponent ({HOUSE_BOT})")
    parser.add_argument("--rules", default="uttt", choices=["uttt", "uttt-codingame"])
    parser.add_argument("--clock", default="codingame")
    options = parser.parse_args()
    output_of("make", "-C", FOLDER)
    met = measure_playouts(options.rules)
    if options.games or options.against:
        opponent = options.against or HOUSE_BOT
        met &= play_match(opponent, options.rules, options.clock, options.games or 100)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
