"""Reads a ladder's rated games in the order that they were stored."""

from array import array
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, and_, case, func, select

from ninefold_server.model.standing import TALLY_COLUMNS
from ninefold_server.storage.games import NOT_VOIDED
from ninefold_server.storage.schema import games

_ROWS_AT_ONCE = 500
_IS_RATED = and_(games.c.fingerprint.is_not(None), NOT_VOIDED)


class Milestone(NamedTuple):
    own_games: int
    ladder_games: int
    ended_at: float


class Past(NamedTuple):
    games: "array[int]"
    """Three numbers a game: the ids of its versions by seat, and its column of a tally."""
    milestones: list[Milestone]


def read_past(connection: Connection, ladder: str, version_id: int, at: Collection[int]) -> Past:
    """The ladder's games until the version had played each of these numbers of rated games."""
    first, second = games.c.first_version_id, games.c.second_version_id
    column = case({result.value: n for result, n in TALLY_COLUMNS.items()}, value=games.c.result)
    serial = func.min(games.c.serial)
    query = (
        select(serial, first, second, column)
        .where(games.c.ladder == ladder, first != second, _IS_RATED)
        .group_by(first, second, games.c.result, games.c.fingerprint)
        .order_by(serial)
    )
    past, own_games = Past(array("i"), []), 0
    with connection.execute(query.execution_options(yield_per=_ROWS_AT_ONCE)) as rows:
        for game_serial, *game in rows:
            past.games.extend(game)
            if version_id in game[:2] and (own_games := own_games + 1) in at:
                end = select(games.c.ended_at).where(games.c.serial == game_serial)
                ended_at = connection.execute(end).scalar_one() / 1000
                past.milestones.append(Milestone(own_games, len(past.games) // 3, ended_at))
                if len(past.milestones) == len(at):
                    break
    return past


def read_last_end(connection: Connection, ladder: str) -> float:
    """When the ladder's latest rated game ended; 0 if it has none."""
    query = select(games.c.ended_at).where(games.c.ladder == ladder, _IS_RATED)
    return (connection.scalar(query.order_by(games.c.serial.desc()).limit(1)) or 0) / 1000
