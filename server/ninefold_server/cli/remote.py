"""For commands that talk to a server."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ninefold_server.cli.options import Server, Tls, TlsCa, Token
from ninefold_server.model.errors import InputError, NinefoldError

if TYPE_CHECKING:
    from ninefold import Client

_BAD_INPUT = ("INVALID_ARGUMENT", "NOT_FOUND", "ALREADY_EXISTS")


@contextmanager
def open_client(
    server: Server = None, token: Token = None, tls: Tls = False, tls_ca: TlsCa = None
) -> Iterator["Client"]:
    from ninefold import ArenaError, Client

    try:
        with Client(server, token, tls=tls or None, tls_ca=tls_ca) as client:
            yield client
    except ArenaError as error:
        kind = InputError if error.code.name in _BAD_INPUT else NinefoldError
        raise kind(str(error)) from None


def with_client(command: Callable[..., None]) -> Callable[..., None]:
    """Gives a command the server flags in place of its first parameter, which gets the client."""

    @functools.wraps(command)
    def run(
        server: str | None, token: str | None, tls: bool, tls_ca: Path | None, **own: Any
    ) -> None:
        with open_client(server, token, tls, tls_ca) as client:
            command(client, **own)

    own = list(inspect.signature(command).parameters.values())[1:]
    parameters = [*own, *inspect.signature(open_client).parameters.values()]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run
