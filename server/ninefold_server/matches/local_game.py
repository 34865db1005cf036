"""One game between bots on this machine."""

import asyncio
from collections.abc import Sequence

from ninefold_server.model.game import GameRecord, GameSetup
from ninefold_server.players.local import LocalBot
from ninefold_server.referee.game import Game
from ninefold_server.referee.player import Player
from ninefold_server.referee.timekeeper import Timekeeper
from ninefold_server.sandbox.log import Log


async def play_game(
    setup: GameSetup,
    bots: Sequence[LocalBot],
    timekeeper: Timekeeper,
    seeds: Sequence[int] = (0, 0),
    logs: Sequence[Log | None] = (None, None),
) -> GameRecord:
    """`bots`, `seeds` and `logs` are by seat."""
    first = await bots[0].player(setup.rules, seed=seeds[0], log=logs[0])
    try:
        second = await bots[1].player(setup.rules, seed=seeds[1], log=logs[1])
    except BaseException:
        first.stop()
        raise
    return await referee(setup, (first, second), timekeeper)


async def referee(
    setup: GameSetup, players: tuple[Player, Player], timekeeper: Timekeeper
) -> GameRecord:
    """Plays the game, and tells its players the result. Cancelling it makes the game void."""
    ended: asyncio.Future[GameRecord] = asyncio.get_running_loop().create_future()

    def on_end(record: GameRecord) -> None:
        for player in players:
            player.announce(record)
        if not ended.done():
            ended.set_result(record)

    game = Game(setup, players, timekeeper, on_end)
    game.start()
    try:
        return await ended
    finally:
        game.void("it was stopped")
