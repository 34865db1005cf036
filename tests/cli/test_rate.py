import csv
import json
from pathlib import Path

import pytest

from tests.support.command import ninefold

CASE = json.loads((Path(__file__).parents[1] / "vectors/rating.json").read_text())["sets"][0]
RECORDS = """
{"ladder": "x", "first": "ada", "second": "house:greedy", "result": "first"}
{"ladder": "x", "first": "ada", "second": "house:greedy", "result": "void"}
{"rules": "uttt", "first": "Ada", "second": "=bo", "result": "second"}
"""


def test_a_spreadsheet_of_the_vectors(tmp_path):
    rows = ["Spring league", "First;Second;Result"]
    for first, second, *counts in CASE["rows"]:
        for score, count in zip(("1", "0,5", "0"), counts, strict=True):
            rows += [f"{first};{second};{score}"] * count
    (tmp_path / "league.csv").write_bytes("\r\n".join(rows).encode("utf-16"))
    done = ninefold("rate", tmp_path / "league.csv", "--json")
    assert (done.returncode, done.stderr) == (0, "")
    elo = {row["bot"]: row["elo"] for row in json.loads(done.stdout)}
    assert elo == pytest.approx(CASE["fit"]["ratings"], abs=0.06)


def test_each_ladder_is_fitted_by_itself():
    done = ninefold("rate", "-", "--csv", input=RECORDS)
    rows = list(csv.DictReader(done.stdout.splitlines()))
    assert [(row["ladder"], row["rules"], row["rank"], row["bot"]) for row in rows] == [
        ("", "uttt", "1", "'=bo"),
        ("", "uttt", "2", "Ada"),
        ("x", "", "1", "ada"),
        ("x", "", "2", "house:greedy"),
    ]
    assert rows[3]["elo"] == "1000.0"
    assert "Not rated: 1 game (void)" in done.stderr
    assert "'Ada', 'ada'" in done.stderr


def test_the_table():
    shown = ninefold("rate", "-", input=RECORDS).stdout
    assert shown.index("uttt") < shown.index("=bo") < shown.index("Ladder x") < shown.index("1000?")


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--json"], 'stdin, line 2: "result" is "win"'), (["--json", "--csv"], "not both")],
)
def test_refusals(flags, message):
    done = ninefold("rate", "-", *flags, input="first,second,result\nada,bo,win\n")
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
