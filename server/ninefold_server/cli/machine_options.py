"""Flags of the commands that run on the arena's own machine."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from ninefold_server.storage.postgres_url import PostgresUrl

DEFAULT_DATA = Path("ninefold-data")


class LogStyle(StrEnum):
    TEXT = "text"
    JSON = "json"


Database = Annotated[
    str | None,
    typer.Option(
        "--database",
        envvar="NINEFOLD_DATABASE",
        metavar="URL",
        help="postgresql://USER@HOST/NAME; by default SQLite, in the data folder.",
    ),
]
DatabaseConfig = Annotated[
    Path | None,
    typer.Option("--config", metavar="FILE", help="The arena's settings, if they name a database."),
]
LogFormat = Annotated[
    LogStyle,
    typer.Option("--log-format", envvar="NINEFOLD_LOG_FORMAT", help="Of the log on stderr."),
]


def database_url(flag: str | None, config: Path | None) -> "PostgresUrl | None":
    from ninefold_server.arena.settings import read_settings
    from ninefold_server.storage.postgres_url import parse_postgres_url

    if flag:
        return parse_postgres_url(flag)
    return read_settings(config).database if config else None
