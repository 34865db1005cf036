import pytest

from tests.support.command import ninefold


@pytest.mark.parametrize(
    ("arguments", "count"),
    [
        (["uttt", 3], 6336),
        (["gomoku", 1, "--moves", "-9,-9"], 24),
    ],
)
def test_it_prints_one_number(arguments, count):
    done = ninefold("perft", *arguments)
    assert (done.returncode, done.stdout, done.stderr) == (0, f"{count}\n", "")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["uttt", 13], "12"),
        (["uttt", 1, "--moves", "4,4 0,0"], "move 2: (0, 0) is in the top left board"),
    ],
)
def test_bad_input_gets_its_cause(arguments, cause):
    done = ninefold("perft", *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr
