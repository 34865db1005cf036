"""Opens and migrates the database, and keeps its work off the event loop."""

import asyncio
import sqlite3
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TypeVar, TypeVarTuple

from alembic import command
from alembic.config import Config
from alembic.script import ScriptDirectory
from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.exc import DBAPIError, IntegrityError

from ninefold_server.model.errors import StateError, UnavailableError

_Arguments = TypeVarTuple("_Arguments")
_Value = TypeVar("_Value")

_READERS = 2


class Database:
    """Each piece of work is one transaction. Writes run one at a time, in the order asked."""

    def __init__(self, path: Path) -> None:
        self._engine = create_engine(URL.create("sqlite", database=str(path)), hide_parameters=True)
        # One INSERT of many rows. With executemany each row waits its turn for the GIL.
        self._engine.dialect.use_insertmanyvalues_wo_returning = True
        event.listen(self._engine, "connect", _configure)
        event.listen(self._engine, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))
        self._writer = ThreadPoolExecutor(1, "database-writer")
        self._readers = ThreadPoolExecutor(_READERS, "database-reader")
        try:
            self._migrate(path)
        except BaseException as error:
            self.close()
            if isinstance(error, DBAPIError | sqlite3.Error):
                cause = getattr(error, "orig", error)
                raise StateError(f"cannot open the database {path}: {cause}") from None
            raise

    async def read(
        self, work: Callable[[Connection, *_Arguments], _Value], *arguments: *_Arguments
    ) -> _Value:
        return await self._run(self._readers, lambda connection: work(connection, *arguments))

    async def write(
        self, work: Callable[[Connection, *_Arguments], _Value], *arguments: *_Arguments
    ) -> _Value:
        """Returns once the work is on disk."""
        return await self._run(self._writer, lambda connection: work(connection, *arguments))

    def close(self) -> None:
        self._readers.shutdown(cancel_futures=True)
        self._writer.shutdown()
        self._engine.dispose()

    async def _run(
        self, threads: ThreadPoolExecutor, work: Callable[[Connection], _Value]
    ) -> _Value:
        def transact() -> _Value:
            with self._engine.begin() as connection:
                return work(connection)

        try:
            return await asyncio.get_running_loop().run_in_executor(threads, transact)
        except IntegrityError:
            raise
        except DBAPIError as error:
            raise UnavailableError(f"the arena's database failed: {error.orig}") from error

    def _migrate(self, path: Path) -> None:
        config = Config()
        config.set_main_option("script_location", "ninefold_server.storage:migrations")
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        with self._engine.begin() as connection:
            tables = inspect(connection).get_table_names()
            if tables and "alembic_version" not in tables:
                raise StateError(f"{path} is not a Ninefold database; it was left as it is")
            found = tables and connection.scalar(text("SELECT version_num FROM alembic_version"))
            if found and found not in known:
                raise StateError(
                    f"{path} was written by a newer Ninefold (schema {found}), and was left as "
                    "it is; upgrade Ninefold to open it"
                )
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
        # This changes the file for good, so it waits until the file is known to be ours.
        raw = self._engine.raw_connection()
        try:
            raw.cursor().execute("PRAGMA journal_mode = WAL")
        finally:
            raw.close()


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # The driver's own transactions leave out reads and schema changes.
    connection.isolation_level = None
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
