"""Counts the results in a plain PGN or CSV file, ten times as quickly as game by game.

Equal games are counted as text, and only the different ones are parsed. At anything unusual this
gives up. The ordinary readers then start again: they decide what is right, and name the wrong line.
"""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from operator import itemgetter

from ninefold_server.files.csv_files import find_header
from ninefold_server.files.kinds import FileKind, kind_of
from ninefold_server.files.text import FilePath, read_blocks

COLUMNS = "first", "second", "result"
Cells = tuple[str, str, str | None]
"""The text in each of `COLUMNS`, which may have spaces around it. An unfinished game has
no result.
"""

_MOST_CHARACTERS = 10_000_000
"""Of different texts, between parses."""
_LONGEST_GAME = 1 << 20
_VALUE = r' "[^"]*+"\]\n'
# Atomic groups, as a possessive repeat of a group goes wrong in Debian 12's Python 3.11.2.
_OTHER_TAGS = rf"(?>(?:\[(?!(?i:white|black|result) )\w++{_VALUE}){{0,400}})"
# In each group the last alternative would be enough. The others are usual, and quicker.
_PGN_GAME = re.compile(
    rf"(?:\[Event{_VALUE}\[Site{_VALUE}\[Date{_VALUE}\[Round{_VALUE}||{_OTHER_TAGS})"
    r'\[White "([^"]*+"\]\n\[Black "[^"]*+"\]\n\[Result "[^"]*+)"\]\n'
    rf"(?:\n|{_OTHER_TAGS}\n*+)"
    # The moves, which have a [ only inside a {comment}.
    r"[0-9*][^\[{;]*+(?:(?=\[)|(?>(?:\{[^}]*+\}[^\[{;]*+)*))(?<=\n)"
    # Any other text is found as an empty game.
    r"|(?s:.+)",
    re.ASCII,
)


class NotPlainError(Exception):
    """The file needs the ordinary readers."""


def plain_results(
    path: FilePath, start: int = 0, stop: int | None = None
) -> Iterator[tuple[Cells, int]]:
    """Each kind of game and how many there are, in the order of the file. A kind may come again.

    `start` and `stop` choose a part of a PGN file, in pieces of about one block. Earlier pieces
    are decoded too, which is quick, so the parts always fit together.
    """
    blocks = read_blocks(path)
    top = next(blocks, "")
    kind = kind_of(path, top) or FileKind.CSV
    if kind is FileKind.PGN:
        pieces = _cut_at("\n\n[", chain([top.lstrip("\n")], blocks))
        return _pgn_results(islice(pieces, start, stop))
    if kind is FileKind.CSV and (start, stop) == (0, None):
        return _csv_results(path, chain([top], blocks))
    raise NotPlainError


def _pgn_results(pieces: Iterator[str]) -> Iterator[tuple[Cells, int]]:
    for counted in _counted(map(_pgn_games, pieces)):
        for tags, games in counted.items():
            if not tags or tags.count("\n") != 2:
                raise NotPlainError
            first, _, second, _, result = tags.split('"')
            yield (first, second, None if result.strip() == "*" else result), games


def _pgn_games(text: str) -> list[str]:
    if "\\" in text or ("%" in text and re.search(r"^\s*%", text, re.M)):
        raise NotPlainError
    return _PGN_GAME.findall(text + "\n") if text else []


def _csv_results(path: FilePath, blocks: Iterator[str]) -> Iterator[tuple[Cells, int]]:
    batches = (text.removesuffix("\n").split("\n") for text in _cut_at("\n", blocks) if text)
    top = iter(next(batches, ()))
    _, delimiter, header = find_header(path, top, COLUMNS)
    wanted, width = itemgetter(*map(header.index, COLUMNS)), len(header)
    for counted in _counted(chain([list(top)], batches)):
        counted.pop("", 0)
        try:
            rows = csv.reader(counted, delimiter=delimiter, skipinitialspace=True, strict=True)
            for cells, games in zip(rows, counted.values(), strict=True):
                if any(cells):
                    if len(cells) != width:
                        raise NotPlainError
                    yield wanted(cells), games
        except (csv.Error, ValueError):
            # Such as a cell with a line break.
            raise NotPlainError from None


def _cut_at(mark: str, blocks: Iterator[str]) -> Iterator[str]:
    """The text in pieces that end at the line breaks of a mark."""
    rest = ""
    for block in blocks:
        rest += block
        if (end := rest.rfind(mark)) >= 0:
            end += mark.count("\n")
            yield rest[:end]
            rest = rest[end:]
        if len(rest) > _LONGEST_GAME:
            raise NotPlainError
    yield rest


def _counted(batches: Iterable[Iterable[str]]) -> Iterator[Counter[str]]:
    counted, characters = Counter[str](), 0
    for batch in batches:
        known = len(counted)
        counted.update(batch)
        characters += sum(map(len, islice(reversed(counted), len(counted) - known)))
        if characters > _MOST_CHARACTERS:
            yield counted
            counted, characters = Counter(), 0
    yield counted
