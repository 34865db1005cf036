"""Serves the site from the arena's own event loop."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, closing, contextmanager

import uvicorn

from ninefold_server.arena.arena import Arena
from ninefold_server.arena.settings import Settings, TlsSettings
from ninefold_server.model.address import Address, parse_address
from ninefold_server.model.errors import InputError, StateError
from ninefold_server.web.application import application
from ninefold_server.web.connections import Connection
from ninefold_server.web.front import Front

DEFAULT_ADDRESS = Address("127.0.0.1", 9980)
CONNECTIONS_BESIDES_SPECTATORS = 2000
_GRACE_S = 1


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """The arena decides when to stop."""
        yield


def check_web_address(settings: Settings, *, insecure: bool) -> None:
    address = _wanted(settings)
    if settings.web.enabled and not (address.is_loopback or settings.tls or insecure):
        raise InputError(
            f"the site's address {address} is beyond loopback, and without TLS every token would "
            "cross the network readable; set [tls] certificate and key in the settings, "
            "or give --insecure"
        )


@asynccontextmanager
async def serving_web(
    arena: Arena, settings: Settings, grpc_address: Address
) -> AsyncIterator[str]:
    """Yields the site's address, which is empty if it is off."""
    if not settings.web.enabled:
        yield ""
        return
    # They would log whatever a stranger sends.
    for name in "uvicorn.error", "python_multipart":
        logging.getLogger(name).setLevel(logging.ERROR)
    tls = _tls(settings)
    with _bind(settings) as listener:
        address = _wanted(settings)._replace(port=listener.getsockname()[1])
        with closing(Front(arena, settings, address, grpc_address)) as front:
            server = _Server(_config(front, tls))
            serving = asyncio.create_task(server.serve([listener]))
            try:
                url = f"{'https' if tls else 'http'}://{address}"
                yield f"{settings.web.url}, by a proxy to {url}" if settings.web.url else url
            finally:
                server.should_exit = True
                for connection in list(server.server_state.connections):
                    if connection.transport.get_write_buffer_size():
                        connection.transport.abort()
                await serving


def _wanted(settings: Settings) -> Address:
    return parse_address(settings.web.listen) if settings.web.listen else DEFAULT_ADDRESS


def _tls(settings: Settings) -> TlsSettings | None:
    """A proxy on this machine needs none."""
    return None if settings.web.url and _wanted(settings).is_loopback else settings.tls


def _bind(settings: Settings) -> socket.socket:
    address = _wanted(settings)
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        if settings.web.listen is None:
            return socket.create_server(address._replace(port=0))
        cause = str(getattr(error, "strerror", error)).partition(" (while")[0]
        raise StateError(
            f"cannot serve the site on {address}: {cause}; choose another address with --web"
        ) from None


def _config(front: Front, tls: TlsSettings | None) -> uvicorn.Config:
    settings = front.settings
    return uvicorn.Config(
        application(front),
        http=Connection,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=settings.web.url is not None,
        forwarded_allow_ips=list(settings.web.proxies),
        # Each spectator is a connection and a task, and uvicorn bounds both by this.
        limit_concurrency=settings.limits.spectators + CONNECTIONS_BESIDES_SPECTATORS,
        timeout_graceful_shutdown=_GRACE_S,
        ssl_certfile=tls.certificate if tls else None,
        ssl_keyfile=tls.key if tls else None,
    )
