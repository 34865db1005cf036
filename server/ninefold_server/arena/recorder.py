"""Stores finished games in group commits. A result counts, and is announced, only after this."""

import asyncio
import logging

from ninefold_server.arena.ladders import Ladders
from ninefold_server.arena.registry import Registry
from ninefold_server.model.game import GameRecord
from ninefold_server.storage.database import Database
from ninefold_server.storage.games import add_games

_GROUP_LIMIT = 500
_RETRY_S = 1.0

_log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, database: Database, registry: Registry, ladders: Ladders) -> None:
        self._database = database
        self._registry = registry
        self._ladders = ladders
        self._waiting: list[tuple[GameRecord, asyncio.Future[bool]]] = []
        self._committing: asyncio.Task[None] | None = None
        self.is_failing = False

    def store(self, record: GameRecord) -> asyncio.Future[bool]:
        """Done once the game is on disk, however long that takes; true if it is new evidence."""
        stored = asyncio.get_running_loop().create_future()
        self._waiting.append((record, stored))
        if self._committing is None or self._committing.done():
            self._committing = asyncio.create_task(self._commit_all())
        return stored

    def give_up(self) -> None:
        if self._committing and self._committing.cancel():
            _log.error("%d games were not stored; none was announced", len(self._waiting))

    async def _commit_all(self) -> None:
        while group := self._waiting[:_GROUP_LIMIT]:
            records = [record for record, _ in group]
            try:
                evidence = await self._database.write(
                    add_games, records, self._registry.version_ids
                )
            except Exception as error:
                if not self.is_failing:
                    _log.error("results cannot be stored, so no game starts; retrying: %s", error)
                self.is_failing = True
                await asyncio.sleep(_RETRY_S)
                continue
            if self.is_failing:
                _log.info("results are being stored again")
            self.is_failing = False
            del self._waiting[: len(group)]
            for (record, stored), is_evidence in zip(group, evidence, strict=True):
                if is_evidence and record.setup.ladder:
                    self._ladders.named(record.setup.ladder).count(record)
                if not stored.done():
                    stored.set_result(is_evidence)
