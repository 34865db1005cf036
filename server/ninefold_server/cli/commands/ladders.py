from typing import TYPE_CHECKING

from ninefold_server.cli.listing import print_rows
from ninefold_server.cli.options import WITH_SERVER, Json
from ninefold_server.cli.remote import with_client

if TYPE_CHECKING:
    from ninefold import Client

PANEL = WITH_SERVER


@with_client
def command(client: "Client", as_json: Json = False) -> None:
    """List the ladders, each with the clock that is enforced on it.

    Example: ninefold ladders --server 127.0.0.1:9981
    """
    from dataclasses import asdict

    from ninefold_server.wire.messages import KINDS_FROM_WIRE, clock_from_wire

    rows = [
        {
            "name": ladder.name,
            "rules": ladder.rules,
            "clock": (asdict if as_json else str)(clock_from_wire(ladder.clock)),
            "network_credit_ms": ladder.network_credit_ms,
            "admits": [KINDS_FROM_WIRE[kind] for kind in ladder.admits],
            "running_games": ladder.running_games,
        }
        for ladder in client.list_ladders()
    ]
    print_rows(rows, as_json, "No ladders.")
