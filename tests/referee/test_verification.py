import pytest

from ninefold.rules import Result, get_rules
from ninefold_server.model.game import Reason
from ninefold_server.referee.verification import verify
from tests.support.records import FIRST_WINS

SECOND_TO_MOVE = FIRST_WINS[:3]


def judged(moves, result, reason):
    return verify(get_rules("tictactoe"), moves, Result(result), Reason(reason))


@pytest.mark.parametrize(
    ("moves", "right", "by_the_rules"),
    [
        (FIRST_WINS, {"first rules", "void arena-fault"}, "first"),
        (
            SECOND_TO_MOVE,
            {"first timeout", "first illegal-move", "void arena-fault"}
            | {
                f"{winner} {reason}"
                for winner in ("first", "second")
                for reason in ("resignation", "crash", "limit", "no-show")
            },
            None,
        ),
    ],
)
def test_every_result_with_every_reason(moves, right, by_the_rules):
    found = {f"{result} {why}": judged(moves, result, why) for result in Result for why in Reason}
    assert {ending for ending in found if found[ending].problem is None} == right
    assert {verification.result for verification in found.values()} == {by_the_rules}


@pytest.mark.parametrize(
    ("moves", "result", "reason", "by_the_rules", "problem"),
    [
        ([(0, 0), (0, 0)], "first", "crash", None, "move 2 is illegal"),
        ([(0, 3)], "void", "arena-fault", None, "move 1 is illegal"),
        ([*FIRST_WINS, (2, 2)], "first", "rules", "first", "move 6 comes after the end"),
        (FIRST_WINS, "draw", "rules", "first", "move 5 made the game a win for the first seat"),
        (FIRST_WINS, "first", "timeout", "first", "the rules had ended the game"),
        ([], "first", "rules", None, "unfinished"),
        ([], "first", "timeout", None, "that seat's own turn"),
    ],
)
def test_the_problem_is_named(moves, result, reason, by_the_rules, problem):
    found = judged(moves, result, reason)
    assert found.result == by_the_rules
    assert problem in found.problem
