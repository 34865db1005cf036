"""Which schema a database has, and bringing it to a later one."""

import pkgutil

from sqlalchemy import Connection, inspect, text

from ninefold_server.model.errors import StateError
from ninefold_server.storage.migrations import versions

# From file names such as `r0001_first_schema`, so that a current schema never loads Alembic.
_REVISIONS = sorted(module.name[1:5] for module in pkgutil.iter_modules(versions.__path__))


def revision_of(connection: Connection, name: object) -> str | None:
    """None if it is empty. Raises StateError unless this release can read it."""
    tables = inspect(connection).get_table_names()
    if not tables:
        return None
    if "alembic_version" in tables:
        found = connection.scalar(text("SELECT version_num FROM alembic_version"))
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
    if revision_of(connection, name) == _REVISIONS[-1]:
        return
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", "ninefold_server.storage:migrations")
    config.attributes["connection"] = connection
    command.upgrade(config, revision)
