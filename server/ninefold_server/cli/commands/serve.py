from pathlib import Path
from typing import Annotated

import typer

from ninefold_server.cli.options import WITH_SERVER, AllowWeakLimits

PANEL = WITH_SERVER


def command(
    data: Annotated[
        Path, typer.Option(metavar="DIR", help="Where the arena keeps everything.")
    ] = Path("ninefold-data"),
    config: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Ladders, TLS and limits, in TOML.")
    ] = None,
    listen: Annotated[
        str | None,
        typer.Option(
            metavar="HOST:PORT", help="127.0.0.1:9981 by default; port 0 picks a free one."
        ),
    ] = None,
    insecure: Annotated[
        bool, typer.Option("--insecure", help="Allow listening beyond loopback without TLS.")
    ] = False,
    allow_weak_limits: AllowWeakLimits = False,
    new_organiser_token: Annotated[
        bool,
        typer.Option("--new-organiser-token", help="Replace DIR/organiser.token, if it was lost."),
    ] = False,
) -> None:
    """Run an arena until Ctrl-C.

    Example: ninefold serve --data arena --config arena.toml
    """
    import asyncio
    import logging

    from ninefold_server.app import serve
    from ninefold_server.arena.settings import Settings, read_settings
    from ninefold_server.model.address import Address, parse_address

    settings = read_settings(config) if config else Settings()
    if listen is not None:
        settings = settings.model_copy(update={"listen": str(parse_address(listen))})
    if allow_weak_limits:
        hosting = settings.hosting.model_copy(update={"allow_weak_limits": True})
        settings = settings.model_copy(update={"hosting": hosting})
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("ninefold_server").setLevel(logging.INFO)

    def announce(address: Address) -> None:
        print(
            f"Ninefold is listening on {address}{' with TLS' if settings.tls else ''}", flush=True
        )

    asyncio.run(
        serve(data, settings, announce, insecure=insecure, new_organiser_token=new_organiser_token)
    )
