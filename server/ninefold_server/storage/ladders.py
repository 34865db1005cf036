"""Remembers each ladder's rule set and clock, which its ratings depend on."""

from dataclasses import asdict
from typing import NamedTuple

from sqlalchemy import Connection, delete, exists, insert, select

from ninefold_server.model.clock import Clock
from ninefold_server.storage.schema import CLOCK_COLUMNS, games, ladders


class LadderTerms(NamedTuple):
    rules: str
    clock: Clock


def read_played_ladders(connection: Connection) -> dict[str, LadderTerms]:
    """The ladders that have games."""
    query = select(ladders).where(exists().where(games.c.ladder == ladders.c.name))
    return {
        row["name"]: LadderTerms(row["rules"], Clock(*(row[name] for name in CLOCK_COLUMNS)))
        for row in connection.execute(query.order_by(ladders.c.name)).mappings()
    }


def save_ladders(connection: Connection, terms: dict[str, LadderTerms]) -> None:
    connection.execute(delete(ladders).where(ladders.c.name.in_(terms)))
    rows = [{"name": name, "rules": t.rules, **asdict(t.clock)} for name, t in terms.items()]
    connection.execute(insert(ladders), rows)
