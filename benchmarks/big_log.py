"""Makes the data folder of an arena that has played many games: `big_log.py DIR GAMES`.

The games are random legal ones on the ladder `uttt`, with the times of bots that use their 100 ms.
The server's own code stores a pool of them, and SQL copies those with other ids, times and seats.
Fifty bots, `bot-0` to `bot-49`, bring out ten versions each.
"""

import asyncio
import random
import shutil
import sqlite3
import sys
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from processes import work_folder

from ninefold.rules import Result, get_rules
from ninefold_server.app import running_arena
from ninefold_server.arena.accounts.registry import Registry
from ninefold_server.arena.settings import Settings
from ninefold_server.model.clock import parse_clock
from ninefold_server.model.game import GameRecord, GameSetup, Kind, Purpose, Reason, Version
from ninefold_server.model.ownership import Bot
from ninefold_server.storage.database import Database
from ninefold_server.storage.folder import DATABASE_FILE
from ninefold_server.storage.games import add_games

LADDER = "uttt"
BOTS = 50
VERSIONS = 10
_RULES, _CLOCK = get_rules(LADDER), parse_clock("codingame")
_PLAYOUTS = 3000
_FIRST_END_MS = 1_750_000_000_000
_OWN_COLUMNS = (
    *("id", "pair", "fingerprint", "started_at", "ended_at"),
    *("first_version_id", "first_bot_id", "second_version_id", "second_bot_id"),
)


def kept(games: int) -> Path:
    return made_once(f"log-of-{games}", lambda data: fill(data, games))


def made_once(name: str, make: Callable[[Path], object]) -> Path:
    path = work_folder() / name
    if not path.exists():
        print(f"making {path}", file=sys.stderr)
        unfinished = path.with_name(f"{name}.part")
        shutil.rmtree(unfinished, ignore_errors=True)
        make(unfinished)
        unfinished.rename(path)
    return path


def fill(data: Path, games: int) -> None:
    registry = asyncio.run(_store_pool(data))
    with loading(data) as database:
        database.executescript(
            "CREATE TEMP TABLE pool AS SELECT * FROM games ORDER BY serial; DELETE FROM games;"
            f"CREATE TEMP TABLE copies (original, {', '.join(_OWN_COLUMNS)})"
        )
        copies = _copies(database, registry, games)
        database.executemany(f"INSERT INTO copies VALUES (?{', ?' * len(_OWN_COLUMNS)})", copies)
        columns = [name for name in columns_of(database, "games") if name != "serial"]
        values = [f"{'copies' if name in _OWN_COLUMNS else 'pool'}.{name}" for name in columns]
        database.execute(
            f"INSERT INTO games ({', '.join(columns)}) SELECT {', '.join(values)} "
            "FROM copies CROSS JOIN pool ON pool.rowid = original"
        )


@contextmanager
def loading(data: Path) -> Iterator[sqlite3.Connection]:
    """A database that takes many games quickly: it has no journal, and its indexes come last."""
    with closing(sqlite3.connect(data / DATABASE_FILE)) as database:
        database.executescript(
            "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -200000"
        )
        query = "SELECT name, sql FROM sqlite_master WHERE name LIKE 'ix_games_%'"
        indexes = dict(database.execute(query))
        database.executescript("".join(f"DROP INDEX {name};" for name in indexes))
        yield database
        database.executescript(";".join([*indexes.values(), "PRAGMA journal_mode = WAL"]))


def columns_of(database: sqlite3.Connection, table: str) -> list[str]:
    return [name for _, name, *_ in database.execute(f"PRAGMA main.table_info({table})")]


def results(games: int) -> Iterator[tuple[Version, Version, Result]]:
    """Who had each seat of each game, and who won."""
    chance = random.Random(1)
    strengths = [chance.gauss(0, 200) for _ in range(BOTS)]
    phases = [chance.random() for _ in range(BOTS)]
    versions = [
        [_version(bot, min(n, VERSIONS - 1)) for n in range(VERSIONS + 1)] for bot in range(BOTS)
    ]
    for number in range(games):
        one = int(chance.random() * BOTS)
        other = (one + 1 + int(chance.random() * (BOTS - 1))) % BOTS
        first_wins = chance.random() < 1 / (1 + 10 ** ((strengths[other] - strengths[one]) / 400))
        decided = Result.FIRST if first_wins else Result.SECOND
        age = number / games * VERSIONS
        yield (
            versions[one][int(age + phases[one])],
            versions[other][int(age + phases[other])],
            Result.DRAW if chance.random() < 0.15 else decided,
        )


def _version(bot: int, number: int) -> Version:
    return Version(f"bot-{bot}", f"v{number + 1}", Kind.REMOTE)


async def _store_pool(data: Path) -> Registry:
    async with running_arena(data, Settings(listen="127.0.0.1:0")):
        pass
    with closing(Database(data / DATABASE_FILE)) as database:
        registry = Registry(database)
        await registry.load()
        owner = next(iter(registry.accounts.values()))
        for bot in range(BOTS):
            await registry.save(Bot(name=f"bot-{bot}", token_hash=None, account_id=owner.id))
            for number in range(VERSIONS):
                await registry.add_version(_version(bot, number))
        chance = random.Random(2)
        pool = [_playout(chance) for _ in range(_PLAYOUTS)]
        await database.write(add_games, pool, registry.version_ids)
    return registry


def _playout(chance: random.Random) -> GameRecord:
    position, moves = _RULES.start(), []
    while position.result is None:
        moves.append(chance.choice(position.legal_moves()))
        position = position.play(moves[-1])
    times = [
        chance.randint(900, 990) if n < 2 else chance.randint(85, 99) for n in range(len(moves))
    ]
    seats = _version(0, 0), _version(1, 0)
    return GameRecord(
        setup=GameSetup(_RULES, _CLOCK, seats, Purpose.LADDER, ladder=LADDER, place="server"),
        moves=moves,
        result=position.result,
        reason=Reason.RULES,
        explanation="",
        charged_ms=times,
        credited_ms=[0] * len(moves),
        cpu_ms=times,
        comments={},
        started_at=0,
        ended_at=sum(times) / 1000,
    )


def _copies(
    database: sqlite3.Connection, registry: Registry, games: int
) -> Iterator[tuple[object, ...]]:
    """For each game: the row of the pool that it copies, and its `_OWN_COLUMNS`."""
    chance, pool = random.Random(3), {result.value: [] for result in Result}
    for row, result, length_ms in database.execute("SELECT rowid, result, ended_at FROM pool"):
        pool[result].append((row, length_ms))
    ids = {version: (each.id, each.bot_id) for version, each in registry.version_ids.items()}
    for number, (first, second, result) in enumerate(results(games)):
        row, length_ms = chance.choice(pool[result])
        seats, end = (*ids[first], *ids[second]), _FIRST_END_MS + 1001 * number
        names = f"{chance.getrandbits(64):016x}", f"{number // 2:016x}"
        # As in a real log, a game that repeats another has its fingerprint.
        yield row, *names, hash((row, *seats)), end - length_ms, end, *seats


if __name__ == "__main__":
    fill(Path(sys.argv[1]), int(sys.argv[2]))
