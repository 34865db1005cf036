import json
from pathlib import Path

import pytest

from ninefold.rules import RULES, get_rules
from ninefold.rules.perft import perft

VECTORS = Path(__file__).parents[1] / "vectors"
GAMES = [json.loads(line) for line in (VECTORS / "games.jsonl").read_text().splitlines()]
PERFT = json.loads((VECTORS / "perft.json").read_text())
QUICK_DEPTH = 6


def test_every_rule_set_has_games():
    assert {game["rules"] for game in GAMES} == set(RULES)


@pytest.mark.parametrize("game", GAMES, ids=lambda game: f"{game['rules']}: {game['case']}")
def test_a_game_ends_as_recorded(game):
    position, counts = get_rules(game["rules"]).start(), []
    for move in game["moves"]:
        counts.append(len(position.legal_moves()))
        position = position.play(tuple(move))
    assert position.result == game["result"]
    assert counts == game.get("legal_counts", counts)


@pytest.mark.parametrize("case", PERFT, ids=lambda case: f"{case['rules']}: {len(case['moves'])}")
def test_perft(case):
    position = get_rules(case["rules"]).replay(map(tuple, case["moves"]))
    # Depth 6 is the first that tells uttt from uttt-open. The other two differ only in results.
    quick = 4 if case["rules"] in ("uttt-both", "uttt-codingame") else QUICK_DEPTH
    nodes = [1, *case["nodes"][:quick]]
    assert [perft(position, depth) for depth in range(len(nodes))] == nodes
