from typing import TYPE_CHECKING, Annotated

import typer

from ninefold_server.cli.listing import holder_status, print_rows, print_token
from ninefold_server.cli.options import WITH_SERVER, Json, Name
from ninefold_server.cli.output import err
from ninefold_server.cli.remote import with_client

if TYPE_CHECKING:
    from ninefold import Client

PANEL = WITH_SERVER

command = typer.Typer(help="Manage bots.\n\nExample: ninefold bot add ada", no_args_is_help=True)


@command.command("add")
@with_client
def add(
    client: "Client",
    name: Name,
    owner: Annotated[
        str, typer.Option(metavar="ACCOUNT", help="Who owns it, if not you.", show_default=False)
    ] = "",
    as_json: Json = False,
) -> None:
    """Add a bot and print the token that it plays with.

    Example: ninefold bot add ada --token "$(cat ninefold-data/organiser.token)"
    """
    created = client.create_bot(name, owner)
    print_token(created.bot.name, created.token, as_json)


@command.command("list")
@with_client
def list_bots(client: "Client", as_json: Json = False) -> None:
    """List the bots, with how many instances of each are connected.

    Example: ninefold bot list --json
    """
    from ninefold.v1.game_pb2 import BOT_KIND_HOUSE

    rows = [
        {
            "name": bot.name,
            "owner": bot.owner or None,
            "status": "house"
            if bot.newest_version.kind == BOT_KIND_HOUSE
            else holder_status(bot.has_token, bot.retired),
            "version": bot.newest_version.label or None,
            "instances": bot.instances,
        }
        for bot in client.list_bots()
    ]
    print_rows(rows, as_json, "No bots yet.")


@command.command("rotate")
@with_client
def rotate(client: "Client", name: Name, as_json: Json = False) -> None:
    """Print a new token. The old one stops working, and its streams end.

    Example: ninefold bot rotate ada
    """
    print_token(name, client.rotate_bot_token(name), as_json)


@command.command("revoke")
@with_client
def revoke(client: "Client", name: Name) -> None:
    """Leave a bot without a token until it is rotated. Its streams end.

    Example: ninefold bot revoke ada
    """
    client.revoke_bot_token(name)
    err.print("The token is revoked.")


@command.command("retire")
@with_client
def retire(client: "Client", name: Name) -> None:
    """End a bot for good. Its games stay.

    Example: ninefold bot retire ada
    """
    client.retire_bot(name)
    err.print("The bot is retired.")
