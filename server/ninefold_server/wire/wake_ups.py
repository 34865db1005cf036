"""Keeps grpc.aio delivering messages to an event loop that is busy.

Its poller thread writes a byte to a socket for each event, and the loop reads one byte for each of
its own turns. When events outnumber turns the socket fills, at about 280 bytes, and the poller
sleeps until the loop has turned 200 times. Replies then lie unread while timers show no lag.
"""

import asyncio
import fcntl
import socket
import termios
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any


@contextmanager
def draining_wake_ups() -> Iterator[None]:
    """For the loop's first use of grpc.aio, which is the only time that the socket is on view."""
    loop = asyncio.get_running_loop()
    add_reader = loop.add_reader

    def add_draining_reader(source: Any, on_readable: Callable[..., object], *more: Any) -> None:
        if isinstance(source, socket.socket):
            on_readable = _after_draining(source, on_readable)
        add_reader(source, on_readable, *more)

    vars(loop)["add_reader"] = add_draining_reader
    try:
        yield
    finally:
        del vars(loop)["add_reader"]


def _after_draining(source: socket.socket, handle: Callable[..., object]) -> Callable[..., None]:
    unread, descriptor = array("i", [0]), source.fileno()

    def on_readable(*arguments: Any) -> None:
        fcntl.ioctl(descriptor, termios.FIONREAD, unread)
        # gRPC reads the last byte itself, and then takes every event that these stood for.
        if unread[0] > 1:
            # A loop in another thread may have been quicker.
            with suppress(BlockingIOError):
                source.recv(unread[0] - 1)
        handle(*arguments)

    return on_readable
