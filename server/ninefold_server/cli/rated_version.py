"""Flags of the commands that ask about one version on a ladder."""

from typing import Annotated

import typer

BotName = Annotated[str, typer.Argument(metavar="NAME", help="The bot.", show_default=False)]
Label = Annotated[
    str,
    typer.Option(
        "--version",
        metavar="LABEL",
        help="By default, its newest with rated games.",
        show_default=False,
    ),
]
LadderOfBot = Annotated[
    str,
    typer.Option(
        "--ladder", metavar="NAME", help="By default, where it played most.", show_default=False
    ),
]
Csv = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
