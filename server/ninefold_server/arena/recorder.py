"""Stores finished games in group commits. A result counts, and is announced, only after this."""

import asyncio
import logging

from ninefold_server.arena.ladders import Ladders
from ninefold_server.arena.registry import Registry
from ninefold_server.model.game import GameRecord
from ninefold_server.storage.database import Database, DatabaseError
from ninefold_server.storage.games import add_games

_GROUP_LIMIT = 500
_GATHER_S_A_GAME, _LEAST_GATHER_S, _MOST_GATHER_S = 0.0002, 0.002, 0.05
"""A commit costs as much as ten games in it."""
_RETRY_S = 1.0
_CHECK_EVERY_S = 2.0
"""A database on another machine can go away while there is nothing to store."""
_PATIENCE_S = 10.0

_log = logging.getLogger(__name__)


class Recorder:
    def __init__(self, database: Database, registry: Registry, ladders: Ladders) -> None:
        self._database = database
        self._registry = registry
        self._ladders = ladders
        self._loop = asyncio.get_running_loop()
        self._waiting: list[tuple[GameRecord, asyncio.Future[bool]]] = []
        self._committing: asyncio.Task[None] | None = None
        self._has_given_up = False
        self._gather_s = 0.0
        self.trouble = ""
        """Why nothing can be stored, in words that anyone may see; empty if all is well."""
        database.on_failed_write = self._commit_soon
        if database.is_remote:
            self._check_regularly()

    @property
    def unstored(self) -> int:
        return len(self._waiting)

    def store(self, record: GameRecord, *, running: int = 0) -> asyncio.Future[bool]:
        """Done once the game is on disk, however long that takes; true if it is new evidence.

        With many other games `running`, it waits a moment for some to share its commit.
        """
        self._gather_s = min(_MOST_GATHER_S, running * _GATHER_S_A_GAME)
        stored = self._loop.create_future()
        self._waiting.append((record, stored))
        self._commit_soon()
        return stored

    async def until_storing(self) -> None:
        while self.trouble:
            await asyncio.sleep(_RETRY_S)

    def give_up(self) -> None:
        self._has_given_up = True
        if self._committing and self._committing.cancel() and self._waiting:
            _log.error("%d games were not stored; none was announced", len(self._waiting))

    def _check_regularly(self) -> None:
        if not self._has_given_up:
            self._commit_soon()
            self._loop.call_later(_CHECK_EVERY_S, self._check_regularly)

    def _commit_soon(self) -> None:
        if not self._has_given_up and (self._committing is None or self._committing.done()):
            self._committing = asyncio.create_task(self._commit_all())

    async def _commit_all(self) -> None:
        while True:
            if self._gather_s >= _LEAST_GATHER_S and 0 < len(self._waiting) < _GROUP_LIMIT:
                await asyncio.sleep(self._gather_s)
            silence = f"the arena's database has not answered for {_PATIENCE_S:.0f} s"
            overdue = self._loop.call_later(_PATIENCE_S, self._note_trouble, silence, silence)
            try:
                await self._commit(self._waiting[:_GROUP_LIMIT])
            except DatabaseError as error:
                self._note_trouble(str(error), error.cause)
            except Exception as error:
                self._note_trouble("a result was refused; the log has the cause", repr(error))
            else:
                self._note_trouble("", "")
            finally:
                overdue.cancel()
            if self.trouble:
                await asyncio.sleep(_RETRY_S)
            elif not self._waiting:
                return

    async def _commit(self, group: list[tuple[GameRecord, asyncio.Future[bool]]]) -> None:
        if not group:
            await self._database.check()
            return
        records = [record for record, _ in group]
        evidence = await self._database.write(add_games, records, self._registry.version_ids)
        del self._waiting[: len(group)]
        for (record, stored), is_evidence in zip(group, evidence, strict=True):
            if is_evidence and record.setup.ladder:
                self._ladders.named(record.setup.ladder).count(record)
            if not stored.done():
                stored.set_result(is_evidence)

    def _note_trouble(self, trouble: str, cause: str) -> None:
        if trouble == self.trouble:
            return
        self.trouble = trouble
        if trouble:
            _log.error("results cannot be stored, so no game starts; retrying: %s", cause)
        else:
            _log.info("results are being stored again")
