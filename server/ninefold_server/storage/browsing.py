"""Reads the game log for people who browse it, with a bound on the work for one page."""

from collections import Counter
from collections.abc import Mapping
from statistics import median
from typing import Any

from sqlalchemy import ColumnElement, Connection, select, true

from ninefold.rules import Result, Seat
from ninefold_server.model.conduct import Conduct, time_buckets
from ninefold_server.model.game import GameRecord, Reason, Version
from ninefold_server.model.queries import GameFilter
from ninefold_server.storage.games import NOT_VOIDED, by_seat, conditions_of, read_games
from ninefold_server.storage.packing import unpack_numbers
from ninefold_server.storage.schema import games

SEARCHED_AT_ONCE = 5000
"""Games in each seat, so that a filter which matches little does not read the whole log."""


def search_games(
    connection: Connection,
    wanted: GameFilter,
    competition: str,
    newest: int,
    size: int,
    versions: Mapping[int, Version],
) -> tuple[list[GameRecord], int | None]:
    """Newest first, and the serial to go on from. A page may be short, and not be the last."""
    indexed: list[ColumnElement[bool]] = [true()]
    if wanted.bot_id is not None:
        indexed = by_seat(wanted)
    elif competition:
        indexed = [games.c.competition == competition]
    elif wanted.ladder is not None:
        indexed = [games.c.ladder == wanted.ladder]
    earlier = select(games.c.serial).where(games.c.serial <= newest).order_by(games.c.serial.desc())
    beyond = earlier.offset(SEARCHED_AT_ONCE).limit(1)
    end = max(connection.scalar(beyond.where(condition)) or 0 for condition in indexed)
    serials = range(newest, end, -1)
    records, rest = read_games(connection, wanted, serials, size, versions, competition)
    return records, rest or end or None


def read_conduct(connection: Connection, wanted: GameFilter, most_games: int) -> Conduct:
    """Of the latest games of the filter's bot."""
    columns = games.c["serial", "result", "reason", "opening_length", "charged_ms"]
    latest = (
        select(*columns)
        .where(*conditions_of(wanted), games.c.result != Result.VOID.value, NOT_VOIDED)
        .order_by(games.c.serial.desc())
        .limit(most_games)
    )
    played: list[tuple[Seat, Any]] = []
    for seat, has_seat in zip(Seat, by_seat(wanted), strict=True):
        played += [(seat, row) for row in connection.execute(latest.where(has_seat)).all()]
    played = sorted(played, key=lambda each: -each[1].serial)[:most_games]
    forfeits: Counter[Reason] = Counter()
    times: list[int] = []
    for seat, row in played:
        if (reason := Reason(row.reason)).is_forfeit and row.result == Result.win_for(seat.other):
            forfeits[reason] += 1
        # A bot's first turn has time of its own, for starting up.
        second_turn = row.opening_length + (seat - row.opening_length) % 2 + 2
        times += unpack_numbers(row.charged_ms)[second_turn::2]
    times.sort()
    return Conduct(
        games=len(played),
        forfeits=dict(forfeits.most_common()),
        median_ms=round(median(times)) if times else 0,
        slowest_ms=times[-1] if times else 0,
        moves_by_time=time_buckets(times),
    )
