"""The sending side of one Play stream."""

import asyncio
from collections.abc import Awaitable, Callable

from ninefold_server.model.errors import LimitError, NinefoldError

OUTBOX_LIMIT = 16 << 20
# Clients refuse messages over 4 MB unless told otherwise.
_BATCH_BYTES = 1 << 20


class Stream:
    """Sending never waits: whatever gathers while a write is under way leaves in the next."""

    def __init__(self, write: Callable[[bytes], Awaitable[None]]) -> None:
        self._write = write
        self._loop = asyncio.get_running_loop()
        self._outbox: list[bytes] = []
        self._queued_bytes = 0
        self._wake: asyncio.Future[None] | None = None
        self.writes = 0
        """How many writes have finished."""
        self.ended: asyncio.Future[NinefoldError | None] = self._loop.create_future()
        """The status to end with; None for OK."""

    @property
    def is_writing(self) -> bool:
        return self._wake is None

    def send(self, response: bytes) -> None:
        self._outbox.append(response)
        self._queued_bytes += len(response)
        if self._wake is not None:
            self._wake_writer()
        elif self._queued_bytes > OUTBOX_LIMIT:
            self.drop_unread()

    def drop_unread(self) -> None:
        self._outbox.clear()
        self._queued_bytes = 0
        self.end(LimitError("the bot is not reading its stream; read it all the time, and resume"))

    def end(self, status: NinefoldError | None) -> None:
        """The first status stands. What was sent before still leaves, if the bot reads."""
        if not self.ended.done():
            self.ended.set_result(status)
            self._wake_writer()

    async def keep_writing(self) -> None:
        outbox = self._outbox
        while outbox or not self.ended.done():
            if not outbox:
                self._wake = self._loop.create_future()
                await self._wake
                continue
            if self._queued_bytes <= _BATCH_BYTES:
                batch = b"".join(outbox)
                outbox.clear()
            else:
                batch = self._take_part()
            self._queued_bytes -= len(batch)
            await self._write(batch)
            self.writes += 1

    def _take_part(self) -> bytes:
        part, taken = bytearray(), 0
        while len(part) < _BATCH_BYTES:
            part += self._outbox[taken]
            taken += 1
        del self._outbox[:taken]
        return bytes(part)

    def _wake_writer(self) -> None:
        wake, self._wake = self._wake, None
        if wake is not None and not wake.done():
            wake.set_result(None)
