"""Copies what a build made out of its sandbox, so that it is either all there or not at all."""

import fcntl
import json
import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from ninefold_server.model.bot_spec import Dialect
from ninefold_server.model.text import printable

_RECORD = "build.json"
_MOST_FILES = 50_000
_DEPTH = 64


class ProductError(Exception):
    """What a build left cannot be kept. The words follow "the build"."""


@dataclass(frozen=True, slots=True)
class BuiltBot:
    """A folder that names nothing else of the machine that made it."""

    path: Path
    language: str
    dialect: Dialect
    values: dict[str, str]
    run_folder: str

    @property
    def files(self) -> Path:
        return self.path / "files"

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """None if no build was finished there."""
        try:
            record = json.loads((path / _RECORD).read_bytes())
        except FileNotFoundError:
            return None
        dialect = Dialect(record["dialect"])
        return cls(path, record["language"], dialect, record["values"], record["run_folder"])

    def save(self, source: int, room: int) -> None:
        """`source` is the open folder that becomes its files. Raises ProductError or OSError."""
        record = {
            "format": 1,
            "language": self.language,
            "dialect": self.dialect,
            "values": self.values,
            "run_folder": self.run_folder,
        }
        with _all_or_nothing(self.path) as draft:
            _Copier(room).copy(source, draft / self.files.name)
            (draft / _RECORD).write_text(json.dumps(record))
            _sync(draft / _RECORD)


def save_folder(source: int, destination: Path, room: int) -> None:
    """Raises ProductError or OSError."""
    with _all_or_nothing(destination) as draft:
        _Copier(room).copy(source, draft)


@contextmanager
def _all_or_nothing(destination: Path) -> Iterator[Path]:
    destination.parent.mkdir(0o700, parents=True, exist_ok=True)
    # One name under a lock, so that the next build clears what a crash left.
    draft = destination.with_name(".ninefold-draft")
    with _opened(destination.parent) as parent:
        fcntl.flock(parent, fcntl.LOCK_EX)
        shutil.rmtree(draft, ignore_errors=True)
        try:
            draft.mkdir(0o700)
            yield draft
            _sync(draft)
            if not (destination.is_dir() and any(destination.iterdir())):
                draft.rename(destination)
                os.fsync(parent)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


class _Copier:
    """Follows no link, and counts a sparse or twice-named file at its full size."""

    def __init__(self, room: int) -> None:
        self._room, self._size, self._count = room, 0, 0

    def copy(self, source: int, target: Path, depth: int = 0) -> None:
        target.mkdir(exist_ok=True)
        target.chmod(0o755)
        for name in os.listdir(source):
            status = os.stat(name, dir_fd=source, follow_symlinks=False)
            is_folder = stat.S_ISDIR(status.st_mode)
            self._count += 1
            self._size += 0 if is_folder else status.st_size
            if self._count > _MOST_FILES or depth > _DEPTH:
                raise ProductError(f"left over {_MOST_FILES:,} files or {_DEPTH} levels of folders")
            if self._size > self._room:
                raise ProductError(f"passed the disk limit of {self._room >> 20:,} MB")
            needed = stat.S_IRUSR | stat.S_IXUSR * is_folder
            if not (is_folder or stat.S_ISREG(status.st_mode)) or ~status.st_mode & needed:
                raise ProductError(f"left {printable(name)}, which is not a readable, plain file")
            with _opened(name, source) as opened:
                if is_folder:
                    self.copy(opened, target / name, depth + 1)
                else:
                    _copy_file(opened, target / name, status)
        _sync(target)


def _copy_file(source: int, target: Path, status: os.stat_result) -> None:
    with target.open("xb") as file:
        left = status.st_size
        while left and (sent := os.sendfile(file.fileno(), source, None, left)):
            left -= sent
        os.fchmod(file.fileno(), 0o755 if status.st_mode & stat.S_IXUSR else 0o644)
        os.fsync(file.fileno())


@contextmanager
def _opened(path: Path | str, folder: int | None = None) -> Iterator[int]:
    flags = os.O_RDONLY if folder is None else os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
    descriptor = os.open(path, flags, dir_fd=folder)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def _sync(path: Path) -> None:
    with _opened(path) as descriptor:
        os.fsync(descriptor)
