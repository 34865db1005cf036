"""A large ladder's history starts each fit from the one before, which must change no point."""

from array import array
from dataclasses import replace
from itertools import permutations
from random import Random

import pytest

from ninefold_server.model.game import Version
from ninefold_server.model.ratings import GameHistory
from ninefold_server.rating import history
from ninefold_server.rating.standings import standings


@pytest.mark.parametrize("seed", range(5))
def test_points_from_a_guess_are_the_standings_of_their_time(monkeypatch, seed):
    monkeypatch.setattr(history, "_LEAST_ROWS_TO_GUESS", 0)
    rng, versions = Random(seed), {number: Version(f"bot-{number}") for number in range(12)}
    pairs = list(permutations(versions, 2))
    # Versions keep joining, and the later ones are much stronger.
    played = [rng.sample(range(3 + n // 100), 2) for n in range(1000)]
    played = [
        (one, other, rng.choices(range(3), (3**one, 2, 3**other))[0]) for one, other in played
    ]
    games = array("i", [3 * pairs.index((one, other)) + column for one, other, column in played])
    past = GameHistory(array("i", [seat for pair in pairs for seat in pair]), games)

    points = list(history.milestones(past, versions, 2, range(10, 250, 20)))

    assert len(points) == 12
    for end, point in points:
        tally = {}
        for one, other, column in played[:end]:
            tally.setdefault((versions[one], versions[other]), [0, 0, 0])[column] += 1
        (row,) = (row for row in standings(tally) if row.version == versions[2])
        near = {key: pytest.approx(getattr(row, key), abs=0.1) for key in ("elo", "low", "high")}
        assert point == replace(row, **near)
