"""How long `ninefold --help` and importing the SDK take, over importing grpc.

Figures are medians of alternating runs. Exits with 1 if the target is missed.
"""

import os
import subprocess
import sys
import time
from statistics import median

from processes import NINEFOLD

TARGET_S = 0.15
RUNS = 15
_COMMANDS = {
    "import grpc": ["-c", "import grpc"],
    "import the SDK": ["-c", "from ninefold import run, Client"],
    "ninefold --help": [NINEFOLD, "--help"],
}


def timed(arguments: list[object]) -> float:
    began = time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, check=True)
    return time.perf_counter() - began


def main() -> int:
    # An installed Ninefold has its bytecode ready.
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    rounds = [[timed(arguments) for arguments in _COMMANDS.values()] for _ in range(RUNS)]
    medians = [median(times) for times in zip(*rounds, strict=True)]
    for name, seconds in zip(_COMMANDS, medians, strict=True):
        print(f"{name:16}{seconds:7.3f} s {seconds - medians[0]:+7.3f} s")
    return int(max(medians) - medians[0] > TARGET_S)


if __name__ == "__main__":
    sys.exit(main())
