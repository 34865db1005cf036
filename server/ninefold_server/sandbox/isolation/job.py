"""What to run in a sandbox."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path


@dataclass(frozen=True, slots=True)
class Limits:
    memory_mb: int
    processes: int
    disk_mb: int


@dataclass(frozen=True, slots=True)
class Job:
    command: Sequence[str]
    limits: Limits
    folder: str = "/tmp"
    environment: Mapping[str, str] = field(default_factory=dict)
    shown: Mapping[str, Path] = field(default_factory=dict)
    """Paths in the sandbox, each with the path of this machine that it shows, read-only."""
    scratch: Sequence[str] = ("/tmp", "/dev/shm")
    """The folders that it may write in. They are in memory, and start empty but for `copied`."""
    copied: Mapping[str, int] = field(default_factory=dict)
    """Files to make, each from an open descriptor."""
    core: int | None = None
    real_locks: bool = False
    """Otherwise locking a file does nothing, since bots could signal through locks on /usr."""
