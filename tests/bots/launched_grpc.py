"""An SDK bot with one habit: launched_grpc.py HABIT FOLDER. Each launch leaves a file there."""

import os
import resource
import sys
import time
from pathlib import Path

import ninefold

HABIT, FOLDER = sys.argv[1:3]
Path(FOLDER, f"heard-{time.time_ns()}").touch()


def bot(turn):
    print(f"thinking at ply {turn.ply}", flush=True)
    if HABIT == "aborts" and turn.ply >= 2:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.abort()
    return min(turn.legal_moves)


ninefold.run(
    bot,
    "tictactoe",
    version="v7",
    openings=HABIT != "no-openings",
    games=1 if HABIT == "one-game" else None,
)
