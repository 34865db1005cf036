"""Gives each game a core of its own. Builds share the cores with games, in time slices.

Background work, which is a ladder's games, gives its core to any other work. It keeps about a tenth
of the core's time, so that it always ends.
"""

import asyncio
import math
import os
from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

from ninefold_server.model.errors import InputError
from ninefold_server.processes.machine import first_threads, siblings_of

KEPT_S = 1.0
"""Background work leaves a core alone for so long after other work. An upload takes a core several
times, and would otherwise wait for a ladder's move before each."""
_RESTS_PER_TURN = 9
_LONGEST_REST_S = 600.0


class _Priority(NamedTuple):
    is_low: bool
    unless: Callable[[], bool] | None

    @property
    def is_background(self) -> bool:
        return self.is_low and not (self.unless and self.unless())


class _Waiter(NamedTuple):
    wanted: int | None
    priority: _Priority
    since: float
    granted: asyncio.Future["_Grant"]


class _Grant(NamedTuple):
    number: int
    slice_s: float


class Cores:
    """The cores that bots may use, given out in the order in which they were asked for."""

    def __init__(self, numbers: Sequence[int] = (), slice_s: float = 5) -> None:
        """`slice_s` is how long a build, or background work that has had its rest, keeps its core
        while others wait.
        """
        usable = os.sched_getaffinity(0)
        if missing := set(numbers) - usable:
            raise InputError(
                f"core {min(missing)} is not one that Ninefold may use; "
                f"choose cores among {', '.join(map(str, sorted(usable)))}"
            )
        self.numbers = sorted(set(numbers)) or cores_for_bots({n: siblings_of(n) for n in usable})
        self.slice_s = slice_s
        self._free = list(self.numbers)
        self._queue: list[_Waiter] = []
        self._kept_until = dict.fromkeys(self.numbers, -math.inf)
        self._last_turn_s = dict.fromkeys(self.numbers, 0.0)
        """For how long background work last kept others from each core."""

    @property
    def free(self) -> int:
        return len(self._free)

    @asynccontextmanager
    async def take(
        self, *, is_background: bool = False, unless: Callable[[], bool] | None = None
    ) -> AsyncIterator["Core"]:
        """Waits for a core, for one game or one build.

        While `unless` says so, background work gets and keeps its core as any game does.
        """
        priority = _Priority(is_background, unless)
        core = Core(self, await self._acquire(None, priority), priority)
        try:
            yield core
        finally:
            if core.is_held:
                core.lend()

    async def _acquire(self, wanted: int | None, priority: _Priority) -> _Grant:
        granted: asyncio.Future[_Grant] = asyncio.get_running_loop().create_future()
        self._queue.append(waiter := _Waiter(wanted, priority, _now(), granted))
        try:
            self._hand_out()
            while priority.is_low and not granted.done():
                # No event says that a core stops being kept, or that `unless` has changed.
                await asyncio.wait([granted], timeout=KEPT_S / 4)
                self._hand_out()
            return await granted
        except asyncio.CancelledError:
            if not granted.cancel() and not granted.cancelled():
                self._free.append(granted.result().number)
                self._hand_out()
            raise
        finally:
            self._queue.remove(waiter)

    def _release(self, core: "Core") -> None:
        number, now = core.number, _now()
        if core.priority.is_background:
            waiter = self._next_for(number)
            self._last_turn_s[number] = now - max(core.since, waiter.since) if waiter else 0
        else:
            self._kept_until[number] = now + KEPT_S
        self._free.append(number)
        self._hand_out()

    def _hand_out(self) -> None:
        # First those with a right to a core, so that background work takes none that they could.
        for number in list(self._free):
            if waiter := self._next_for(number):
                self._grant(waiter, _Grant(number, self.slice_s))
        for number in list(self._free):
            if _now() >= self._kept_until[number] and (waiting := self._waiting_for(number)):
                self._grant(waiting[0], _Grant(number, 0))

    def _grant(self, waiter: _Waiter, grant: _Grant) -> None:
        self._free.remove(grant.number)
        waiter.granted.set_result(grant)

    def _waiting_for(self, number: int) -> list[_Waiter]:
        fitting = (each for each in self._queue if each.wanted in (None, number))
        return [each for each in fitting if not each.granted.done()]

    def _next_for(self, number: int, *, or_background: bool = True) -> _Waiter | None:
        """The first who has a right to the core. Background work has one only after its rest."""
        turn_s = max(self.slice_s, self._last_turn_s[number])
        rested_since = _now() - min(_RESTS_PER_TURN * turn_s, _LONGEST_REST_S)
        for each in self._waiting_for(number):
            if not each.priority.is_background or (or_background and each.since <= rested_since):
                return each
        return None


class Core:
    """One core, while a game or a build holds it."""

    def __init__(self, cores: Cores, grant: _Grant, priority: _Priority) -> None:
        self.number, self._slice_s = grant
        self.priority = priority
        self.is_held = True
        self.since = _now()
        self._cores = cores

    @property
    def is_due(self) -> bool:
        """Whether its holder has had its whole time slice, and another waits."""
        if self.priority.is_low and not self.priority.is_background:
            return False
        waiter = self._cores._next_for(self.number, or_background=not self.priority.is_low)
        return waiter is not None and _now() - self.since >= self._slice_s

    async def give_way(self) -> None:
        """Lets those who wait go first, and returns when this same core is held again."""
        self.lend()
        await self.take_back()

    def lend(self) -> None:
        """Lets others use the core until `take_back`."""
        self.is_held = False
        self._cores._release(self)

    async def take_back(self) -> None:
        _, self._slice_s = await self._cores._acquire(self.number, self.priority)
        self.is_held, self.since = True, _now()


def _now() -> float:
    return asyncio.get_running_loop().time()


def cores_for_bots(siblings: dict[int, str]) -> list[int]:
    """One thread of each physical core, without the first core if there are others."""
    return first_threads(siblings)[1:] or [max(siblings)]
