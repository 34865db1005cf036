"""The server is killed, stopped and stalled while bots play."""

import asyncio
import json
import signal
import sqlite3
import time
from contextlib import closing

import psutil
import pytest
from grpc import StatusCode

from ninefold.v1 import game_pb2
from ninefold_server.app import running_arena
from ninefold_server.arena.settings import Settings
from tests.support.arena import QUIET_LADDER, Server
from tests.support.command import ninefold, wait_until
from tests.support.competitions import NO_LADDER, is_finished, wait_for
from tests.support.raw_bot import RawBot, by_seat
from tests.support.steady_bot import steady_bot


def exported(server):
    return [json.loads(line) for line in server.run("export").stdout.splitlines()]


def play_on(bot, games=30):
    told = len(bot.told())
    wait_until(lambda: len(bot.told()) >= told + games)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_kill_9_under_load_loses_no_announced_result(tmp_path):
    with (
        Server(tmp_path, QUIET_LADDER) as server,
        steady_bot(server, "ada", 32) as ada,
        steady_bot(server, "bob", 32) as bob,
    ):
        for _ in range(3):
            play_on(ada, 100)
            workers = psutil.Process(server.process.pid).children(recursive=True)
            server.stop(signal.SIGKILL)
            server.start()
            wait_until(lambda gone=workers: all(map(is_gone, gone)))
        play_on(ada, 100)
        assert (ada.drain(), bob.drain()) == (0, 0)
        (tmp_path / "games.jsonl").write_text(text := server.run("export").stdout)
        standings = json.loads(server.run("standings", "--json").stdout)
    games = [json.loads(line) for line in text.splitlines()]
    ids = [game["id"] for game in games]
    assert len(set(ids)) == len(ids)
    assert ada.told() | bob.told() <= set(ids)
    assert {game["reason"] for game in games} == {"rules"}
    assert ninefold("verify", tmp_path / "games.jsonl").returncode == 0
    rebuilt = json.loads(ninefold("rate", tmp_path / "games.jsonl", "--json").stdout)
    assert rebuilt == [row | {"ladder": "uttt", "rules": "uttt"} for row in standings]


@pytest.fixture
def two_seated(tmp_path):
    with Server(tmp_path, QUIET_LADDER) as server:
        tokens = server.add_bot("ada"), server.add_bot("bob")
        with RawBot(server.address, tokens[0]) as ada, RawBot(server.address, tokens[1]) as bob:
            yield server, *by_seat(ada, bob)


def test_sigterm_voids_running_games_and_says_so(two_seated):
    server, *bots = two_seated
    assert server.stop() == 0
    for bot in bots:
        assert bot.next("finished").result == game_pb2.GAME_RESULT_VOID
        assert bot.status()[0] is StatusCode.UNAVAILABLE
    assert "Traceback" not in server.log.read_text()
    server.start()
    assert [(game["result"], game["reason"]) for game in exported(server)] == [
        ("void", "arena-fault")
    ]
    assert json.loads(server.run("standings", "--json").stdout) == []


def test_a_result_is_not_announced_until_it_can_be_stored(two_seated):
    server, first, second = two_seated
    with closing(sqlite3.connect(server.data / "ninefold.db", isolation_level=None)) as intruder:
        intruder.execute("BEGIN IMMEDIATE")
        first.reply(first.next("turns"), resignation={})
        wait_until(lambda: "cannot be stored" in server.log.read_text())
        assert not first.waiting("finished") + second.waiting("finished")
    assert [first.next("finished").game_id] == [game["id"] for game in exported(server)]


@pytest.mark.parametrize(("stall_s", "voids"), [(1.5, False), (4.0, True)])
def test_a_stall_is_credited_and_a_long_one_is_played_again(tmp_path, stall_s, voids):
    with Server(tmp_path, QUIET_LADDER.replace("30s", "1s")) as server:
        tokens = server.add_bot("ada"), server.add_bot("bob")
        with RawBot(server.address, tokens[0]) as ada, RawBot(server.address, tokens[1]) as bob:
            first, second = by_seat(ada, bob)
            for bot in first, second:
                bot.reply(bot.next("turns"))
            turn = first.next("turns")
            server.process.send_signal(signal.SIGSTOP)
            first.reply(turn)
            time.sleep(stall_s)
            server.process.send_signal(signal.SIGCONT)
            if voids:
                assert first.next("finished").result == game_pb2.GAME_RESULT_VOID
                assert first.next("started").seat == game_pb2.SEAT_FIRST
            else:
                second.reply(second.next("turns"), resignation={})
                first.next("finished")
                assert exported(server)[0]["credited_ms"][turn.ply] > 1400


def test_a_competition_game_in_which_the_arena_hung_is_played_again_and_counts_once(tmp_path):
    cup = 'name = "cup"\nrules = "tictactoe"\nclock = "2s"\nformat = "gauntlet"\npairs = 1\n'
    with Server(tmp_path, NO_LADDER) as server, server.client() as organiser:
        organiser.create_competition(cup + 'against = ["random"]')
        (ada,) = organiser.add_entrants("cup", {"ada": {}})
        with RawBot(server.address, ada.token, rules=["tictactoe"]) as bot:
            bot.next("welcome")
            organiser.direct_competition("cup", "start")
            turn = bot.next("turns")
            server.process.send_signal(signal.SIGSTOP)
            time.sleep(5.5)
            server.process.send_signal(signal.SIGCONT)
            bot.reply(turn)
            told = [bot.play_out() for _ in range(3)]
        assert (told[0].game_id, told[0].result) == (turn.game_id, game_pb2.GAME_RESULT_VOID)
        assert wait_for(organiser, "cup", is_finished).games_done == 2
        (pairing,) = organiser.list_pairings("cup")
        assert sorted(pairing.game_ids) == sorted(each.game_id for each in told[1:])


def test_an_arena_with_no_bots_sets_no_timer(tmp_path):
    async def timers():
        async with running_arena(tmp_path, Settings(listen="127.0.0.1:0")):
            await asyncio.sleep(0.1)
            return [
                timer for timer in asyncio.get_running_loop()._scheduled if not timer.cancelled()
            ]

    assert asyncio.run(timers()) == []
