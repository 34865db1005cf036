"""`history`, `versus` and `rate`, on a real server's ladder."""

import csv
import json
from pathlib import Path

import pytest

from ninefold import _client
from tests.support.arena import QUIET_LADDER, Server
from tests.support.command import ninefold


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    config = QUIET_LADDER.replace("[]", '["random", "greedy"]')
    with Server(tmp_path_factory.mktemp("ladder"), config) as server:
        connect = ("connect", "house:greedy", "--version", "=v[2]", "--games", 22)
        assert server.run(*connect, token=server.add_bot("ada")).returncode == 0
        server.standings = json.loads(printed(server, "standings", "--json"))
        (server.ada,) = [row for row in server.standings if row["bot"] == "ada"]
        yield server


def printed(server, *arguments):
    result = server.run(*arguments, token="")
    assert result.returncode == 0, result.stderr
    return result.stdout


def test_history_ends_at_the_standings(server):
    points = json.loads(printed(server, "history", "ada", "--json"))
    assert [point["games"] for point in points[:3]] == [10, 15, 20]
    times = [point.pop("time") for point in points]
    assert times == sorted(times)
    assert points[-1] == server.ada
    rows = csv.DictReader(printed(server, "history", "Ada", "--csv").splitlines())
    assert [(row["time"], row["version"]) for row in rows] == [(time, "'=v[2]") for time in times]
    shown = printed(server, "history", "ada", "--version", "=v[2]", "--ladder", "uttt")
    assert shown.startswith("ada (=v[2]) on the ladder uttt")
    assert shown.count("±") == len(points)


def test_versus_adds_up_to_the_standings(server):
    rows = json.loads(printed(server, "versus", "ada", "--json"))
    others = [row["bot"] for row in server.standings if row != server.ada]
    assert [row["opponent"] for row in rows] == others
    for key in "games", "wins", "draws", "losses":
        assert sum(row[key] for row in rows) == server.ada[key]
    assert printed(server, "versus", "ada", "--csv").splitlines()[0] == ",".join(rows[0])
    assert "ada (=v[2])" in printed(server, "versus", "house:random")


def test_the_client_joins_the_pages(server, monkeypatch):
    with server.client() as client:
        whole = client.get_head_to_head("ada")
        monkeypatch.setattr(_client, "_LARGEST_PAGE", 1)
        assert client.get_head_to_head("ada") == whole
    assert len(whole.opponents) == 2


def test_rate_gives_the_servers_standings(server, tmp_path):
    (games := tmp_path / "games.jsonl").write_text(printed(server, "export"))
    rated = json.loads(ninefold("rate", games, "--json").stdout)
    assert rated == [row | {"ladder": "uttt", "rules": "uttt"} for row in server.standings]


def test_a_wrong_version_names_the_right_ones(server):
    result = server.run("history", "ada", "--version", "9")
    assert (result.returncode, result.stdout) == (2, "")
    assert "choose from =v[2]" in result.stderr


def test_the_server_has_not_loaded_numpy(server):
    with server.client() as client:
        assert client.get_rating_history("house:greedy").points
    assert "numpy" not in Path(f"/proc/{server.process.pid}/maps").read_text()
