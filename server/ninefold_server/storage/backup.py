"""A backup: a zip of a data folder as of one moment, with the database in SQLite's format."""

import sqlite3
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import Connection, column, func, inspect, select, table

from ninefold_server.model.errors import InputError, StateError
from ninefold_server.storage import folder
from ninefold_server.storage.backend import Location, backend_for
from ninefold_server.storage.copying import copy_rows
from ninefold_server.storage.database import failing_as
from ninefold_server.storage.postgres_url import PostgresUrl
from ninefold_server.storage.revisions import migrate, revision_of
from ninefold_server.storage.sqlite import Sqlite


class Contents(NamedTuple):
    accounts: int
    games: int
    sources: list[str]
    """Their paths within a data folder."""

    def __str__(self) -> str:
        counts = {"account": self.accounts, "game": self.games, "source": len(self.sources)}
        return ", ".join(f"{n:,} {word}{'s' * (n != 1)}" for word, n in counts.items())


def back_up(data: Path, url: PostgresUrl | None, file: Path) -> tuple[Contents, list[str]]:
    """Only reads the arena, which may be running. Also returns the sources that are missing."""
    location = folder.locate_database(data, url)
    if not (data / (folder.POSTGRES_NOTE if url else folder.DATABASE_FILE)).exists():
        raise InputError(f"there is no arena in {data}; name its folder with --data")
    if file.exists():
        raise InputError(f"{file} exists already; choose another name")
    try:
        with tempfile.TemporaryDirectory(prefix=".ninefold-backup-", dir=file.parent) as scratch:
            snapshot, draft = Path(scratch, folder.DATABASE_FILE), Path(scratch, "backup.zip")
            with failing_as(f"cannot back up the database {location}"):
                contents = _take_snapshot(location, snapshot)
            # A source is on disk before its row, and never changes, so all of these are there.
            missing = [name for name in contents.sources if not (data / name).exists()]
            _pack(draft, snapshot, data, [folder.TOKEN_FILE, *contents.sources])
            folder.put_in_place(draft, file)
    except OSError as error:
        raise StateError(f"cannot back up {data} to {file}: {error.strerror}") from None
    return contents, missing


def contents_of(connection: Connection) -> Contents:
    """It works on every revision."""
    accounts, games = (
        connection.execute(select(func.count()).select_from(table(name))).scalar_one()
        for name in ("accounts", "games")
    )
    digests: list[str] = []
    if inspect(connection).has_table("submissions"):
        digests += connection.scalars(select(table("submissions", column("digest"))).distinct())
    return Contents(accounts, games, [f"{folder.SOURCES}/{each}.zip" for each in sorted(digests)])


def _take_snapshot(location: Location, snapshot: Path) -> Contents:
    with closing(backend_for(location)) as backend, backend.reader.begin() as source:
        revision = revision_of(source, location)
        if revision is None:
            raise InputError(f"the database {location} holds no arena")
        contents = contents_of(source)
        if isinstance(live := source.connection.driver_connection, sqlite3.Connection):
            with closing(sqlite3.connect(snapshot)) as copy:
                live.backup(copy)
        else:
            with closing(Sqlite(snapshot)) as sqlite, sqlite.reader.begin() as target:
                migrate(target, snapshot, revision)
                copy_rows(source, target)
    return contents


def _pack(draft: Path, snapshot: Path, data: Path, names: list[str]) -> None:
    with (
        open(draft, "xb", opener=folder.private) as file,
        zipfile.ZipFile(file, "w", strict_timestamps=False) as archive,
    ):
        archive.write(snapshot, snapshot.name, zipfile.ZIP_DEFLATED, compresslevel=1)
        for name in names:
            if (data / name).exists():
                archive.write(data / name, name)
