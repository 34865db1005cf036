"""A worker's data folder."""

import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ninefold_server.model.errors import UnavailableError

HEALTHY_FOR_S = 15


@dataclass(frozen=True, slots=True)
class WorkerFolder:
    path: Path

    @property
    def cache(self) -> Path:
        return self.path / "cache"

    @property
    def drafts(self) -> Path:
        return self.path / "drafts"

    def archive(self, content_hash: str) -> Path:
        return self.cache / content_hash / "archive"

    def build(self, content_hash: str) -> Path:
        return self.cache / content_hash / "build"

    def note_health(self, is_healthy: bool) -> None:
        with suppress(OSError):
            if is_healthy:
                self._health.touch()
            else:
                self._health.unlink()

    def check_health(self) -> None:
        """Raises UnavailableError."""
        with suppress(OSError):
            if time.time() - self._health.stat().st_mtime < HEALTHY_FOR_S:
                return
        raise UnavailableError(f"no worker with --data {self.path} is joined to a scheduler")

    @property
    def _health(self) -> Path:
        return self.path / "joined"
