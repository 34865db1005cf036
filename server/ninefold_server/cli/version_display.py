"""One version's rating history and results by opponent, as tables, JSON and CSV."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from rich.text import Text

from ninefold.v1.ladder_service_pb2 import HeadToHead, RatingPoint
from ninefold_server.cli.game_display import local_time, version_name
from ninefold_server.cli.ladder_display import COLUMNS, FIGURES, figures_of, plain_table, print_csv
from ninefold_server.cli.output import out, print_json
from ninefold_server.model.errors import InputError
from ninefold_server.model.game import Version
from ninefold_server.model.text import printable
from ninefold_server.protocol.documents import head_to_head_to_json, point_to_json
from ninefold_server.protocol.messages import (
    standing_from_wire,
    version_from_wire,
)

_Row = TypeVar("_Row")


@dataclass(frozen=True)
class VersionTable(Generic[_Row]):
    """A list about one version that can be printed as a table, as JSON or as CSV."""

    keys: Sequence[str]
    to_json: Callable[[_Row], dict[str, object]]
    headings: Sequence[str]
    """Of text, and then of figures."""
    to_cells: Callable[[_Row], Sequence[object]]

    def show(
        self, rows: Sequence[_Row], about: Version, ladder: str, *, as_json: bool, as_csv: bool
    ) -> None:
        if as_json and as_csv:
            raise InputError("choose one of --json and --csv")
        if as_json:
            print_json(list(map(self.to_json, rows)))
        elif as_csv:
            print_csv(self.keys, map(self.to_json, rows))
        else:
            table = plain_table()
            table.add_column(self.headings[0], overflow="fold")
            for heading in self.headings[1:]:
                table.add_column(Text(heading), justify="right", no_wrap=True)
            for row in rows:
                table.add_row(*(Text(printable(str(cell))) for cell in self.to_cells(row)))
            out.print(printable(f"{version_name(about)} on the ladder {ladder}"), style="bold")
            out.print(table)


def _point_cells(point: RatingPoint) -> Sequence[object]:
    figures = figures_of(standing_from_wire(point.standing))
    return local_time(point.time.ToMilliseconds() / 1000), point.standing.rank, *figures


def _head_to_head_cells(row: HeadToHead) -> Sequence[object]:
    games = row.wins + row.draws + row.losses
    shares = (row.wins + row.draws / 2) / games, row.expected_score
    name = version_name(version_from_wire(row.opponent))
    return name, games, row.wins, row.draws, row.losses, *(f"{each:.0%}" for each in shares)


HISTORY = VersionTable(("time", *COLUMNS), point_to_json, ("Time", "Rank", *FIGURES), _point_cells)
HEAD_TO_HEAD = VersionTable(
    ("opponent", "version", "kind", "games", "wins", "draws", "losses", "score", "expected_score"),
    head_to_head_to_json,
    ("Opponent", "Games", "Won", "Drawn", "Lost", "Score", "Expected"),
    _head_to_head_cells,
)
