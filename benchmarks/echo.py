"""A bare grpc.aio echo: `echo.py` serves, and `echo.py ADDRESS STREAMS SECONDS` calls it."""

import asyncio
import sys
import time
from collections.abc import AsyncIterator

import grpc

from ninefold.v1.game_pb2 import Move

_CODEC = (Move.FromString, Move.SerializeToString)


async def serve() -> None:
    async def echo(moves: AsyncIterator[Move], _context: object) -> AsyncIterator[Move]:
        async for move in moves:
            yield move

    server = grpc.aio.server()
    handlers = {"Echo": grpc.stream_stream_rpc_method_handler(echo, *_CODEC)}
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("Echo", handlers)])
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(f"127.0.0.1:{port}", flush=True)
    await server.wait_for_termination()


async def call(address: str, streams: int, seconds: float) -> None:
    """Prints a line when it is warm, and then the round trips made in `seconds`."""
    trips = 0

    async def bounce(channel: grpc.aio.Channel) -> None:
        nonlocal trips
        stream = channel.stream_stream("/Echo/Echo", *reversed(_CODEC))()
        while True:
            await stream.write(Move(row=4, column=4))
            await stream.read()
            trips += 1

    async with grpc.aio.insecure_channel(address) as channel:
        tasks = [asyncio.create_task(bounce(channel)) for _ in range(streams)]
        await asyncio.sleep(0.5)
        print("warm", flush=True)
        before, began = trips, time.monotonic()
        await asyncio.sleep(seconds)
        print(trips - before, time.monotonic() - began, flush=True)
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)


if __name__ == "__main__":
    if len(sys.argv) == 1:
        asyncio.run(serve())
    else:
        asyncio.run(call(sys.argv[1], int(sys.argv[2]), float(sys.argv[3])))
