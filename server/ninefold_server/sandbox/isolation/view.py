"""The file system that a sandbox sees."""

import os
import stat
from collections.abc import Iterable, Sequence
from pathlib import Path, PurePosixPath

from ninefold_server.sandbox.isolation.job import Job

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib", "/lib64", "/etc/alternatives", "/etc/ld.so.cache")
_STAGE = "/run"


class View:
    """Bubblewrap's arguments for a job's files. Raises OSError if one is missing."""

    def __init__(self, job: Job, hidden: Sequence[Path], *, as_root: bool, sized: bool) -> None:
        self.staging: list[str] = []
        """For root: puts what the bot's user could not walk to where that user can."""
        self._as_root = as_root
        size = ["--size", str(job.limits.disk_mb << 20)] if sized else []
        mounts = [("/proc", ["--proc"]), ("/dev", ["--dev"])]
        mounts += [(folder, [*size, "--tmpfs"]) for folder in job.scratch]
        shown = {}
        for path in _SYSTEM:
            if os.path.islink(path) and os.path.realpath(path).startswith("/usr/"):
                mounts.append((path, ["--symlink", os.path.realpath(path)]))
            elif os.path.exists(path):
                shown[path] = Path(path)
        shown |= job.shown
        sources = {inside: source.resolve(strict=True) for inside, source in shown.items()}
        masks = self._masks(sources, hidden)
        for inside, source in sources.items():
            if not _is_covered(inside, sources, masks):
                mounts.append((inside, ["--ro-bind", self._reachable(source)]))
        mounts += [(mask, ["--tmpfs"]) for mask in masks]
        # Outer mounts first, and a mask after what it hides.
        mounts.sort(key=lambda mount: mount[0].count("/"))
        self.arguments = [word for inside, words in mounts for word in (*words, inside)]
        for inside, descriptor in job.copied.items():
            self.arguments += ["--file", str(descriptor), inside]
        for inside in (*masks, "/dev", "/"):
            self.arguments += ["--remount-ro", inside]

    def _masks(self, sources: dict[str, Path], hidden: Sequence[Path]) -> list[str]:
        masks = set()
        for folder in filter(Path.is_dir, hidden):
            for inside, source in sources.items():
                if folder.is_relative_to(source):
                    between = [path for path in folder.parents if source in path.parents]
                    # The bot's user cannot mount below a folder that it cannot enter.
                    closed = _closed(between) if self._as_root else []
                    covered = closed[-1] if closed else folder
                    masks.add(str(inside / covered.relative_to(source)))
        return sorted(mask for mask in masks if masks.isdisjoint(_above(mask)))

    def _reachable(self, source: Path) -> str:
        if not self._as_root or not (_closed(source.parents) or source.is_relative_to(_STAGE)):
            return str(source)
        staged = f"{_STAGE}/{len(self.staging)}"
        self.staging += ["--ro-bind", str(source), staged]
        return staged


def root_view(staging: Sequence[str]) -> list[str]:
    """The arguments of the outer bubblewrap, which root runs and no bot sees."""
    # The kernel mounts the sandbox's /proc only while one with nothing over it is in sight.
    procs = ["--proc", "/proc", "--bind", "/proc", f"{_STAGE}/proc"]
    return ["--dev-bind", "/", "/", "--tmpfs", _STAGE, *procs, *staging]


def _is_covered(inside: str, sources: dict[str, Path], masks: Sequence[str]) -> bool:
    """Whether the nearest mount above it shows it already."""
    for above in _above(inside):
        if above in masks:
            return False
        if above in sources:
            return (sources[above] / os.path.relpath(inside, above)).exists()
    return False


def _above(path: str) -> list[str]:
    return list(map(str, PurePosixPath(path).parents))


def _closed(folders: Iterable[Path]) -> list[Path]:
    return [folder for folder in folders if not folder.stat().st_mode & stat.S_IXOTH]
