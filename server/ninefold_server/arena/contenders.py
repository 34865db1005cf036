"""Versions that are present to play on ladders: what the matchmaker needs of each kind."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from ninefold.rules import Seat
from ninefold_server.arena.ladder import Ladder
from ninefold_server.model.errors import StateError
from ninefold_server.model.game import GameRecord, GameSetup, Reason, Version
from ninefold_server.players.grpc.instance import Instance
from ninefold_server.players.grpc.player import GrpcPlayer
from ninefold_server.players.house import HouseBot, HousePlayer
from ninefold_server.referee.player import Player
from ninefold_server.sandbox.workers import Workers

NO_SHOWS_TO_BENCH = 3
HOUSE_PAIRS_A_WORKER = 8


class Slots:
    """How many pairs may be played at once."""

    def __init__(self, count: float) -> None:
        self.count = count
        self.taken = 0


class Contender(ABC):
    takes_openings = True

    def __init__(self, version: Version, ladders: Sequence[Ladder], slots: Slots) -> None:
        self.version = version
        self.ladders = ladders
        self.slots = slots

    @property
    def is_ready(self) -> bool:
        """Whether it could start a game now, slots aside."""
        return True

    @property
    def is_leaving(self) -> bool:
        """Whether it will never be ready again."""
        return False

    @property
    def is_free(self) -> bool:
        return self.slots.taken < self.slots.count and self.is_ready

    @abstractmethod
    def player(self, ladder: Ladder, setup: GameSetup) -> Player: ...

    def played(self, record: GameRecord, seat: Seat) -> None:  # noqa: B027 - optional
        """Hears each of its results."""


class HouseContender(Contender):
    def __init__(self, bot: HouseBot, ladder: Ladder, workers: Workers, searching: Slots) -> None:
        """All that search share one set of slots, as they share the workers."""
        super().__init__(bot.version, [ladder], Slots(float("inf")) if bot.instant else searching)
        self._bot = bot
        self._workers = workers

    def player(self, ladder: Ladder, setup: GameSetup) -> Player:
        return HousePlayer(self._bot, self._workers, int(setup.id, 16))


class RemoteContender(Contender):
    def __init__(self, instance: Instance, ladders: Sequence[Ladder]) -> None:
        super().__init__(instance.version, ladders, Slots(instance.games_at_once))
        self.instance = instance
        self.takes_openings = instance.hello.takes_openings
        self._no_shows = 0
        self._last_no_show = 0.0

    @property
    def is_ready(self) -> bool:
        return self.instance.is_ready and self._no_shows < NO_SHOWS_TO_BENCH

    @property
    def is_leaving(self) -> bool:
        return self.instance.draining or self.instance.dismissal is not None

    def player(self, ladder: Ladder, setup: GameSetup) -> Player:
        credit_ms = ladder.network_credit_ms
        return GrpcPlayer(self.instance, is_remote=True, most_network_credit_ms=credit_ms)

    def played(self, record: GameRecord, seat: Seat) -> None:
        if record.reason is Reason.NO_SHOW:
            # Games that were under way together share one cause, and count as one.
            if record.result.winner is not seat and record.started_at > self._last_no_show:
                self._no_shows += 1
                self._last_no_show = record.ended_at
        elif len(record.moves) >= len(record.setup.opening) + 2:
            self._no_shows = 0
        if self._no_shows >= NO_SHOWS_TO_BENCH and not self.instance.games:
            self.instance.dismiss(
                StateError(
                    f"benched: {NO_SHOWS_TO_BENCH} times in a row the bot never answered the first "
                    "turn of a game. Make it read its stream and reply to each turn with that "
                    "turn_id, then start it again"
                )
            )
