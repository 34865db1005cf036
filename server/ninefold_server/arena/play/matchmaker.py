"""Hands out slots: first to those who claim them, then to ladder pairs."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from ninefold.rules import Result, Seat
from ninefold_server.arena.play.contenders import Contender, Slots, lends_slots, slots_between
from ninefold_server.arena.play.opponents import LadderPairing, Opponents
from ninefold_server.arena.play.pairs import play_pair
from ninefold_server.arena.play.running_games import Outcome, RunningGames
from ninefold_server.model.game import Purpose, Reason, Version
from ninefold_server.rating import PROVISIONAL_BELOW_GAMES

PATIENCE_S = 20.0
"""How long a contender waits for a busy opponent. Taking whoever is free would leave bots
with one game at a time playing only the house."""
HEAD_START_S = 120.0
"""A provisional version queues as if it had waited this much longer: first, but not for ever."""
BROKEN_REST_S = 1.0
"""After a game that a bot did not play out, so that a broken one cannot flood the log."""
_RETRY_S = 1.0
# Starting a thousand games in one go would itself be a stall.
_STARTS_A_ROUND = 32

_log = logging.getLogger(__name__)


class _Wish(NamedTuple):
    pairing: LadderPairing
    until: float


class Matchmaker:
    """Pairs the bots on the ladders, and gives out their slots. Only users' bots seek games:
    house bots wait to be chosen, so an empty arena does nothing.
    """

    def __init__(self, running_games: RunningGames, opponents: Opponents) -> None:
        self.running_games = running_games
        self._opponents = opponents
        self._loop = asyncio.get_running_loop()
        self._user_bots: set[Contender] = set()
        self._newcomers: set[Contender] = set()
        # Users' bots that want a game, and since when.
        self._seekers: dict[Contender, float] = {}
        self._wishes: dict[Contender, _Wish] = {}
        self._claims: dict[asyncio.Future[None], tuple[set[Slots], Purpose]] = {}
        self._running = self._of_competitions = 0
        self._pairs: set[asyncio.Task[None]] = set()
        self._next_round: asyncio.Handle | None = None
        self._retry: asyncio.Handle | None = None

    def offer(self, user_bot: Contender) -> None:
        """Notes that a user's bot is present, and may have become free."""
        if user_bot not in self._user_bots:
            self._user_bots.add(user_bot)
            self._newcomers.add(user_bot)
            self._opponents.add(user_bot)
        self._seek(user_bot)

    def withdraw(self, user_bot: Contender) -> None:
        if user_bot in self._user_bots:
            self._user_bots.remove(user_bot)
            self._newcomers.discard(user_bot)
            self._seekers.pop(user_bot, None)
            self._wishes.pop(user_bot, None)
            self._opponents.remove(user_bot)
            self.wake()

    def rename(self, user_bot: Contender, version: Version) -> None:
        if version != user_bot.version:
            was_present = user_bot in self._user_bots
            self.withdraw(user_bot)
            user_bot.version = version
            if was_present:
                self.offer(user_bot)

    @asynccontextmanager
    async def claim(
        self, one: Contender, other: Contender, purpose: Purpose = Purpose.CHALLENGE
    ) -> AsyncIterator[None]:
        """Waits for a slot of each, ahead of the ladders, and holds them.

        It does not wait for a ladder pair that lends its slots.
        """
        slots, granted = slots_between(one, other), self._loop.create_future()
        self._claims[granted] = slots, purpose
        _count(slots, taken=1)
        self.wake()
        try:
            await asyncio.shield(granted)
            yield
        finally:
            self._claims.pop(granted, None)
            self._running -= granted.done()
            self._of_competitions -= granted.done() and purpose is Purpose.COMPETITION
            _count(slots, taken=-1, playing=-granted.done())
            self._seek(one)
            self._seek(other)

    async def finish(self, timeout_s: float) -> None:
        """Waits for the last results to be announced, once no more games may start."""
        deadline = self._loop.time() + timeout_s
        while self.running_games.games and self._loop.time() < deadline:
            await asyncio.sleep(0.01)
        for pair in self._pairs:
            pair.cancel()
        await asyncio.gather(*self._pairs, return_exceptions=True)

    def _seek(self, contender: Contender) -> None:
        if contender in self._user_bots and contender not in self._seekers:
            games = (ladder.rated_games_of(contender.version) for ladder in contender.ladders)
            is_new = min(games, default=0) < PROVISIONAL_BELOW_GAMES
            self._seekers[contender] = self._loop.time() - HEAD_START_S * is_new
        self.wake()

    def wake(self) -> None:
        """Looks soon for games to start."""
        if self._next_round is None:
            self._next_round = self._loop.call_soon(self._round)

    def _round(self) -> None:
        self._next_round = None
        before = self._running

        def has_room(purpose: Purpose) -> bool:
            return self._running < before + _STARTS_A_ROUND and self.running_games.has_room(
                purpose, self._running, self._of_competitions
            )

        for granted, (slots, purpose) in list(self._claims.items()):
            is_free = all(each.playing - each.giving_way < each.count for each in slots)
            if is_free and has_room(purpose):
                del self._claims[granted]
                self._running += 1
                self._of_competitions += purpose is Purpose.COMPETITION
                _count(slots, playing=1)
                granted.set_result(None)
        now = self._loop.time()
        for seeker in sorted(self._seekers, key=self._seekers.__getitem__):
            if not has_room(Purpose.LADDER):
                break
            if seeker.slots.taken >= seeker.slots.count:
                continue
            if seeker.is_resting or not seeker.is_ready:
                del self._seekers[seeker]
            elif pairing := self._pairing_for(seeker, now):
                self._start(seeker, pairing)
        if self._running > before:
            self.wake()
        elif (self._seekers or self._claims) and not (self._retry or self.running_games.is_closed):
            # Waits for an opponent and rests end with no event to say so.
            self._retry = self._loop.call_later(_RETRY_S, self._try_again)

    def _try_again(self) -> None:
        self._retry = None
        self.wake()

    def _pairing_for(self, seeker: Contender, now: float) -> LadderPairing | None:
        """A pairing that can start now. One of its slots may be kept for a busy opponent."""
        may_wait = seeker not in self._newcomers
        if wish := self._wishes.get(seeker):
            opponent, may_wait = wish.pairing.opponent, False
            is_present = opponent.is_ready and opponent in self._user_bots
            if is_present and opponent.is_free_for(seeker):
                return self._wishes.pop(seeker).pairing
            if now >= wish.until or not is_present:
                del self._wishes[seeker]
            elif seeker.slots.count - seeker.slots.taken == 1:
                return None
        pairing = self._opponents.choose(seeker, now, may_be_busy=may_wait)
        if pairing and not pairing.opponent.is_free_for(seeker):
            self._wishes[seeker] = _Wish(pairing, now + PATIENCE_S)
            return self._pairing_for(seeker, now)
        return pairing

    def _start(self, seeker: Contender, pairing: LadderPairing) -> None:
        self._running += 1
        slots = slots_between(seeker, pairing.opponent)
        gives_way = lends_slots(seeker, pairing.opponent)
        _count(slots, taken=1, playing=1, giving_way=gives_way)
        for each in () if gives_way else slots:
            each.renew_reservation()
        for contender in seeker, pairing.opponent:
            self._newcomers.discard(contender)
            self._seekers.pop(contender, None)
            if contender.is_free:
                self._seek(contender)
        pair = self._loop.create_task(self._play(seeker, pairing))
        self._pairs.add(pair)
        pair.add_done_callback(self._pairs.discard)

    async def _play(self, seeker: Contender, pairing: LadderPairing) -> None:
        ladder, opponent = pairing
        outcomes: list[Outcome] = []
        try:
            async for outcome in play_pair(
                self.running_games, ladder, seeker, opponent, Purpose.LADDER
            ):
                outcomes.append(outcome)
                for contender in seeker, opponent:
                    seat = Seat(outcome.record.setup.versions.index(contender.version))
                    contender.played(outcome.record, seat)
        except Exception:
            _log.exception("a pair on the ladder %s failed", ladder.name)
        self._running -= 1
        if outcomes:
            self._opponents.note_pair(ladder, outcomes, self._loop.time())
        if not self.running_games.is_closed:
            ladder.refresh_ratings()
        sides = (seeker, opponent), (opponent, seeker)
        gives_way = lends_slots(seeker, opponent)
        for slots in slots_between(seeker, opponent):
            users = [own for own, other in sides if own.slots_against(other) is slots]
            if outcomes and not any(_broke(user, each) for user in users for each in outcomes):
                self._release(slots, users, gives_way)
            else:
                self._loop.call_later(BROKEN_REST_S, self._release, slots, users, gives_way)
        self.wake()

    def _release(self, slots: Slots, users: list[Contender], gives_way: bool) -> None:
        _count({slots}, taken=-1, playing=-1, giving_way=-gives_way)
        for contender in users:
            self._seek(contender)


def _count(slots: set[Slots], taken: int = 0, playing: int = 0, giving_way: int = 0) -> None:
    for each in slots:
        each.taken += taken
        each.playing += playing
        each.giving_way += giving_way


def _broke(contender: Contender, outcome: Outcome) -> bool:
    record = outcome.record
    winner = record.result.winner
    if winner is None:
        return record.result is Result.VOID
    at_once = len(record.moves) < len(record.setup.opening) + 2
    gave_up = record.reason.is_forfeit or (record.reason is Reason.RESIGNATION and at_once)
    return gave_up and record.setup.versions[winner] != contender.version
