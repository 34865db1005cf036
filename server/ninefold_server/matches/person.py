"""One game between a person and a local bot."""

import asyncio
import secrets

from ninefold.rules import Rules, Seat
from ninefold_server.model.bot_spec import BotSpec
from ninefold_server.model.clock import Clock
from ninefold_server.model.game import GameRecord, GameSetup, Purpose, Reason, Version
from ninefold_server.players.human import HumanPlayer
from ninefold_server.players.local import open_bot
from ninefold_server.referee.game import Game
from ninefold_server.referee.timekeeper import Timekeeper

_PERSON = Version("you")


async def play_person(
    person: HumanPlayer, seat: Seat, spec: BotSpec, rules: Rules, clock: Clock
) -> GameRecord:
    """Being cancelled during the game, as by Ctrl-C, resigns it for the person."""
    async with open_bot(spec) as bot:
        bot.check_rules(rules)
        opponent = await bot.player(rules, seed=secrets.randbits(32))
        first = seat is Seat.FIRST
        versions = (_PERSON, bot.version) if first else (bot.version, _PERSON)
        ended: asyncio.Future[GameRecord] = asyncio.get_running_loop().create_future()
        game = Game(
            GameSetup(rules, clock, versions, Purpose.PERSON),
            (person, opponent) if first else (opponent, person),
            Timekeeper(),
            ended.set_result,
        )
        game.start()
        try:
            await asyncio.shield(ended)
        except asyncio.CancelledError:
            if task := asyncio.current_task():
                task.uncancel()
            game.forfeit(seat, Reason.RESIGNATION, "resigned")
        opponent.announce(ended.result())
        return ended.result()
