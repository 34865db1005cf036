"""Players that are started before their games, so that no clock pays for a launch."""

import asyncio
import random
from collections import deque
from collections.abc import Sequence
from io import BytesIO
from itertools import cycle, islice

from ninefold.rules import Rules
from ninefold_server.players.local import LocalBot
from ninefold_server.referee.player import Player
from ninefold_server.sandbox.log import Log


class Spare:
    """A player on its way, and what its program says."""

    def __init__(self, bot: LocalBot, rules: Rules, keeps_log: bool) -> None:
        self.rules = rules
        self._said = BytesIO()
        self._log = Log(self._said) if keeps_log else None
        self.player: asyncio.Task[Player] = asyncio.create_task(
            bot.player(rules, seed=random.getrandbits(32), log=self._log)
        )

    def finish_log(self) -> bytes:
        if self._log:
            self._log.finish()
        return self._said.getvalue()

    def discard(self) -> None:
        """For a player that gets no game after all."""
        player = self.player
        if not player.cancel() and not player.cancelled() and not player.exception():
            player.result().stop()


class Spares:
    def __init__(self, bot: LocalBot, keeps_logs: bool) -> None:
        self._bot = bot
        self._keeps_logs = keeps_logs
        self._waiting: deque[Spare] = deque()

    async def fill(self, rules: Sequence[Rules], count: int) -> None:
        """Raises a NinefoldError if the program cannot start."""
        for each in islice(cycle(rules), count):
            self.add(each)
            # The first goes alone, so that a broken program fails once.
            await self._waiting[0].player
        for spare in self._waiting:
            await spare.player

    def add(self, rules: Rules) -> None:
        self._waiting.append(Spare(self._bot, rules, self._keeps_logs))

    def take(self, rules: Rules) -> Spare:
        """The oldest for these rules, or else a new one in place of the oldest of all."""
        for spare in self._waiting:
            if spare.rules == rules:
                self._waiting.remove(spare)
                return spare
        if self._waiting:
            self._waiting.popleft().discard()
        return Spare(self._bot, rules, self._keeps_logs)

    async def close(self) -> None:
        for spare in self._waiting:
            spare.discard()
        await asyncio.gather(*[spare.player for spare in self._waiting], return_exceptions=True)
