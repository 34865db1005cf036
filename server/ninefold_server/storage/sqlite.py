"""The embedded database. The claim on its folder keeps a second server out."""

import sqlite3
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import DBAPIError

_Value = TypeVar("_Value")


class Sqlite:
    def __init__(self, path: Path) -> None:
        self.reader = create_engine(URL.create("sqlite", database=str(path)), hide_parameters=True)
        # One INSERT of many rows. With executemany each row waits its turn for the GIL.
        self.reader.dialect.use_insertmanyvalues_wo_returning = True
        event.listen(self.reader, "connect", _configure)
        event.listen(self.reader, "begin", lambda connection: connection.exec_driver_sql("BEGIN"))

    def claim(self, prepare: Callable[[Connection], None]) -> None:
        self.write(prepare)
        # This changes the file for good, so it waits until the file is known to be ours.
        raw = self.reader.raw_connection()
        try:
            raw.cursor().execute("PRAGMA journal_mode = WAL")
        finally:
            raw.close()

    def write(self, work: Callable[[Connection], _Value]) -> _Value:
        with self.reader.begin() as connection:
            return work(connection)

    def public_cause(self, error: DBAPIError) -> str:
        return str(error.orig)

    def interrupt(self) -> None:
        """SQLite gives up on a lock by itself."""

    def close(self) -> None:
        self.reader.dispose()


def _configure(connection: sqlite3.Connection, _record: object) -> None:
    # The driver's own transactions leave out reads and schema changes.
    connection.isolation_level = None
    connection.execute("PRAGMA synchronous = FULL")
    connection.execute("PRAGMA foreign_keys = ON")
