"""The port that a bot under check connects to: a wire to the server that can be cut."""

import asyncio
import socket

LOOPBACK = "127.0.0.1"
_GREETING_BYTES = 16


class Relay:
    def __init__(self, server_port: int) -> None:
        self.greeting = b""
        """The first bytes of the latest connection, which tell what it speaks."""
        self._server_port = server_port
        self._socket = _reserve(0)
        self.port: int = self._socket.getsockname()[1]
        self._listener: asyncio.Server | None = None
        self._wires: set[asyncio.Task[None]] = set()

    async def listen(self) -> None:
        self._listener = await asyncio.start_server(self._accept, sock=self._socket)

    def cut(self) -> None:
        """Drops every connection without a word of gRPC."""
        for wire in self._wires:
            wire.cancel()

    def go_down(self) -> None:
        """Refuses connections until `listen`, keeping the port from other programs."""
        self._stop_listening()
        self._socket = _reserve(self.port)

    async def close(self) -> None:
        self._stop_listening()
        await asyncio.gather(*self._wires, return_exceptions=True)

    def _stop_listening(self) -> None:
        if self._listener:
            self._listener.close()
        self._socket.close()
        self.cut()

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        # asyncio does this only for sockets that it made itself.
        writer.get_extra_info("socket").setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        wire = asyncio.create_task(self._carry(reader, writer))
        self._wires.add(wire)
        wire.add_done_callback(self._wires.discard)
        wire.add_done_callback(lambda _: writer.transport.abort())

    async def _carry(self, from_bot: asyncio.StreamReader, to_bot: asyncio.StreamWriter) -> None:
        try:
            greeting = await from_bot.read(_GREETING_BYTES)
            self.greeting = greeting or self.greeting
            from_server, to_server = await asyncio.open_connection(LOOPBACK, self._server_port)
        except OSError:
            return
        try:
            to_server.write(greeting)
            await asyncio.gather(_copy(from_bot, to_server), _copy(from_server, to_bot))
        finally:
            to_server.transport.abort()


def _reserve(port: int) -> socket.socket:
    reserved = socket.socket()
    reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    reserved.bind((LOOPBACK, port))
    return reserved


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    try:
        while data := await reader.read(1 << 16):
            writer.write(data)
            await writer.drain()
    except OSError:
        pass
    writer.close()
