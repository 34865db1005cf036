"""A game that stands still between two moves while other work needs its core."""

import asyncio
import math
from collections.abc import Callable
from typing import Protocol

from ninefold.rules import Result
from ninefold_server.model.game import GameRecord, GameSetup, Reason
from ninefold_server.referee.game import Game
from ninefold_server.referee.player import Player, void_for_bug
from ninefold_server.referee.timekeeper import Timekeeper


class SharedCore(Protocol):
    """The core on which a game's bots think."""

    @property
    def is_due(self) -> bool: ...

    async def give_way(self) -> None: ...


class PausingGame(Game):
    """Pauses only while no turn is open, so no clock runs and no thought is cut short.

    It then goes on to its end. To void it instead would favour a bot that was losing, whose owner
    could even bring that about with an upload.

    It never holds back a remote bot's turn. That bot could see the move as a spectator, and think
    with no clock. Before its opponent's turn it learns nothing that it would not know anyway.
    """

    def __init__(
        self,
        core: SharedCore,
        setup: GameSetup,
        players: tuple[Player, Player],
        timekeeper: Timekeeper,
        on_end: Callable[[GameRecord], None],
    ) -> None:
        super().__init__(setup, players, timekeeper, on_end)
        self._core = core
        self._pause: asyncio.Task[None] | None = None

    def _ask(self, now: float, lag: float) -> None:
        if self._core.is_due and not self.players[self.position.seat].is_remote:
            # The last turn's timer may still fire.
            self._late_past_ms = math.inf
            self._pause = asyncio.create_task(self._ask_later())
        else:
            super()._ask(now, lag)

    async def _ask_later(self) -> None:
        try:
            # Another game may have given way meanwhile.
            if self._core.is_due:
                await self._core.give_way()
            self._pause = None
            super()._ask(*self._timekeeper.read())
        except Exception as error:
            void_for_bug(self, error)

    def _end(self, result: Result, reason: Reason, explanation: str) -> None:
        if self._pause:
            self._pause.cancel()
        super()._end(result, reason, explanation)
