"""The memory and CPU of an arena with thousands of connected bots that wait for a game.

Each bot has its own token and connection, and answers heartbeats. The arena is set to run one game
at a time, which keeps the others idle. Memory is that of the server and all its child processes.
Exits with 1 if the target is missed.
"""

import argparse
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from processes import cpu_seconds, line_from, proportional_mb, python, resident_mb, serving

TARGET_MB = 400
_BOTS = Path(__file__).with_name("steady_bots.py")
_SETTINGS = """
limits = { games = 1, bots_per_account = 20000, calls_per_second = 100000 }
[[ladder]]
rules = "uttt"
house = []
"""
_WATCHED_S = 15


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bots", type=int, default=5000)
    bots = parser.parse_args().bots
    with TemporaryDirectory() as data, serving(Path(data), _SETTINGS) as arena:
        empty = resident_mb(arena.process)
        tokens = Path(data, "tokens")
        tokens.write_text(" ".join(arena.client.create_bot(f"b{n}").token for n in range(bots)))
        began = time.monotonic()
        with python(_BOTS, arena.address, tokens, 1, 50, stdin=subprocess.PIPE) as players:
            line_from(players)
            joining, cpu, sizes = time.monotonic() - began, cpu_seconds(arena.process), []
            for _ in range(_WATCHED_S):
                time.sleep(1)
                sizes.append(resident_mb(arena.process))
            share = (cpu_seconds(arena.process) - cpu) / _WATCHED_S
            proportional = proportional_mb(arena.process)
            if players.poll() is not None:
                sys.exit("a bot lost its stream")
    print(
        f"{bots:,} idle bots: at most {max(sizes):.0f} MB (target {TARGET_MB}), "
        f"{max(sizes) / empty:.1f} times an empty arena's {empty:.0f} MB; "
        f"{proportional:.0f} MB with shared pages split; "
        f"{share:.0%} of a core; they joined in {joining:.1f} s"
    )
    return int(max(sizes) >= TARGET_MB)


if __name__ == "__main__":
    sys.exit(main())
