"""Standings for a terminal, a script and a spreadsheet."""

import io
import sys
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from ninefold_server.model.game import Kind
from ninefold_server.model.standing import Standing
from ninefold_server.model.text import printable
from ninefold_server.rating import PROVISIONAL_BELOW_GAMES
from ninefold_server.wire.csv_writing import write_csv
from ninefold_server.wire.standings import standing_to_json

COLUMNS = (
    *("rank", "bot", "version", "elo", "low", "high", "games", "wins", "draws", "losses"),
    *("provisional", "kind", "pool", "too_close_to_next"),
)
FIGURES = ("Elo ", "95%", "Games", "Won", "Drawn", "Lost")


def standings_table(standings: Sequence[Standing], title: str) -> RenderableType:
    parts: list[RenderableType] = [Text(printable(title), style="bold")] if title else []
    if not standings:
        return Group(*parts, Text("No rated games yet."))
    pools = [list(rows) for _, rows in groupby(standings, key=lambda row: row.pool)]
    for rows in pools:
        if len(pools) > 1:
            parts.append(Text(f"\nPool {rows[0].pool}"))
        parts.append(_pool_table(rows))
    if any(row.provisional for row in standings):
        note = f"? provisional: under {PROVISIONAL_BELOW_GAMES} rated games"
        parts.append(Text(note, style="dim"))
    if any(row.too_close_to_next for row in standings):
        parts.append(Text("~ too close to call against the one below", style="dim"))
    if len(pools) > 1:
        parts.append(Text("No games link the pools: do not compare their ratings.", style="dim"))
    return Group(*parts)


def figures_of(standing: Standing) -> list[str]:
    """The cells under FIGURES."""
    return [
        f"{round(standing.elo)}{'?' if standing.provisional else ' '}",
        f"±{round((standing.high - standing.low) / 2)}",
        *map(str, (standing.games, standing.wins, standing.draws, standing.losses)),
    ]


def plain_table() -> Table:
    return Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)


def print_standings_csv(standings: Iterable[Standing]) -> None:
    print_csv(COLUMNS, map(standing_to_json, standings))


def print_csv(columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper) and not sys.stdout.isatty():
        # A file must hold every name, whatever the locale can show.
        sys.stdout.reconfigure(encoding="utf-8")
    write_csv(sys.stdout, columns, rows)


def _pool_table(rows: Sequence[Standing]) -> Table:
    versions = [
        f"{row.version.label} (hosted)".lstrip()
        if row.version.kind is Kind.HOSTED
        else row.version.label
        for row in rows
    ]
    table = plain_table()
    table.add_column("#", justify="right", no_wrap=True)
    # Only names fold when the terminal is narrow, so that no figure is ever cut.
    for heading in ("Bot", "Version") if any(versions) else ("Bot",):
        table.add_column(heading, overflow="fold")
    for heading in FIGURES:
        table.add_column(Text(heading), justify="right", no_wrap=True)
    for row, version in zip(rows, versions, strict=True):
        names = [row.version.bot, version][: len(table.columns) - 7]
        table.add_row(
            f"{'~' * row.too_close_to_next}{row.rank}",
            *(Text(printable(name)) for name in names),
            *figures_of(row),
        )
    return table
