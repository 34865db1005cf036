"""Standings, as tables, JSON and CSV."""

import io
import sys
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from itertools import groupby

from rich import box
from rich.cells import cell_len
from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.segment import Segment
from rich.table import Column, Table
from rich.text import Text

from ninefold_server.files.csv_files import write_csv
from ninefold_server.model.game import Kind, Version
from ninefold_server.model.ratings import Standing
from ninefold_server.model.text import printable
from ninefold_server.rating import PROVISIONAL_BELOW_GAMES
from ninefold_server.rating.places import by_place, too_close_to_next_place

RATING_COLUMNS = (
    *("rank", "bot", "version", "elo", "low", "high", "games", "wins", "draws", "losses"),
    *("provisional", "kind", "pool", "too_close_to_next"),
)
PLACE_COLUMNS = ("playing", "place")
COLUMNS = (*RATING_COLUMNS, *PLACE_COLUMNS)
FIGURES = ("Elo ", "95%", "Games", "Won", "Drawn", "Lost")

_GAP = "  "


class View(Enum):
    """Whether a table of standings shows ranks, places or both."""

    RANKS = auto()
    """Every version, by rank."""
    PLACES = auto()
    """Each bot's playing version, by place."""
    BOTH = auto()
    """Every version, by rank, with a column for the places."""


def standings_table(
    standings: Sequence[Standing], title: str, view: View = View.RANKS
) -> RenderableType:
    parts: list[RenderableType] = [Text(printable(title), style="bold")] if title else []
    if not standings:
        return Group(*parts, Text("No rated games yet."))
    shown, close = standings, {row.version for row in standings if row.too_close_to_next}
    if view is View.PLACES:
        shown = by_place(standings)
        close = set(too_close_to_next_place(shown))
    pools = [list(rows) for _, rows in groupby(shown, key=lambda row: row.pool)]
    for rows in pools:
        if len(pools) > 1:
            parts.append(Text(f"\nPool {rows[0].pool}"))
        parts.append(_pool_table(rows, view, close))
    notes = []
    if any(row.provisional for row in shown):
        rule = "" if view is View.RANKS else ", so placed by the low end of its interval"
        notes.append(f"? provisional: under {PROVISIONAL_BELOW_GAMES} rated games{rule}")
    if close:
        notes.append("~ too close to call against the one below")
    if len(pools) > 1:
        notes.append("No games link the pools: do not compare their ratings.")
    if hidden := len(standings) - len(shown):
        notes.append(f"Versions that no longer play: {hidden:,}. --all-versions shows them.")
    return Group(*parts, *(Text(note, style="dim") for note in notes))


def figures_of(standing: Standing) -> list[str]:
    """The cells under FIGURES."""
    return [
        f"{round(standing.elo)}{'?' if standing.provisional else ' '}",
        f"±{round((standing.high - standing.low) / 2)}",
        *map(str, (standing.games, standing.wins, standing.draws, standing.losses)),
    ]


def plain_table(*columns: Column) -> Table:
    return Table(
        *columns, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True
    )


def standing_to_json(standing: Standing) -> dict[str, object]:
    """Returns the JSON of a standing that was worked out here, and not sent by a server."""
    from ninefold_server.protocol import documents
    from ninefold_server.protocol.messages import standing_to_wire

    bot, label, kind = standing.version
    # A name from a file may be invalid Unicode, which protobuf refuses.
    unnamed = standing_to_wire(replace(standing, version=Version("", "", kind)))
    return documents.standing_to_json(unnamed) | {"bot": bot, "version": label}


def print_standings_csv(standings: Iterable[Standing]) -> None:
    print_csv(COLUMNS, map(standing_to_json, standings))


def print_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        # A file must hold every name, whatever the locale can show.
        sys.stdout.reconfigure(encoding="utf-8")
    write_csv(sys.stdout, columns, rows)


def _pool_table(rows: Sequence[Standing], view: View, close: Container[Version]) -> RenderableType:
    versions = [
        f"{row.version.label} (hosted)".lstrip()
        if row.version.kind is Kind.HOSTED
        else row.version.label
        for row in rows
    ]
    table, has_labels = plain_table(), any(versions)
    table.add_column("#", justify="right", no_wrap=True)
    if view is View.BOTH:
        table.add_column("Place", justify="right", no_wrap=True)
    # Only names fold when the terminal is narrow, so that no figure is ever cut.
    for heading in ("Bot", "Version") if has_labels else ("Bot",):
        table.add_column(heading, overflow="fold")
    for heading in FIGURES:
        table.add_column(Text(heading), justify="right", no_wrap=True)
    cells = [
        [
            f"{'~' * (row.version in close)}{row.place if view is View.PLACES else row.rank}",
            *([str(row.place or "-")] if view is View.BOTH else []),
            *map(printable, [row.version.bot, version] if has_labels else [row.version.bot]),
            *figures_of(row),
        ]
        for row, version in zip(rows, versions, strict=True)
    ]
    return _LongTable(table, cells)


@dataclass(frozen=True)
class _LongTable:
    """Rich takes a second for 2,000 rows. So where no cell must fold, it lays out only the head."""

    empty: Table
    cells: Sequence[Sequence[str]]

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        columns = [column.copy() for column in self.empty.columns]
        table = plain_table(*columns)
        widths = [
            max(map(cell_len, [str(column.header), *cells]))
            for column, cells in zip(columns, zip(*self.cells, strict=True), strict=True)
        ]
        if sum(widths) + len(_GAP) * (len(widths) - 1) > options.max_width:
            for row in self.cells:
                table.add_row(*map(Text, row))
            yield table
            return
        for column, width in zip(columns, widths, strict=True):
            column.min_width = width
        yield table
        for row in self.cells:
            padded = (
                _padded(cell, width, column.justify)
                for cell, width, column in zip(row, widths, columns, strict=True)
            )
            yield Segment(_GAP.join(padded) + "\n")


def _padded(cell: str, width: int, justify: str) -> str:
    spaces = " " * (width - cell_len(cell))
    return spaces + cell if justify == "right" else cell + spaces
