"""Flags that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

WITHOUT_SERVER = "Without a server"
WITH_SERVER = "With a server"
ON_A_CLUSTER = "On a cluster"

Json = Annotated[bool, typer.Option("--json", help="Print only JSON on stdout.")]
Server = Annotated[
    str | None,
    typer.Option(
        "--server",
        envvar="NINEFOLD_SERVER",
        metavar="HOST:PORT",
        help="The arena; 127.0.0.1:9981 by default.",
    ),
]
Token = Annotated[
    str | None,
    typer.Option("--token", envvar="NINEFOLD_TOKEN", metavar="TOKEN", help="Who you are."),
]
Tls = Annotated[
    bool,
    typer.Option("--tls", envvar="NINEFOLD_TLS", help="Use TLS, trusting the usual authorities."),
]
TlsCa = Annotated[
    Path | None,
    typer.Option(
        "--tls-ca",
        envvar="NINEFOLD_TLS_CA",
        metavar="FILE",
        help="Use TLS, trusting this PEM certificate.",
    ),
]
LadderFilter = Annotated[
    str, typer.Option("--ladder", metavar="NAME", help="Only this ladder.", show_default=False)
]
BotFilter = Annotated[
    str, typer.Option("--bot", metavar="NAME", help="Only this bot's games.", show_default=False)
]
Name = Annotated[str, typer.Argument(metavar="NAME", show_default=False)]
Scheduler = Annotated[
    str | None,
    typer.Option(
        "--scheduler",
        envvar="NINEFOLD_SCHEDULER",
        metavar="HOST:PORT",
        help="The Dask scheduler of a cluster of workers.",
    ),
]
Certificates = Annotated[
    Path | None,
    typer.Option(
        "--certificates",
        envvar="NINEFOLD_CERTIFICATES",
        metavar="DIR",
        help="The folder that `ninefold cluster certificates` made.",
    ),
]
AllowWeakLimits = Annotated[
    bool,
    typer.Option("--allow-weak-limits", help="Use the sandbox even where there are no cgroups."),
]
