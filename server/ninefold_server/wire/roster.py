"""A class list, as a spreadsheet saves it."""

from collections import defaultdict

from ninefold_server.model.competition import DETAILS_LIMIT, ENTRANT_LIMIT, ROSTER_LIMIT, RosterRow
from ninefold_server.model.errors import InputError
from ninefold_server.model.ownership import checked_person_name, name_key
from ninefold_server.wire.csv_rows import read_rows
from ninefold_server.wire.text_files import FilePath, file_name, line_error, read_lines

_DUPLICATES_NAMED = 20
_FRAMING_BYTES = 9
_CODE_FENCE = "```"
_TOTALS = {"total", "totals", "grand total", "sum", "count"}


def read_roster(path: FilePath) -> list[RosterRow]:
    rows: list[RosterRow] = []
    places: defaultdict[str, list[tuple[int, str]]] = defaultdict(list)
    for line, cells in read_rows(path, read_lines(path), ["name"], keep_others=True):
        if (written := cells.pop("name")) == _CODE_FENCE and not cells:
            continue
        if not written:
            raise line_error(path, line, "this row has no name; fill it in, or remove the row")
        try:
            row = RosterRow(checked_person_name(written), cells)
        except InputError as error:
            raise line_error(path, line, str(error)) from None
        if row.details_size > DETAILS_LIMIT:
            cause = f"its other columns are over the limit of {DETAILS_LIMIT:,} bytes; remove some"
            raise line_error(path, line, cause)
        if len(rows) == ENTRANT_LIMIT:
            raise line_error(path, line, f"a competition has at most {ENTRANT_LIMIT:,} entrants")
        rows.append(row)
        places[name_key(row.name)].append((line, row.name))
    if rows and (last := name_key(rows[-1].name)).rstrip(": ") in _TOTALS:
        # An account's name is taken for good, so this is not guessed at.
        cause = f"{rows[-1].name!r} looks like a row of totals; remove it, or move the entrant up"
        raise line_error(path, places[last][-1][0], cause)
    if duplicates := [found for found in places.values() if len(found) > 1]:
        named = "; ".join(
            f"{found[0][1]} (lines {', '.join(str(line) for line, _ in found)})"
            for found in duplicates[:_DUPLICATES_NAMED]
        )
        raise InputError(
            f"{file_name(path)} has names more than once: {named}. "
            "Remove the copies, or tell namesakes apart, as with an initial"
        )
    sent = (
        row.details_size + len(row.name.encode()) + _FRAMING_BYTES * (1 + len(row.details))
        for row in rows
    )
    if sum(sent) > ROSTER_LIMIT:
        raise InputError(f"{file_name(path)} is over the limit of 1 MB; add it in parts")
    if not rows:
        raise InputError(f"{file_name(path)} has no names below its header")
    return rows
