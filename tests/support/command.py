"""Runs the installed `ninefold` command, as a user would."""

import os
import subprocess
import sys
import time
from pathlib import Path

NINEFOLD = str(Path(sys.executable).with_name("ninefold"))


def ninefold(*arguments, env=None, timeout=120, **options):
    return subprocess.run(
        [NINEFOLD, *map(str, arguments)],
        capture_output=True,
        text=True,
        timeout=timeout,
        env={**os.environ, "COLUMNS": "200", **(env or {})},
        **options,
    )


def wait_until(condition, timeout=60):
    """The first true value of `condition()`. The time-out only keeps a failure from hanging."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, f"still false after {timeout} s: {condition}"
        time.sleep(0.02)
    return value
