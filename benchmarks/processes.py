"""Starts the processes that a benchmark measures, and reads what they cost."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

import ninefold

NINEFOLD = Path(sys.executable).with_name("ninefold")


class Served(NamedTuple):
    process: subprocess.Popen[str]
    address: str
    client: ninefold.Client
    """The organiser's."""


def work_folder() -> Path:
    """On the project's disk, since /tmp may be in memory. `make clean` removes it."""
    folder = Path(__file__).resolve().parents[1] / ".tools"
    folder.mkdir(exist_ok=True)
    return folder


@contextmanager
def python(*arguments: object, **options: Any) -> Iterator[subprocess.Popen[str]]:
    command = [sys.executable, *map(str, arguments)]
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, **options}
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@contextmanager
def serving(data: Path, settings: str = "", **options: Any) -> Iterator[Served]:
    """A real `ninefold serve`, with these TOML settings."""
    (data / "arena.toml").write_text(settings)
    flags = "--data", data, "--config", data / "arena.toml", "--listen", "127.0.0.1:0"
    with python(NINEFOLD, "serve", *flags, **options) as process:
        address = line_from(process)[-1]
        with ninefold.Client(address, (data / "organiser.token").read_text().strip()) as client:
            yield Served(process, address, client)


def line_from(process: subprocess.Popen[str]) -> list[str]:
    assert process.stdout
    return process.stdout.readline().split() or sys.exit(f"{process.args} ended early")


def cpu_seconds(process: subprocess.Popen[str]) -> float:
    """With its children, so the fits of the ratings count."""
    return sum(sum(each.cpu_times()[:2]) for each in _family(process))


def resident_mb(process: subprocess.Popen[str]) -> float:
    """With its children. Pages that they share count once for each."""
    total = 0
    for each in _family(process):
        with suppress(psutil.NoSuchProcess):
            total += each.memory_info().rss
    return total / 1e6


def proportional_mb(process: subprocess.Popen[str]) -> float:
    """With its children. A page that several processes share is split among them."""
    return sum(each.memory_full_info().pss for each in _family(process)) / 1e6


def _family(process: subprocess.Popen[str]) -> list[psutil.Process]:
    parent = psutil.Process(process.pid)
    return [parent, *parent.children(recursive=True)]
