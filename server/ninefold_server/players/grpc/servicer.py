"""PlayService: turns calls into instances, and keeps one rude client from disturbing others."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

import grpc
from google.protobuf.message import DecodeError

from ninefold.v1 import play_pb2
from ninefold_server.model.errors import InputError, NinefoldError, UnavailableError
from ninefold_server.model.proxies import TrustedProxies
from ninefold_server.players.grpc.admission import Host, MessageLimits
from ninefold_server.players.grpc.stream import OUTBOX_LIMIT, Stream
from ninefold_server.protocol import calls
from ninefold_server.protocol.messages import hello_from_wire

SERVICE = play_pb2.DESCRIPTOR.services_by_name["PlayService"].full_name
HELLO_WAIT_S = 30
# Clients refuse messages over 4 MB unless told otherwise.
_BATCH_BYTES = 1 << 20
_FLUSH_WAIT_S = 1

_log = logging.getLogger(__name__)


class GrpcStream(Stream):
    """The outgoing side of one bot's gRPC stream.

    Whatever gathers while a write is under way leaves in the next.
    """

    def __init__(self, write: Callable[[bytes], Awaitable[None]]) -> None:
        super().__init__()
        self._write = write
        self._outbox: list[bytes] = []
        self._queued_bytes = 0
        self._wake: asyncio.Future[None] | None = None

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
        super().drop_unread()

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


class PlayServicer:
    """Serves the Play call, and hands each stream to its instance."""

    def __init__(self, host: Host, proxies: TrustedProxies | None = None) -> None:
        self._host = host
        self._proxies = proxies or TrustedProxies()

    def add_to(self, server: grpc.aio.Server) -> None:
        # No serialisers: responses are bytes already, and a bad request gets a status of ours.
        handlers: dict[str, grpc.RpcMethodHandler[bytes, bytes]] = {
            "Play": grpc.stream_stream_rpc_method_handler(self._play)
        }
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(SERVICE, handlers)])

    async def _play(self, _requests: object, context: calls.Context) -> None:
        try:
            token = calls.bearer_token(context)
            bot = self._host.bot_for(token, calls.peer_address(context, self._proxies))
            # A call that is never read stays open after its handler ends, and still counts.
            context.add_done_callback(self._host.stream_limits.open(bot))  # type: ignore[arg-type]
        except NinefoldError as refusal:
            calls.set_status(context, refusal)
            return
        # tonic sends nothing until it has the headers.
        await context.send_initial_metadata(())
        stream = GrpcStream(context.write)
        reader = asyncio.create_task(self._read(context, token or "", stream))
        writer = asyncio.create_task(stream.keep_writing())
        writer.add_done_callback(lambda task: _writer_done(task, stream))
        try:
            status = await asyncio.shield(stream.ended)
            reader.cancel()
            await asyncio.wait([writer], timeout=_FLUSH_WAIT_S)
            if status:
                calls.set_status(context, status)
        finally:
            reader.cancel()
            writer.cancel()

    async def _read(self, context: calls.Context, token: str, stream: Stream) -> None:
        instance = None
        try:
            request = await _first_request(context)
            instance = await self._host.admit(token, hello_from_wire(request.hello))
            instance.attach(stream, draining=request.drain)
            limits = MessageLimits()
            while instance.stream is stream:
                limits.deliver(request, instance)
                # Thousands of streams may wait here, each with its last message.
                del request
                if (data := await context.read()) is grpc.aio.EOF:
                    break
                request = _parse(data)
                if request.HasField("hello"):
                    raise InputError("hello was sent twice; it belongs in the first message only")
        except NinefoldError as refusal:
            stream.end(refusal)
        except Exception:
            _log.exception("a Play stream failed")
            stream.end(UnavailableError("the arena failed on this stream; reconnect"))
        finally:
            stream.end(None)
            if instance:
                instance.detach(stream)


async def _first_request(context: calls.Context) -> play_pb2.PlayRequest:
    try:
        async with asyncio.timeout(HELLO_WAIT_S):
            data = await context.read()
    except TimeoutError:
        raise UnavailableError(f"no hello came in {HELLO_WAIT_S} s; send it at once") from None
    request = play_pb2.PlayRequest() if data is grpc.aio.EOF else _parse(data)
    if not request.HasField("hello"):
        raise InputError("the first message of a stream must hold a hello")
    return request


def _parse(data: bytes) -> play_pb2.PlayRequest:
    try:
        return play_pb2.PlayRequest.FromString(data)
    except DecodeError:
        raise InputError(
            f"a message of {len(data)} bytes is not a ninefold.v1.PlayRequest; "
            "generate the client's code from play.proto"
        ) from None


def _writer_done(writer: asyncio.Task[None], stream: Stream) -> None:
    if not writer.cancelled() and writer.exception():
        stream.end(UnavailableError("the stream broke; reconnect"))
