"""Bounds the site's connections, which share their descriptors and memory with the bots'."""

import asyncio
import socket

from uvicorn.protocols.http.h11_impl import H11Protocol

STUCK_S = 20.0
"""A connection is dropped once it has sent no request, or read nothing, for two looks running."""


class Connection(H11Protocol):
    _look: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        # Else a page's body waits 40 ms for the browser to acknowledge its headers.
        transport.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if self.limit_concurrency and len(self.connections) > 2 * self.limit_concurrency:
            transport.abort()
        else:
            self._check(None)

    def connection_lost(self, exc: Exception | None) -> None:
        if self._look:
            self._look.cancel()
        super().connection_lost(exc)

    def _check(self, before: object) -> None:
        unread = self.transport.get_write_buffer_size()
        is_waiting = bool(unread) or self.cycle is None or self.cycle.response_complete
        now = (self.cycle, unread) if is_waiting else None
        if now is not None and now == before:
            self.transport.abort()
        else:
            self._look = self.loop.call_later(STUCK_S, self._check, now)
