"""What is done to the server and to the bots' connections while they play."""

import asyncio
import time
from collections import Counter
from itertools import cycle
from random import Random

from tests.soak.rude import RUDE_CLIENTS
from tests.soak.victim import holds_within, until


class Faults:
    """The seed decides their order, targets and lengths; what they hit is up to the machine."""

    def __init__(self, plan, victim, bots, rude_token):
        self.counts = Counter()
        self.unanswered = []
        """The rude clients that did not get the answer that they deserved."""
        self._plan, self._victim, self._bots, self._rude_token = plan, victim, bots, rude_token
        self._rng = rng = Random(plan.seed)
        self._rude_clients = cycle(rng.sample(RUDE_CLIENTS, len(RUDE_CLIENTS)))
        self._kills = cycle(
            [self._kill_with_a_stuck_disk, self._kill_on_a_result, self._kill_at_any_time]
        )

    async def harass(self):
        """One round of everything but a kill, all of it overlapping."""
        rng, plan = self._rng, self._plan
        delay_s = rng.choice([0.05, 0.2, 1.2]) * plan.move_ms / 1000
        faults = [
            self._victim.stall(plan.stall_s),
            self._cut(rng.sample(self._bots, rng.choice([1, 1, len(self._bots)]))),
            self._delay(rng.choice(self._bots).proxy, delay_s),
            *(self._be_rude(next(self._rude_clients), Random(rng.random())) for _ in range(2)),
        ]
        await asyncio.gather(*(_after(rng.uniform(0, 1.2), fault) for fault in faults))

    async def kill(self):
        self._victim.note_processes()
        await next(self._kills)()
        await asyncio.to_thread(self._victim.server.process.wait)

    async def _cut(self, bots):
        for bot in bots:
            bot.proxy.cut()

    async def _delay(self, proxy, delay_s):
        self.counts["delays"] += 1
        proxy.delay_s = delay_s
        await asyncio.sleep(0.4)
        proxy.delay_s = 0.0

    async def _be_rude(self, client, rng):
        self.counts["rude clients"] += 1
        if not await asyncio.to_thread(client, self._victim.server.address, self._rude_token, rng):
            self.unanswered.append(client.__name__)

    async def _kill_at_any_time(self):
        await asyncio.sleep(self._rng.uniform(0, 0.5))
        self._victim.kill()

    async def _kill_on_a_result(self):
        kills = self._victim.kills
        for bot in self._bots:
            bot.on_result = self._victim.kill
        await until("a result", lambda: self._victim.kills > kills)
        for bot in self._bots:
            bot.on_result = lambda: None

    async def _kill_with_a_stuck_disk(self):
        """Once a game has ended that cannot be stored, and there was time to announce it."""
        # No game starts on a stuck disk, so one must be under way.
        now = time.time()
        await until("a new game", lambda: any(turn.ply < 5 for _, turn in self._turns_heard(now)))
        with self._victim.stuck_disk():
            since, stall_s = time.time(), self._plan.stall_s
            await holds_within(stall_s * 20, lambda: self._ended(since) or self._announced(since))
            await holds_within(stall_s * 3, lambda: self._announced(since))
            self.counts["games that ended on a stuck disk"] += len(self._ended(since))
            self._victim.kill()
            self._victim.server.process.wait()

    def _turns_heard(self, since):
        """The latest of each game."""
        games = (game for bot in self._bots for game in bot.diary.turns.items())
        return [(game_id, turns[-1]) for game_id, turns in games if turns[-1].heard_at > since]

    def _ended(self, since):
        turns = self._turns_heard(since)
        return {game_id for game_id, turn in turns if turn.is_last and turn.deliveries}

    def _announced(self, since):
        running = {game_id for game_id, _ in self._turns_heard(since)}
        results = (entry for bot in self._bots for entry in bot.diary.results)
        return any(entry.finished.game_id in running for entry in results)


async def _after(seconds, fault):
    await asyncio.sleep(seconds)
    await fault
