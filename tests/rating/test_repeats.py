import subprocess
import sys

import pytest

from ninefold.rules import Result
from ninefold_server.model.game import Kind, Purpose, Reason
from ninefold_server.rating.repeats import fingerprint
from tests.support.records import ADA, FIRST_WINS, GREEDY, game_record


def test_the_stored_hash_never_changes():
    assert fingerprint(game_record()) == -2585785437842482510
    assert (
        fingerprint(game_record(((-7, 3),), reason=Reason.TIMEOUT, id="é")) == -5904705321336158377
    )


def test_a_repeat_has_the_same_hash():
    again = game_record(list(FIRST_WINS), pair="7", attempt=2, place="server")
    assert fingerprint(again) == fingerprint(game_record())


@pytest.mark.parametrize(
    "change",
    [
        {"ladder": "other"},
        {"versions": (GREEDY, ADA)},
        {"versions": (ADA._replace(label="2"), GREEDY)},
        {"versions": (ADA._replace(kind=Kind.HOSTED), GREEDY)},
        {"versions": (ADA._replace(bot="ada1", label=""), GREEDY)},
        {"moves": FIRST_WINS[::-1]},
        {"result": Result.SECOND},
        {"reason": Reason.CRASH},
    ],
)
def test_any_difference_makes_a_new_game(change):
    assert fingerprint(game_record(**change)) not in (None, fingerprint(game_record()))


@pytest.mark.parametrize(
    "game", [{"reason": Reason.TIMEOUT}, {"moves": (), "reason": Reason.CRASH}]
)
def test_time_outs_and_games_without_moves_go_by_id(game):
    one, again, two = (fingerprint(game_record(**game, id=name)) for name in "aab")
    assert one == again != two


@pytest.mark.parametrize(
    "game",
    [
        {"result": Result.VOID, "reason": Reason.ARENA_FAULT},
        {"reason": Reason.NO_SHOW},
        {"purpose": Purpose.CHALLENGE},
        {"purpose": Purpose.TRIAL},
        {"purpose": Purpose.PERSON},
    ],
)
def test_unrated_games(game):
    assert fingerprint(game_record(**game)) is None


def test_a_no_show_counts_in_a_competition():
    record = game_record((), reason=Reason.NO_SHOW, purpose=Purpose.COMPETITION, ladder="")
    assert fingerprint(record) is not None


def test_only_a_fit_loads_numpy_and_a_small_one_loads_no_scipy():
    script = """
import sys, ninefold_server.rating.repeats, ninefold_server.rating.sprt
import ninefold_server.cli.ladder_display, ninefold_server.files.records
assert "numpy" not in sys.modules and "google.protobuf" not in sys.modules
from ninefold_server.model.game import Version
from ninefold_server.rating.standings import standings
assert standings({(Version("a"), Version("b")): [1, 2, 3]})
assert "scipy" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
