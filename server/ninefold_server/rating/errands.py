"""What the server asks of the process that fits ratings.

That process imports this module, so it names nothing else of the server. The server imports it too,
so numpy is loaded only inside the functions.
"""

from array import array
from collections.abc import Mapping

from ninefold_server.model.game import Version
from ninefold_server.model.outlook import Outlook
from ninefold_server.model.packed_tally import TallyRows
from ninefold_server.model.standing import Standing


def assess_ladder(tally: TallyRows, active: list[Version]) -> tuple[list[Standing], Outlook]:
    from ninefold_server.rating.outlook import assess

    return assess(tally, active)


def standing_after(
    games: "array[int]", versions: Mapping[int, Version], version: Version
) -> Standing:
    from ninefold_server.rating.results import counted
    from ninefold_server.rating.standings import standings_of

    return next(row for row in standings_of(counted(versions, games)) if row.version == version)
