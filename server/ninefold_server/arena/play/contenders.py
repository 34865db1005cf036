"""The versions that are present to play, and the count of forfeits that benches one."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from zlib import crc32

from ninefold.rules import Rules, Seat
from ninefold_server.arena.accounts.registry import Registry
from ninefold_server.arena.ladders.ladder import Ladder
from ninefold_server.arena.ladders.store import Ladders
from ninefold_server.model.errors import NinefoldError
from ninefold_server.model.game import GameRecord, GameSetup, Kind, Reason, Version
from ninefold_server.players.grpc.instance import GrpcPlayer, Instance
from ninefold_server.players.house import HOUSE_BOTS, HouseBot
from ninefold_server.processes.pool import ProcessPool
from ninefold_server.runners.base import HouseSeat, LiveSeat, Runner, Seated

NO_SHOWS_TO_BENCH = 3
FORFEITS_TO_BENCH = 10

HOUSE_PAIRS_PER_PROCESS = 8
LONGEST_RESERVATION_S = 600.0
"""While uploads need every core, a hosted and a remote bot may still start a pair so often."""


class ForfeitCounter:
    """Counts a bot's forfeits in a row, and says when to bench it."""

    def __init__(self) -> None:
        self.benched_because = ""
        self._no_shows = self._forfeits = 0
        self._last_forfeit_at = 0.0

    def note(self, record: GameRecord, seat: Seat) -> None:
        reason = record.reason
        has_moved = len(record.moves) >= len(record.setup.opening) + 2
        if has_moved:
            self._no_shows = 0
        if reason is Reason.RULES or (has_moved and reason is Reason.RESIGNATION):
            self._forfeits = 0
        is_own_forfeit = reason.is_forfeit and record.result.winner is not seat
        # Games that were under way together share one cause, and count as one.
        if not is_own_forfeit or record.started_at < self._last_forfeit_at:
            return
        self._last_forfeit_at = record.ended_at
        self._forfeits += 1
        self._no_shows += reason is Reason.NO_SHOW
        if self._no_shows >= NO_SHOWS_TO_BENCH:
            self.benched_because = (
                f"benched: {NO_SHOWS_TO_BENCH} times in a row the bot never answered the first "
                "turn of a game. It must read its stream, and reply to each turn with that turn_id"
            )
        elif self._forfeits >= FORFEITS_TO_BENCH:
            cause = record.explanation.partition("\n")[0].rstrip(".")
            self.benched_because = (
                f"benched: it forfeited {FORFEITS_TO_BENCH} games in a row, the last of them "
                f"{record.setup.id}. {cause}"
            )


class Slots:
    """How many games may be played at once. Contenders that share processors share these."""

    def __init__(self, count: float) -> None:
        self.count = count
        self.taken = 0
        """By those who play, and by claims that wait to."""
        self.playing = 0
        self.giving_way = 0
        """Those of the `playing` that lend their slot to a claim."""
        self._reserved: dict[str, int] = {}
        self._reserved_since = 0.0

    @property
    def has_unreserved(self) -> bool:
        """Whether a ladder pair with a remote bot would leave enough for uploads and tests."""
        needed = self.taken - self.giving_way + sum(self._reserved.values())
        is_overdue = time.monotonic() - self._reserved_since > LONGEST_RESERVATION_S
        return needed < self.count or is_overdue

    def reserve(self, use: str, count: int) -> None:
        """Notes how many cores the builds, or the tests, need now."""
        if not any(self._reserved.values()):
            self.renew_reservation()
        self._reserved[use] = count

    def renew_reservation(self) -> None:
        self._reserved_since = time.monotonic()


class Contender(ABC):
    """A version that is present and can be given games: house, remote or hosted."""

    takes_openings = True

    def __init__(self, version: Version, ladders: Sequence[Ladder], slots: Slots) -> None:
        self.version = version
        self.ladders = ladders
        self.slots = slots

    @property
    def is_ready(self) -> bool:
        """Whether it could start a game now, if it had a free slot."""
        return True

    @property
    def is_leaving(self) -> bool:
        """Whether it will never be ready again."""
        return False

    @property
    def is_resting(self) -> bool:
        """Whether it only accepts ladder games, and seeks none."""
        return False

    @property
    def is_free(self) -> bool:
        return self.slots.taken < self.slots.count and self.is_ready

    @property
    def is_stranded(self) -> bool:
        """Whether it must wait for a worker, whatever its opponent."""
        return False

    def is_free_for(self, other: "Contender") -> bool:
        own, others = self.slots_against(other), other.slots_against(self)
        if not (own.taken < own.count and others.taken < others.count and self.is_ready):
            return False
        return lends_slots(self, other) or (own.has_unreserved and others.has_unreserved)

    def slots_against(self, other: "Contender") -> Slots:
        """Returns the slots that a game against `other` takes. They depend on where it is
        played.
        """
        return self.slots

    def obstacle_to(self, other: "Contender") -> NinefoldError | None:
        """See `obstacle_between`."""
        return None

    def runner_against(self, other: "Contender") -> Runner | None:
        """None if any runner will do."""
        return None

    @abstractmethod
    def plays(self, rules: Rules) -> bool: ...

    @abstractmethod
    def seat(self, setup: GameSetup, network_credit_ms: int) -> Seated: ...

    def played(self, record: GameRecord, seat: Seat) -> None:  # noqa: B027 - optional
        """Takes in each of its results on a ladder."""


def slots_between(one: Contender, other: Contender) -> set[Slots]:
    return {one.slots_against(other), other.slots_against(one)}


def lends_slots(one: Contender, other: Contender) -> bool:
    """Whether a claim may have their ladder pair's slots, which then pauses its games.

    A remote bot's slot cannot be lent: the bot would have one game more than it asked for.
    """
    kinds = one.version.kind, other.version.kind
    return Kind.HOSTED in kinds and Kind.REMOTE not in kinds


def obstacle_between(one: Contender, other: Contender) -> NinefoldError | None:
    """Why no machine can run both: an UnavailableError if a worker may yet, else a StateError."""
    return one.obstacle_to(other) or other.obstacle_to(one)


class HouseContender(Contender):
    """A house bot as a contender."""

    def __init__(self, bot: HouseBot, ladders: Sequence[Ladder], searching: Slots) -> None:
        super().__init__(bot.version, ladders, Slots(float("inf")) if bot.instant else searching)
        self._bot = bot

    def plays(self, rules: Rules) -> bool:
        return self._bot.plays(rules)

    def slots_against(self, other: Contender) -> Slots:
        """On a worker it searches while its opponent is paused, so it needs no more."""
        runner = other.runner_against(self)
        return other.slots if runner and not runner.referees_here else self.slots

    def seat(self, setup: GameSetup, network_credit_ms: int) -> Seated:
        return HouseSeat(self._bot.name, self._seed_for(setup))

    def _seed_for(self, setup: GameSetup) -> int:
        return crc32(setup.id.encode())


class RemoteContender(Contender):
    """One connected instance of a remote bot as a contender."""

    def __init__(
        self, instance: Instance, ladders: Sequence[Ladder], on_benched: Callable[[str], None]
    ) -> None:
        super().__init__(instance.version, ladders, Slots(instance.games_at_once))
        self.instance = instance
        self.takes_openings = instance.hello.takes_openings
        self._on_benched = on_benched
        self._forfeit_counter = ForfeitCounter()

    @property
    def is_ready(self) -> bool:
        return self.instance.is_ready

    @property
    def is_leaving(self) -> bool:
        return self.instance.draining or self.instance.dismissal is not None

    def plays(self, rules: Rules) -> bool:
        return rules.id in self.instance.hello.rules

    def seat(self, setup: GameSetup, network_credit_ms: int) -> Seated:
        return LiveSeat(
            lambda _: GrpcPlayer(
                self.instance, is_remote=True, most_network_credit_ms=network_credit_ms
            )
        )

    def played(self, record: GameRecord, seat: Seat) -> None:
        self._forfeit_counter.note(record, seat)
        if self.ladders and (reason := self._forfeit_counter.benched_because):
            self._on_benched(reason)


class House:
    """The arena's house bots, with a contender for each."""

    def __init__(self, ladders: Ladders, pool: ProcessPool) -> None:
        searching = Slots(pool.count * HOUSE_PAIRS_PER_PROCESS)
        self.on_ladders = [
            HouseContender(bot, [ladder], searching)
            for ladder in ladders
            for bot in ladder.house_bots
        ]
        self.by_name = {
            bot.version.bot: HouseContender(bot, (), searching) for bot in HOUSE_BOTS.values()
        }
        """For games off the ladders."""

    async def register(self, registry: Registry) -> None:
        for contender in self.by_name.values():
            await registry.add_house_version(contender.version)
