"""Ladder games give their core to other work, in virtual time, with the real cores and referee."""

import asyncio
import os
import time
from contextlib import asynccontextmanager
from types import SimpleNamespace

import pytest

from ninefold.rules import Result
from ninefold_server.arena.play.contenders import Slots
from ninefold_server.arena.play.pairs import play_pair
from ninefold_server.arena.unrated.draft_queue import DraftQueue
from ninefold_server.model.game import Kind, Purpose, Reason
from ninefold_server.runners.base import LiveSeat
from ninefold_server.runners.local import HostedSeats, LocalRunner
from ninefold_server.sandbox.cores import Cores
from ninefold_server.storage.bot_logs import BotLogs
from tests.support.timed_arena import ScriptedBot, ScriptedPlayer, timed_arena

THINK_S = 0.9
"""Of the ladder's 1 s per move."""


class Player(ScriptedPlayer):
    on_the_clock = True

    def __init__(self, bot, core):
        super().__init__(bot)
        self._core, self.is_remote = core, bot.version.kind is Kind.REMOTE

    def ask(self):
        assert self._core.is_held
        self._bot.asked_at.append(time.monotonic())
        super().ask()


class Bot(ScriptedBot):
    think_s, is_leaving = THINK_S, False

    def __init__(self, version, ladders, host):
        super().__init__(version, ladders)
        self._host, self.asked_at = host, host.asked_at
        if version.kind is Kind.HOSTED:
            self.slots = host.slots

    def runner_against(self, other):
        return self._host

    def seat(self, setup, network_credit_ms):
        return LiveSeat(lambda core: Player(self, core))


class Host(LocalRunner):
    """Plays each game on one of its cores, as the sandbox's runner does."""

    def __init__(self, arena, cores):
        super().__init__(None)
        self.arena, self.slots, self.asked_at = arena, Slots(cores), []
        self.pool = Cores(range(cores))

    async def play(self, job, watcher=None):
        seats = HostedSeats()
        async with self.pool.take(is_background=job.gives_way, unless=job.is_awaited) as seats.core:
            return await self._play(job, watcher, seats)

    async def bot(self, name, kind=Kind.HOSTED):
        return Bot(await self.arena.add_version(name, kind=kind), [self.arena.ladder], self)

    async def fill_the_ladder(self, bots):
        for number in range(bots):
            self.arena.matchmaker.offer(await self.bot(f"bot{number}"))

    async def uploads(self, count):
        """Each takes a core four times. Returns the seconds that they took."""
        began = time.monotonic()
        for step_s in [2, 0.1, 1, 1] * count:
            async with self.pool.take():
                await asyncio.sleep(step_s)
            await asyncio.sleep(0.05)
        return time.monotonic() - began


@pytest.fixture
def hosting(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: set(range(8)), raising=False)
    # The lag timer would otherwise tick 250 times in each virtual second.
    monkeypatch.setattr("ninefold_server.referee.timekeeper.TICK_MS", 200.0)

    @asynccontextmanager
    async def opened(cores=1):
        async with timed_arena(tmp_path) as arena:
            arena.running_games._logs = BotLogs(tmp_path / "logs", 1 << 20, 3600)
            yield arena, Host(arena, cores)

    return opened


@pytest.mark.parametrize("cores", [1, 3])
def test_uploads_go_first_and_the_ladder_goes_on_and_loses_no_game(run, hosting, cores):
    async def scenario():
        async with hosting(cores) as (arena, host):
            alone_s = await host.uploads(60)
            await host.fill_the_ladder(4 * cores)
            await asyncio.sleep(3)
            began, games = time.monotonic(), len(arena.games)
            beside_s = await asyncio.gather(*(host.uploads(60) for _ in range(cores)))
            assert max(beside_s) < 1.2 * alone_s
            assert len(arena.games) >= games + 2 * cores
            moves = sum(each > began for each in host.asked_at)
            assert moves * THINK_S > 0.05 * alone_s * cores
            await asyncio.sleep(30)
            assert {each.reason for each in arena.games} == {Reason.RULES}
            assert max(ms for each in arena.games for ms in each.charged_ms) <= 1000 * THINK_S + 1
            assert max(each.ended_at - each.started_at for each in arena.games) > 45
            pairs = [each.setup.pair for each in arena.games]
            assert all(pairs.count(each) == 2 for each in pairs[: games + 2 * cores])

    run(scenario())


def test_one_upload_waits_for_one_move_and_the_ladder_then_goes_on(run, hosting):
    async def scenario():
        async with hosting() as (_, host):
            alone_s = await host.uploads(1)
            await host.fill_the_ladder(2)
            await asyncio.sleep(2)
            assert await host.uploads(1) < alone_s + THINK_S
            ended = time.monotonic()
            await asyncio.sleep(1.5)
            assert host.asked_at[-1] > ended

    run(scenario())


def test_a_competition_does_not_wait_for_a_ladder_pair(run, hosting):
    async def scenario():
        async with hosting() as (arena, host):
            await host.fill_the_ladder(2)
            ada, bob = await host.bot("ada"), await host.bot("bob")
            await arena.until(2)
            async with arena.matchmaker.claim(ada, bob, Purpose.COMPETITION):
                pair = play_pair(arena.running_games, arena.ladder, ada, bob, Purpose.COMPETITION)
                assert len([each async for each in pair]) == 2
            assert arena.seats() == [("ada", "bob"), ("bob", "ada")]
            assert arena.starts()[0] <= 2 + THINK_S
            await arena.until(60)
            assert arena.games[2].started_at < arena.games[0].started_at
            assert arena.games[2].reason is Reason.RULES

    run(scenario())


def test_a_paused_game_that_is_voided_ends_at_once_and_leaves_the_core_alone(run, hosting):
    async def scenario():
        async with hosting() as (arena, host):
            await host.fill_the_ladder(2)
            await arena.until(2)
            async with host.pool.take():
                arena.running_games.close()
                await asyncio.sleep(0.1)
                assert ([each.result for each in arena.games], host.pool.free) == ([Result.VOID], 0)
            await asyncio.sleep(60)
            assert host.pool.free == 1

    run(scenario())


async def pair_with_a_remote_bot(arena, host):
    arena.matchmaker.offer(await host.bot("ada"))
    arena.matchmaker.offer(far := await host.bot("far", Kind.REMOTE))
    await asyncio.sleep(2)
    return far


@pytest.mark.parametrize("after_s", [0, 1])
def test_a_game_with_a_remote_bot_is_paused_only_before_the_hosted_bots_turn(run, hosting, after_s):
    async def scenario():
        async with hosting() as (arena, host):
            alone_s = await host.uploads(5)
            await pair_with_a_remote_bot(arena, host)
            await asyncio.sleep(after_s)
            async with host.pool.take():
                (game,) = arena.running_games.games.values()
                assert game.setup.versions[game.position.seat].bot == "ada"
            assert await host.uploads(5) < alone_s + THINK_S
            await asyncio.sleep(20)
            assert [each.reason for each in arena.games[:2]] == [Reason.RULES] * 2
            assert max(arena.games[0].charged_ms) <= 1000 * THINK_S + 1

    run(scenario())


@pytest.mark.parametrize("cause", ["it leaves", "a competition claims it"])
def test_a_paused_game_goes_on_once_its_remote_bot_is_wanted(run, hosting, cause):
    async def scenario():
        async with hosting() as (arena, host):
            far, bob = await pair_with_a_remote_bot(arena, host), await arena.bot("bob")
            uploads = asyncio.create_task(host.uploads(60))
            await asyncio.sleep(15)
            assert not arena.games
            if cause == "it leaves":
                far.is_leaving = True
                await asyncio.sleep(10)
            else:
                async with asyncio.timeout(20), arena.matchmaker.claim(far, bob):
                    assert not arena.running_games.games
            assert {each.reason for each in arena.games} == {Reason.RULES}
            await uploads

    run(scenario())


def test_a_remote_bot_is_seldom_paired_while_uploads_need_the_core(run, hosting):
    async def scenario():
        async with hosting() as (arena, host):
            host.slots.reserve("builds", 1)
            await pair_with_a_remote_bot(arena, host)
            await host.uploads(250)
            assert len(arena.games) == 2
            assert 600 <= arena.starts()[0] < 660
            host.slots.reserve("builds", 0)
            await asyncio.sleep(45)
            assert len(arena.games) >= 4

    run(scenario())


def test_tests_take_turns_and_know_their_place(run):
    async def scenario():
        queue = DraftQueue(SimpleNamespace(runner=SimpleNamespace(room=1), slots=Slots(1)))
        ended = []

        async def test(account):
            async with queue.turn(account, "python"):
                await asyncio.sleep(10)
            ended.append(account)

        await test(0)
        tests = [asyncio.create_task(test(account)) for account in (1, 2, 3, 4)]
        await asyncio.sleep(4)
        tests[1].cancel()
        await asyncio.sleep(0)
        waits = map(queue.wait_of, (1, 3, 4))
        assert [(each.place, round(each.seconds)) for each in waits] == [(0, 6), (1, 16), (2, 26)]
        await asyncio.wait(tests)
        assert (ended, queue.wait_of(4)) == ([0, 1, 3, 4], None)

    run(scenario())
