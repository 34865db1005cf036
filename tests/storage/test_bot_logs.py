from ninefold.rules import Seat
from ninefold_server.storage.bot_logs import BotLogs
from tests.support.command import wait_until


def kept(logs):
    return [game for game in "abc" if logs.read(game, Seat.FIRST)]


def test_the_oldest_logs_go_when_there_are_too_many_bytes(tmp_path):
    for game in "abc":
        logs = BotLogs(tmp_path, most_bytes=250_000, most_age_s=1e9)
        logs.write(game, Seat.FIRST, b"x" * 100_000)
    assert len(kept(logs)) == len(list(tmp_path.iterdir())) == 2
    assert "c" in kept(logs)


def test_logs_expire_with_age(tmp_path):
    now = [0]
    logs = BotLogs(tmp_path, most_bytes=10**6, most_age_s=100, now=lambda: now[0])
    for game in "ab":
        logs.write(game, Seat.FIRST, b"words")
        now[0] += 60
    assert kept(logs) == ["b"]


def test_logs_expire_in_an_idle_arena(tmp_path):
    now = [0]
    logs = BotLogs(tmp_path, most_bytes=10**6, most_age_s=100, now=lambda: now[0])
    with logs.expiring(every_s=0.01):
        for game in "ab":
            logs.write(game, Seat.FIRST, b"words")
            now[0] += 60
        wait_until(lambda: [path.name for path in tmp_path.iterdir()] == ["b-X.log"])
