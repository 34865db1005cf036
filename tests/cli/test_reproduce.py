import json

import pytest

from tests.support.arena import Server
from tests.support.command import ninefold, wait_until
from tests.support.programs import rude

# The fixtures play the first free cell, row by row.
GAMES = {
    "same": ("tictactoe", [[0, 0], [1, 0], [0, 1], [1, 1], [0, 2]], "first", "rules"),
    "late": ("tictactoe", [[0, 0], [1, 0]], "second", "timeout"),
    "wide": ("gomoku-15", [[9, 9], [0, 0], [9, 8], [5, 5], [0, 1], [0, 2]], "second", "crash"),
}


@pytest.fixture
def reproduce(tmp_path):
    file = tmp_path / "games.jsonl"
    with file.open("w") as lines:
        for name, (rules, moves, result, reason) in GAMES.items():
            game = {"id": f"{name}-1", "rules": rules, "moves": moves, "clock": "60s"}
            game |= {"first": "polite", "second": "bob", "result": result, "reason": reason}
            print(json.dumps(game), file=lines)

    def run(game, dialect, habit, *flags):
        return ninefold("reproduce", game, rude(dialect, habit, tmp_path), "--file", file, *flags)

    return run


def turns(done):
    return [(t["move"], t["recorded"], t["played"]) for t in json.loads(done.stdout)["turns"]]


def test_a_bot_takes_the_seat_with_its_name_and_plays_the_same(reproduce, tmp_path):
    done = reproduce("same", "codingame", "polite", "--log", tmp_path / "log")
    assert done.returncode == 0
    assert "recorded move on each of the 3 turns" in done.stdout
    assert (tmp_path / "log").read_text().startswith("turn 1\nturn 2\n")


def test_a_brain_is_put_back_on_the_record_after_a_difference(reproduce):
    done = reproduce("wide-1", "gomocup", "polite", "--seat", "O", "--json")
    assert done.returncode == 1
    assert turns(done) == [(2, [0, 0], [0, 0]), (4, [5, 5], [0, 1]), (6, [0, 2], [0, 2])]


def test_a_codingame_bot_in_the_losers_seat_is_fed_on_past_a_difference(reproduce):
    done = reproduce("same", "codingame", "crlf")
    assert "takes the second seat" in done.stdout
    assert "differs on 2 of 2 turns, first at move 2" in done.stdout


def test_a_codingame_bot_with_a_board_of_its_own_is_stopped_once_it_is_illegal(reproduce, tmp_path):
    bot = r"codingame:printf '2 2\n0 0\n'"
    done = ninefold("reproduce", "same", bot, "--file", tmp_path / "games.jsonl", "--json")
    assert turns(done) == [(2, [1, 0], [2, 2])]
    assert json.loads(done.stdout)["forfeit"] is None
    assert "move 4 was illegal" in json.loads(done.stdout)["stopped"]


def test_the_turn_that_was_forfeited_is_given_too(reproduce):
    assert turns(reproduce("late", "codingame", "polite", "--json"))[-1] == (3, None, [0, 1])
    done = reproduce("late", "codingame", "segfaults")
    assert done.returncode == 1
    for words in ("lost by crash", "SIGSEGV", r"Last input: '1 0\n7\n", "about to fall"):
        assert words in done.stdout


@pytest.mark.parametrize(
    ("game", "flags", "words"),
    [
        ("other", [], "has no game 'other'"),
        ("same", [], "this game is tictactoe"),
        ("wide", ["--seat", "third"], "--seat second (bob)"),
    ],
)
def test_a_mistake_is_refused(reproduce, game, flags, words):
    done = reproduce(game, "gomocup", "polite", *flags)
    assert done.returncode == 2
    assert words in done.stderr


def test_a_game_comes_from_a_server(tmp_path):
    config = '[[ladder]]\nname = "t"\nrules = "tictactoe"\nclock = "60s"\nhouse = ["random"]\n'
    bot = rude("codingame", "polite", tmp_path)
    with Server(tmp_path / "server", config) as server, server.client() as client:
        assert (
            server.run(
                "connect", bot, "--rules", "tictactoe", "--games", 1, token=server.add_bot("polite")
            ).returncode
            == 0
        )
        game = wait_until(lambda: next(client.list_games(bot="polite"), None))
        done = server.run("reproduce", game.id, bot, "--json")
        missing = server.run("reproduce", "0" * 16, bot)
    assert json.loads(done.stdout)["same"]
    assert len(turns(done)) >= 2
    assert missing.returncode == 2
    assert "Traceback" not in missing.stderr
