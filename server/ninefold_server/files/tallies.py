"""Counts the results in a file, by the rule that a server counts its ladders with."""

import sqlite3
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from operator import add
from os import fspath
from os.path import isfile
from typing import NamedTuple

from ninefold.rules import Result
from ninefold_server.files.csv_files import plain_heading, read_rows
from ninefold_server.files.kinds import FileKind, kind_of
from ninefold_server.files.plain_results import COLUMNS, NotPlainError, plain_results
from ninefold_server.files.records import FileGame, games_in
from ninefold_server.files.text import FilePath, SentFile, read_blocks, split_lines
from ninefold_server.model.errors import InputError, UnavailableError
from ninefold_server.model.game import Version
from ninefold_server.model.ratings import Tally
from ninefold_server.rating.repeats import fingerprint_of, is_rated

MOST_VERSIONS = 50_000
MOST_PAIRINGS = 2_000_000
"""Different (first, second) in one file."""
MOST_TABLES = 1000

_NO_RESULT, _AGAINST_ITSELF = "no result in the file", "a version against itself"
_COLUMN = {Result.FIRST: 0, Result.DRAW: 1, Result.SECOND: 2}


@dataclass(frozen=True, slots=True)
class LadderTally:
    """The games of one ladder, or the games of one rule set that have no ladder."""

    ladder: str
    rules: str
    tally: Tally = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class FileTallies:
    """The results that were counted in one file, and the games that were left out."""

    ladders: list[LadderTally]
    """By name."""
    left_out: Counter[str]
    """How many games were not rated, by the cause in words."""
    look_alikes: list[list[str]]
    """Names that are rated apart, but may be spellings of one."""


class PlainCount(NamedTuple):
    """The results in a plain file, or in a part of one."""

    tally: Tally
    left_out: Counter[str]


class PgnEnd(NamedTuple):
    """The end of a PGN file, which another process counts with `count_plain`."""

    start: int
    counted: Callable[[], PlainCount]
    """Waits for the count."""


def tally_file(path: FilePath, end: PgnEnd | None = None) -> FileTallies:
    """Counts the results in game records, PGN or a CSV. Memory grows with the pairings, not the
    games.
    """
    # A pipe cannot be read again.
    if not isinstance(path, SentFile) and fspath(path) != "-" and isfile(path):
        with suppress(NotPlainError, InputError):
            return _tally_plain(path, end)
    with open_counter() as counter:
        for game in read_results(path):
            counter.add(game)
    ladders = [counter.ladders[key] for key in sorted(counter.ladders)]
    return FileTallies(ladders, counter.left_out, _look_alikes(counter.versions))


def _tally_plain(path: FilePath, end: PgnEnd | None) -> FileTallies:
    """These files name no versions, so the order in which pairs last met does not matter."""
    tally, left_out = count_plain(path, stop=end.start if end else None)
    if end:
        rest = end.counted()
        left_out += rest.left_out
        for seats, more in rest.tally.items():
            if (counts := tally.setdefault(seats, more)) is not more:
                counts[:] = map(add, counts, more)
    versions = dict.fromkeys(chain.from_iterable(tally))
    if len(tally) > MOST_PAIRINGS or len(versions) > MOST_VERSIONS:
        raise NotPlainError
    tables = [LadderTally("", "", tally)] if tally else []
    return FileTallies(tables, left_out, _look_alikes(versions))


def count_plain(path: FilePath, start: int = 0, stop: int | None = None) -> PlainCount:
    """Takes what `plain_results` takes. Raises NotPlainError or InputError."""

    @cache
    def version_of(cell: str) -> Version:
        if version_of.cache_info().currsize >= MOST_VERSIONS:
            raise NotPlainError
        # A CSV's second header, or PGN's mark for an unknown player.
        if plain_heading(name := cell.strip()) in (*COLUMNS, "?"):
            raise NotPlainError
        return FileGame(path, 0, {"first": name, "second": name}).versions[0]

    @cache
    def column_of(cell: str | None) -> int | None:
        if cell is None:
            return None
        if (result := FileGame(path, 0, {"result": cell}).result) is Result.VOID:
            raise NotPlainError
        return _COLUMN[result]

    tally: Tally = {}
    left_out = Counter[str]()
    for (first, second, result), games in plain_results(path, start, stop):
        seats = version_of(first), version_of(second)
        if (column := column_of(result)) is None:
            left_out[_NO_RESULT] += games
        elif counts := tally.get(seats):
            counts[column] += games
        elif seats[0] == seats[1]:
            left_out[_AGAINST_ITSELF] += games
        elif len(tally) < MOST_PAIRINGS:
            tally.setdefault(seats, [0, 0, 0])[column] = games
        else:
            raise NotPlainError
    return PlainCount(tally, left_out)


@contextmanager
def open_counter() -> Iterator["ResultCounter"]:
    # With no name, SQLite keeps a temporary file, and removes it however the process ends.
    with closing(sqlite3.connect("", check_same_thread=False)) as database:
        yield ResultCounter(database)


def _look_alikes(versions: Iterable[Version]) -> list[list[str]]:
    spellings = defaultdict(set)
    for version in versions:
        plain = "".join(unicodedata.normalize("NFKC", version.bot).casefold().split())
        spellings[plain.strip(".,;'\"\u200b")].add(version.bot)
    return [sorted(names) for names in spellings.values() if len(names) > 1]


def read_results(path: FilePath) -> Iterator[FileGame]:
    """The games of a file of any kind. Those of PGN and CSV have no moves."""
    blocks = read_blocks(path)
    start = next(blocks, "")
    blocks = chain([start] if start else [], blocks)
    if (kind := kind_of(path, start) or FileKind.CSV) is not FileKind.CSV:
        return games_in(path, blocks, kind)
    rows = read_rows(path, split_lines(path, blocks), COLUMNS)
    return (FileGame(path, line, fields, kind) for line, fields in rows)


class ResultCounter:
    """Counts games one by one, for one thread at a time."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.ladders: dict[tuple[str, str], LadderTally] = {}
        self.left_out = Counter[str]()
        self.versions: dict[Version, Version] = {}
        self._pairings = self._games = 0
        self._cursor = database.executescript(
            "PRAGMA journal_mode = OFF; CREATE TABLE seen (key PRIMARY KEY) WITHOUT ROWID"
        )

    def add(self, game: FileGame) -> None:
        self._games += 1
        if game.is_open_ended:
            self.left_out[_NO_RESULT] += 1
            return
        versions, result, ladder = game.versions, game.result, game.ladder
        # Guesses would part the games of one tournament by how each ended.
        rules = "" if game.has_guessed_rules else game.text("rules").strip().lower()
        if cause := self._why_not_rated(game, versions, result, ladder, rules):
            self.left_out[cause] += 1
            return
        key = ladder, "" if ladder else rules
        if key not in self.ladders:
            self.ladders[key] = LadderTally(ladder, rules)
        tally = self.ladders[key].tally
        first, second = (self.versions.setdefault(version, version) for version in versions)
        if (counts := tally.pop(versions, None)) is None:
            counts = [0, 0, 0]
            self._pairings += 1
            self._check_limits(game)
        counts[_COLUMN[result]] += 1
        tally[first, second] = counts

    def _why_not_rated(
        self,
        game: FileGame,
        versions: tuple[Version, Version],
        result: Result,
        ladder: str,
        rules: str,
    ) -> str | None:
        game_id, reason = game.id, game.reason
        if result is Result.VOID:
            return "void"
        if not is_rated(result, reason, game.purpose, ladder):
            return "a no-show, challenge, trial or person's game"
        if versions[0] == versions[1]:
            return _AGAINST_ITSELF
        if game_id and not self._is_new(game_id.encode(errors="surrogatepass")):
            return "the id of an earlier game"
        if moves := game.moves if game.has("moves") else []:
            # Two time-outs that have no ids are still two games.
            game_id = game_id or f"\n{self._games}"
            fingerprint = fingerprint_of(game_id, ladder, rules, versions, moves, result, reason)
            if not self._is_new(fingerprint):
                return "a repeat of an earlier game"
        return None

    def _is_new(self, key: bytes | int) -> bool:
        try:
            added = self._cursor.execute("INSERT OR IGNORE INTO seen VALUES (?)", (key,))
        except sqlite3.OperationalError as error:
            raise UnavailableError(
                f"cannot keep a temporary file ({error}); set TMPDIR to a folder with room"
            ) from None
        return added.rowcount == 1

    def _check_limits(self, game: FileGame) -> None:
        for count, limit, what in (
            (len(self.versions), MOST_VERSIONS, "versions"),
            (self._pairings, MOST_PAIRINGS, "different pairings"),
            (len(self.ladders), MOST_TABLES, "ladders and rule sets"),
        ):
            if count > limit:
                raise game.error(f"the file is over the limit of {limit:,} {what}; split it")
