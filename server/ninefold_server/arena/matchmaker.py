"""Keeps the ladders busy: gives each contender with a free slot its next pair of games."""

import asyncio
import logging
from typing import NamedTuple

from ninefold.rules import Result
from ninefold_server.arena.contenders import Contender
from ninefold_server.arena.floor import Floor, Outcome
from ninefold_server.arena.opponents import Opponents, Pairing
from ninefold_server.arena.pairs import play_pair
from ninefold_server.model.game import Reason

PATIENCE_S = 20.0
"""How long a contender waits for a busy opponent. Taking whoever is free would leave bots
with one game at a time playing only the house."""
BROKEN_REST_S = 1.0
"""After a game that a bot did not play out, so that a broken one cannot flood the log."""
_RETRY_S = 1.0
# Starting a thousand games in one go would itself be a stall.
_STARTS_A_ROUND = 32

_log = logging.getLogger(__name__)


class _Wish(NamedTuple):
    pairing: Pairing
    until: float


class Matchmaker:
    """Only guests seek games: house bots wait to be chosen, so an empty arena does nothing."""

    def __init__(self, floor: Floor, opponents: Opponents) -> None:
        self._floor = floor
        self._opponents = opponents
        self._loop = asyncio.get_running_loop()
        self._guests: set[Contender] = set()
        self._newcomers: set[Contender] = set()
        # Longest waiting first.
        self._seekers: dict[Contender, _Wish | None] = {}
        self._pairs: set[asyncio.Task[None]] = set()
        self._next_round: asyncio.Handle | None = None
        self._retry: asyncio.Handle | None = None
        floor.on_more_room = self._wake

    def offer(self, guest: Contender) -> None:
        """It is present, and may have become free."""
        if guest not in self._guests:
            self._guests.add(guest)
            self._newcomers.add(guest)
            self._opponents.add(guest)
        self._seekers.setdefault(guest)
        self._wake()

    def withdraw(self, guest: Contender) -> None:
        if guest in self._guests:
            self._guests.remove(guest)
            self._newcomers.discard(guest)
            self._seekers.pop(guest, None)
            self._opponents.remove(guest)
            self._wake()

    async def finish(self, timeout_s: float) -> None:
        """Once the floor is closed, waits for the last results to be announced."""
        if self._pairs:
            await asyncio.wait(self._pairs, timeout=timeout_s)
        for pair in self._pairs:
            pair.cancel()

    def _wake(self) -> None:
        if self._next_round is None:
            self._next_round = self._loop.call_soon(self._round)

    def _round(self) -> None:
        self._next_round = None
        now, started = self._loop.time(), 0
        for seeker in list(self._seekers):
            if len(self._pairs) >= self._floor.most_games:
                break
            if not seeker.is_free:
                del self._seekers[seeker]
            elif pairing := self._pairing_for(seeker, now):
                self._start(seeker, pairing)
                if (started := started + 1) == _STARTS_A_ROUND:
                    break
        if started:
            self._wake()
        elif self._seekers and self._retry is None and not self._floor.is_closed:
            # Patience and rests run out with no event to say so.
            self._retry = self._loop.call_later(_RETRY_S, self._try_again)

    def _try_again(self) -> None:
        self._retry = None
        self._wake()

    def _pairing_for(self, seeker: Contender, now: float) -> Pairing | None:
        """A pairing that can start now. One of its slots may be kept for a busy opponent."""
        may_wait = seeker not in self._newcomers
        if wish := self._seekers[seeker]:
            opponent, may_wait = wish.pairing.opponent, False
            if opponent.is_free:
                self._seekers[seeker] = None
                return wish.pairing
            if now >= wish.until or not opponent.is_ready:
                self._seekers[seeker] = None
            elif seeker.slots.count - seeker.slots.taken == 1:
                return None
        pairing = self._opponents.choose(seeker, now, may_be_busy=may_wait)
        if pairing and not pairing.opponent.is_free:
            self._seekers[seeker] = _Wish(pairing, now + PATIENCE_S)
            return self._pairing_for(seeker, now)
        return pairing

    def _start(self, seeker: Contender, pairing: Pairing) -> None:
        for contender in seeker, pairing.opponent:
            contender.slots.taken += 1
            self._newcomers.discard(contender)
        self._seekers[seeker] = self._seekers.pop(seeker)
        pair = self._loop.create_task(self._play(seeker, pairing))
        self._pairs.add(pair)
        pair.add_done_callback(self._pairs.discard)

    async def _play(self, seeker: Contender, pairing: Pairing) -> None:
        ladder, opponent = pairing
        outcomes: list[Outcome] = []
        try:
            outcomes = await play_pair(self._floor, ladder, seeker, opponent)
        except Exception:
            _log.exception("a pair on the ladder %s failed", ladder.name)
        if outcomes:
            self._opponents.note_pair(ladder, outcomes, self._loop.time())
        if not self._floor.is_closed:
            ladder.refresh_ratings()
        for contender in seeker, opponent:
            if not outcomes or any(_broke(contender, outcome) for outcome in outcomes):
                self._loop.call_later(BROKEN_REST_S, self._release, contender)
            else:
                self._loop.call_soon(self._release, contender)

    def _release(self, contender: Contender) -> None:
        contender.slots.taken -= 1
        if contender in self._guests:
            self._seekers.setdefault(contender)
        self._wake()


def _broke(contender: Contender, outcome: Outcome) -> bool:
    record = outcome.record
    winner = record.result.winner
    if winner is None:
        return record.result is Result.VOID
    at_once = len(record.moves) < len(record.setup.opening) + 2
    gave_up = record.reason.is_forfeit or (record.reason is Reason.RESIGNATION and at_once)
    return gave_up and record.setup.versions[winner] != contender.version
