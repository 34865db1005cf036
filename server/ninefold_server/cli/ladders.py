"""The commands about ratings: standings, ladders, history, versus and rate."""

from typing import TYPE_CHECKING, Annotated

import typer

from ninefold_server.cli.options import BotName, Csv, Json, Label, LadderOfBot, with_client
from ninefold_server.cli.output import err, out, print_json, print_rows
from ninefold_server.model.errors import InputError

if TYPE_CHECKING:
    from ninefold import Client


@with_client
def standings_command(
    client: "Client",
    ladder: Annotated[
        str,
        typer.Option(metavar="NAME", help="By default, the busiest.", show_default=False),
    ] = "",
    all_versions: Annotated[
        bool,
        typer.Option(
            "--all-versions", help="Also older versions and retired bots, as in JSON and CSV."
        ),
    ] = False,
    as_json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
) -> None:
    """Show each bot's place on a ladder, with its rating and 95% interval.

    Example: ninefold standings --ladder uttt
    """
    from ninefold_server.cli import ladder_display as tables
    from ninefold_server.model.errors import InputError
    from ninefold_server.protocol.documents import standing_to_json
    from ninefold_server.protocol.messages import clock_from_wire, standing_from_wire

    if as_json and as_csv:
        raise InputError("choose one of --json and --csv")
    answer = client.get_standings(ladder)
    standings = [standing_from_wire(standing) for standing in answer.standings]
    if as_json:
        print_json([standing_to_json(standing) for standing in answer.standings])
    elif as_csv:
        tables.print_standings_csv(standings)
    else:
        terms = answer.ladder
        title = f"Ladder {terms.name}: {terms.rules}, {clock_from_wire(terms.clock)}"
        view = tables.View.BOTH if all_versions else tables.View.PLACES
        out.print(tables.standings_table(standings, title, view))


@with_client
def ladders_command(client: "Client", as_json: Json = False) -> None:
    """List the ladders, each with the clock that is enforced on it.

    Example: ninefold ladders --server 127.0.0.1:9981
    """
    from ninefold_server.protocol.documents import ladder_to_json
    from ninefold_server.protocol.messages import clock_from_wire

    rows = [
        ladder_to_json(ladder) | ({} if as_json else {"clock": clock_from_wire(ladder.clock)})
        for ladder in client.list_ladders()
    ]
    print_rows(rows, as_json, "No ladders.")


@with_client
def history_command(
    client: "Client",
    bot: BotName,
    version: Label = "",
    ladder: LadderOfBot = "",
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Show how a version's rating settled as it played.

    Example: ninefold history ada --version 2
    """
    from ninefold_server.cli.version_display import HISTORY
    from ninefold_server.protocol.messages import version_from_wire

    answer = client.get_rating_history(bot, version, ladder=ladder)
    points = answer.points
    about = version_from_wire(answer.version)
    HISTORY.show(points, about, answer.ladder, as_json=as_json, as_csv=as_csv)


@with_client
def versus_command(
    client: "Client",
    bot: BotName,
    version: Label = "",
    ladder: LadderOfBot = "",
    as_json: Json = False,
    as_csv: Csv = False,
) -> None:
    """Show a version's results against each opponent.

    Example: ninefold versus ada --version 2
    """
    from ninefold_server.cli.version_display import HEAD_TO_HEAD
    from ninefold_server.protocol.messages import version_from_wire

    answer = client.get_head_to_head(bot, version, ladder=ladder)
    rows = answer.opponents
    about = version_from_wire(answer.version)
    HEAD_TO_HEAD.show(rows, about, answer.ladder, as_json=as_json, as_csv=as_csv)


def rate_command(
    file: Annotated[
        str,
        typer.Argument(
            metavar="FILE",
            help="Game records (JSON, psq or SGF), PGN, or a CSV with the columns first, second "
            "and result; - reads stdin.",
        ),
    ],
    as_json: Json = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print only CSV on stdout.")] = False,
) -> None:
    """Work out Elo standings from game records, PGN or a CSV of results.

    Example: ninefold rate games.jsonl
    """
    import gc

    # A tally is many small lists and no cycles, which the collector would go through in vain.
    gc.set_threshold(1_000_000)
    from ninefold_server.local.second_half import second_half

    if as_json and as_csv:
        raise InputError("give --json or --csv, not both")
    # The other process starts while these are imported.
    with second_half(file) as end:
        from ninefold_server.cli import ladder_display as table
        from ninefold_server.files.tallies import tally_file
        from ninefold_server.rating.places import latest_versions, with_places
        from ninefold_server.rating.standings import standings

        tallies = tally_file(file, end)
    for cause, games in tallies.left_out.items():
        err.print(f"Not rated: {games:,} {'game' if games == 1 else 'games'} ({cause}).")
    for names in tallies.look_alikes:
        err.print(f"Rated as different bots, though alike: {', '.join(map(repr, names))}.")
    if not tallies.ladders and not tallies.left_out:
        err.print("The file holds no games.")
    fitted = [
        (ladder, with_places(standings(ladder.tally), latest_versions(ladder.tally)))
        for ladder in tallies.ladders
    ]
    rows = (
        {**table.standing_to_json(row), "ladder": ladder.ladder, "rules": ladder.rules}
        for ladder, ranked in fitted
        for row in ranked
    )
    if as_json:
        print_json(list(rows))
    elif as_csv:
        table.print_csv((*table.RATING_COLUMNS, "ladder", "rules", *table.PLACE_COLUMNS), rows)
    elif not fitted:
        out.print(table.standings_table([], ""))
    else:
        for number, (ladder, ranked) in enumerate(fitted):
            if number:
                out.print()
            title = f"Ladder {ladder.ladder}" if ladder.ladder else ladder.rules
            out.print(table.standings_table(ranked, title))
