"""What differs between SQLite and PostgreSQL."""

from collections.abc import Callable
from pathlib import Path
from typing import Protocol, TypeVar

from sqlalchemy import Connection, Engine
from sqlalchemy.exc import DBAPIError

from ninefold_server.model.errors import StateError
from ninefold_server.storage.postgres_url import PostgresUrl
from ninefold_server.storage.sqlite import Sqlite

Location = Path | PostgresUrl

_Value = TypeVar("_Value")


class Backend(Protocol):
    """Its methods wait on the database."""

    reader: Engine
    """Each transaction sees one moment. It needs no claim."""

    def claim(self, prepare: Callable[[Connection], None]) -> None:
        """Becomes the one writer, in the transaction in which `prepare` brings the tables."""

    def write(self, work: Callable[[Connection], _Value]) -> _Value:
        """Raises only if nothing was committed, or the database is no longer this writer's."""

    def public_cause(self, error: DBAPIError) -> str:
        """Words that give away no address or name."""

    def interrupt(self) -> None:
        """Ends any wait for a database that does not answer. Any thread may call it."""

    def close(self) -> None: ...


def backend_for(location: Location) -> Backend:
    if isinstance(location, Path):
        return Sqlite(location)
    try:
        from ninefold_server.storage.postgres import Postgres
    except ImportError:
        raise StateError(
            "PostgreSQL needs Ninefold's extra `postgres`; in its source folder, run "
            "pip install '.[postgres]'"
        ) from None
    return Postgres(location)


def cause_of(error: BaseException) -> str:
    """The driver's own words, on one line."""
    return " ".join(str(getattr(error, "orig", error)).partition("\n")[0].split())
