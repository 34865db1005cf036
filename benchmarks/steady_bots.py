"""Many bots in one process, each on a connection of its own, that think for a set time.

    steady_bots.py ADDRESS TOKENS_FILE GAMES_AT_ONCE THINKING_MS

Prints a line once all are welcomed. At the end of its input it prints, as JSON, how long it held
each turn: from reading the turn until it began to write the reply.
"""

import asyncio
import gc
import json
import random
import resource
import sys
from array import array
from collections import defaultdict
from pathlib import Path
from time import monotonic

import grpc
import uvloop

from ninefold.v1.play_pb2 import Hello, PlayRequest, Turn
from ninefold.v1.play_pb2_grpc import PlayServiceStub

_CONNECTING_AT_ONCE = 50

held: defaultdict[str, "array[float]"] = defaultdict(lambda: array("d"))
"""For each game: a ply, its milliseconds, the next ply, and so on."""


class SteadyBot:
    def __init__(self, address: str, token: str, thinking_s: float) -> None:
        channel = grpc.aio.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)])
        self._call = PlayServiceStub(channel).Play(metadata=[("authorization", f"Bearer {token}")])
        self._channel = channel
        self._thinking_s = thinking_s
        self._request = PlayRequest()
        self._answered: list[tuple[str, int, float]] = []
        self._wants_writing = asyncio.Event()

    async def join(self, games_at_once: int) -> None:
        hello = Hello(rules=["uttt"], version="1", instance_id="only", games_at_once=games_at_once)
        await self._call.write(PlayRequest(hello=hello))
        self._receive(await self._call.read())

    async def keep_reading(self) -> None:
        while True:
            self._receive(await self._call.read())

    async def keep_writing(self) -> None:
        while await self._wants_writing.wait():
            self._wants_writing.clear()
            request, self._request, now = self._request, PlayRequest(), monotonic()
            for game_id, ply, arrived in self._answered:
                held[game_id].extend((ply, (now - arrived) * 1000))
            self._answered.clear()
            await self._call.write(request)

    def _receive(self, response) -> None:
        if response.turns:
            loop = asyncio.get_running_loop()
            loop.call_later(self._thinking_s, self._answer, response.turns, monotonic())
        if response.HasField("ping"):
            self._request.pong.id = response.ping.id
            self._wants_writing.set()

    def _answer(self, turns: list[Turn], arrived: float) -> None:
        for turn in turns:
            move = random.choice(turn.legal_moves)
            self._request.replies.add(turn_id=turn.turn_id, chosen_move=move)
            self._answered.append((turn.game_id, turn.ply, arrived))
        self._wants_writing.set()


async def main(address: str, tokens: list[str], games_at_once: int, thinking_s: float) -> None:
    room = asyncio.Semaphore(_CONNECTING_AT_ONCE)

    async def start(token: str) -> None:
        async with room:
            bot = SteadyBot(address, token, thinking_s)
            await bot.join(games_at_once)
        tasks.extend(map(group.create_task, (bot.keep_reading(), bot.keep_writing())))

    tasks: list[asyncio.Task[None]] = []
    async with asyncio.TaskGroup() as group:
        await asyncio.gather(*map(start, tokens))
        print("welcomed", flush=True)
        await asyncio.to_thread(sys.stdin.read)
        for task in tasks:
            task.cancel()
    print(json.dumps({game: list(times) for game, times in held.items()}), flush=True)


if __name__ == "__main__":
    # A collection here would look like the arena's delay.
    gc.disable()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    address, tokens_file, games, thinking_ms = sys.argv[1:]
    tokens = Path(tokens_file).read_text().split()
    uvloop.run(main(address, tokens, int(games), float(thinking_ms) / 1000))
