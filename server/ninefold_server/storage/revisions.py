"""Which schema a database has, and bringing it to a later one."""

import pkgutil

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from ninefold_server.model.errors import StateError
from ninefold_server.storage.migrations import versions
from ninefold_server.storage.schema import metadata, writer

# From file names such as `r0001_first_schema`, so that a current schema never loads Alembic.
_REVISIONS = sorted(module.name[1:5] for module in pkgutil.iter_modules(versions.__path__))
_REVISION_TABLE = Table(
    "alembic_version", MetaData(), Column("version_num", String(32), primary_key=True)
)


def revision_of(connection: Connection, name: object) -> str | None:
    """None if it is empty. Raises StateError unless this release can read it."""
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    if _REVISION_TABLE.name in tables:
        found = connection.scalar(select(_REVISION_TABLE))
        if found in _REVISIONS:
            return str(found)
        # Other programs use Alembic too.
        if found and "games" in tables:
            raise StateError(
                f"{name} was written by a newer Ninefold (schema {found}), and was left as "
                "it is; upgrade Ninefold to open it"
            )
    raise StateError(f"{name} is not a Ninefold database; it was left as it is")


def migrate(connection: Connection, name: object, revision: str = "head") -> None:
    """Inside the caller's transaction, so that it happens whole or not at all."""
    found = revision_of(connection, name)
    if found == _REVISIONS[-1]:
        return
    if found is None and revision == "head":
        _create(connection)
        return
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", "ninefold_server.storage:migrations")
    config.attributes["connection"] = connection
    command.upgrade(config, revision)


def _create(connection: Connection) -> None:
    """What all the migrations would make. Alembic would stay in the server's memory."""
    metadata.create_all(connection, checkfirst=False)
    connection.execute(insert(writer), {"server": "", "writes": 0, "checks": 0})
    _REVISION_TABLE.create(connection)
    connection.execute(insert(_REVISION_TABLE), {"version_num": _REVISIONS[-1]})
