"""A position in the terminal. Colour only repeats what the characters say."""

from rich.text import Text

from ninefold.rules import LinePosition, Move, Position, Seat, UltimatePosition

_COLOURS = {Seat.FIRST: "red", Seat.SECOND: "cyan"}
_DIM = "dim"


def render_board(position: Position) -> Text:
    """Rows down the side, columns along the top, and the last move in brackets."""
    if isinstance(position, UltimatePosition):
        lines = _ultimate_lines(position)
    else:
        assert isinstance(position, LinePosition)
        lines = _line_lines(position)
    return Text("\n", no_wrap=True, overflow="crop").join(lines)


def _ultimate_lines(position: UltimatePosition) -> list[Text]:
    """Legal cells are stars, which shows the forced board. A result is in its board's top edge."""
    legal = set(position.legal_moves())
    thirds = [range(first, first + 3) for first in (0, 3, 6)]
    header = " ".join("".join(f" {column} " for column in third) for third in thirds)
    lines = [Text(f"   {header} ", _DIM)]
    for band, rows in enumerate(thirds):
        edge = Text("  ")
        for board in range(3 * band, 3 * band + 3):
            edge.append("+", _DIM).append(_top_edge(position, board))
        lines.append(edge.append("+", _DIM))
        for row in rows:
            line = Text().append(f"{row} |", _DIM)
            for columns in thirds:
                for cell in ((row, column) for column in columns):
                    empty = ("*", "bold green") if cell in legal else (".", _DIM)
                    _append_cell(line, position, cell, empty)
                line.append("|", _DIM)
            lines.append(line)
    return [*lines, Text("  " + "+---------" * 3 + "+", _DIM)]


def _top_edge(position: UltimatePosition, board: int) -> Text:
    result = position.board_result(board)
    if result is None:
        return Text("-" * 9, _DIM)
    if result.winner is None:
        return Text("- drawn -", _DIM)
    return Text(f"= {result.winner.mark} won =", f"bold reverse {_COLOURS[result.winner]}")


def _line_lines(position: LinePosition) -> list[Text]:
    rows, columns = position.view()
    side = max(len(str(row)) for row in rows)
    # Long numbers would run together, so only some columns get theirs.
    every = max(len(str(column)) for column in columns) // 3 + 1
    header = " " * (side + 1)
    for place, column in enumerate(columns):
        if column % every == 0 and (every == 1 or len(str(column)) <= 3 * (len(columns) - place)):
            header = header.ljust(side + 1 + 3 * place) + f"{column:>2}"
    lines = [Text(header, _DIM)]
    for row in rows:
        line = Text().append(f"{row:>{side}} ", _DIM)
        for column in columns:
            _append_cell(line, position, (row, column), (".", _DIM))
        lines.append(line)
    if unseen := sum(row not in rows or column not in columns for row, column in position.stones):
        lines.append(Text(f"and {unseen} more out of view", _DIM))
    return lines


def _append_cell(line: Text, position: Position, cell: Move, empty: tuple[str, str]) -> None:
    holder = position.at(cell)
    if holder is None:
        line.append(f" {empty[0]} ", empty[1])
    elif cell == position.last_move:
        line.append(f"[{holder.mark}]", f"bold reverse {_COLOURS[holder]}")
    else:
        line.append(f" {holder.mark} ", f"bold {_COLOURS[holder]}")
