import json
from pathlib import Path

from tests.support.command import ninefold

VECTORS = Path(__file__).parents[1] / "vectors/games.jsonl"
RIGHT = '{"rules": "uttt", "moves": [[4, 4]], "result": "first", "reason": "timeout", "clock": 1}\n'
WRONG = '{"id": "g\\u001b", "rules": "uttt", "moves": [[4, 4], [0, 0]], "result": "first"}\n'


def test_the_vectors_are_right():
    done = ninefold("verify", VECTORS, "--json")
    assert done.returncode == 0
    assert [(row["ok"], row["result"], row["problem"]) for row in json.loads(done.stdout)] == [
        (True, json.loads(line)["result"], None) for line in VECTORS.read_text().splitlines()
    ]


def test_a_wrong_record_in_json():
    done = ninefold("verify", "-", "--json", input=WRONG + RIGHT)
    wrong, right = json.loads(done.stdout)
    assert done.returncode == 1
    assert (wrong["ok"], wrong["problem"][:17]) == (False, "move 2 is illegal")
    assert right == {"line": 2, "id": "", "ok": True, "result": None, "problem": None}


def test_a_wrong_record_in_words():
    done = ninefold("verify", "-", input=RIGHT + WRONG)
    assert done.returncode == 1
    assert done.stdout.startswith(r"Line 2 (game g\x1b): move 2 is illegal")
    assert done.stdout.endswith("Games checked: 2. Wrong: 1.\n")


def test_a_malformed_file_prints_no_json():
    done = ninefold("verify", "-", "--json", input=RIGHT + '{"rules": "uttt"}')
    assert (done.returncode, done.stdout) == (2, "")
    assert 'stdin, line 2: "moves" is missing' in done.stderr


def test_an_empty_file_is_pointed_out():
    done = ninefold("verify", "-", "--json", input="")
    assert (done.returncode, json.loads(done.stdout)) == (0, [])
    assert "no games" in done.stderr
