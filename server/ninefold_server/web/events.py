"""Server-sent events. A reader who is slow holds up only their own stream."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, suppress

from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from ninefold_server.model.errors import NinefoldError

LONGEST_S = 600
"""The browser then connects again, which shows that it is still there and still allowed."""
_HEADERS = [(b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]


class EventStream(Response):
    def __init__(self, first: str, rest: AsyncGenerator[str]) -> None:
        self._first = first
        self._rest = rest
        self.raw_headers = _HEADERS.copy()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async with aclosing(self._rest):
            await send({"type": "http.response.start", "status": 200, "headers": self.raw_headers})
            tasks = [asyncio.create_task(each) for each in (self._pour(send), _hang_up(receive))]
            try:
                await asyncio.wait(tasks, timeout=LONGEST_S, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for task in tasks:
                    task.cancel()
                await asyncio.wait(tasks)
        await send({"type": "http.response.body"})

    async def _pour(self, send: Send) -> None:
        await _send_event(send, self._first)
        with suppress(NinefoldError):
            async for data in self._rest:
                await _send_event(send, data)


async def event_stream(events: AsyncGenerator[str]) -> Response:
    """Each event is one line. A refusal before the first is raised here, while it can be told."""
    return EventStream(await anext(events), events)


async def _send_event(send: Send, data: str) -> None:
    body = f"data: {data}\n\n".encode()
    await send({"type": "http.response.body", "body": body, "more_body": True})


async def _hang_up(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
