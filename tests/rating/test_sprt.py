import json
import math
import random
from dataclasses import astuple
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ninefold_server.model.errors import InputError
from ninefold_server.rating.sprt import Decision, Sprt, estimate

CASES = json.loads((Path(__file__).parents[1] / "vectors/sprt.json").read_text())["cases"]
PAIRS = st.lists(st.integers(0, 3) | st.integers(0, 10**6), min_size=5, max_size=5)


@pytest.mark.parametrize("case", CASES)
def test_vectors(case):
    found = estimate(case["pairs"])
    assert (found.elo, found.low, found.high) == pytest.approx(
        (case["elo"], *case["ci95"]), abs=0.01
    )
    assert found.los == pytest.approx(case["los"], abs=1e-4)
    for test in case["llr"]:
        llr = Sprt(test["elo0"], test["elo1"]).llr(case["pairs"])
        assert llr == pytest.approx(test["llr"], abs=0.001)


@given(PAIRS)
def test_any_counts_give_a_finite_interval_that_mirrors(pairs):
    found, mirror = estimate(pairs), estimate(pairs[::-1])
    assert all(map(math.isfinite, astuple(found)))
    assert found.low < found.elo < found.high
    assert astuple(found) == pytest.approx(
        (-mirror.elo, -mirror.high, -mirror.low, 1 - mirror.los), abs=1e-4
    )
    assert (found.low > 0) == (found.los > 0.975)


@given(PAIRS, st.integers(-1000, 999), st.integers(1, 2000))
def test_the_llr_mirrors(pairs, elo0, width):
    elo1 = min(1000, elo0 + width)
    mirror = Sprt(-elo1, -elo0).llr(pairs[::-1])
    assert Sprt(elo0, elo1).llr(pairs) == pytest.approx(-mirror, rel=1e-6, abs=1e-4)


def test_no_pairs_say_nothing():
    found = estimate([0] * 5)
    assert (found.elo, found.los) == pytest.approx((0, 0.5))
    assert found.high > 1000
    assert Sprt(0, 10).llr([0] * 5) == 0


def test_a_few_equal_pairs_prove_little():
    assert estimate([0, 0, 0, 0, 3]).low < 0 < estimate([0, 0, 0, 0, 10]).low < 200
    assert estimate([0, 0, 5, 0, 0]).high > 100
    assert estimate([0, 0, 0, 1, 0]).los < 0.9
    assert Sprt(0, 10).decide([0, 0, 0, 0, 20]) is Decision.UNDECIDED


def test_many_equal_pairs_decide():
    assert Sprt(0, 10).decide([0, 0, 0, 0, 110]) is Decision.PASS
    assert Sprt(0, 10).decide([0, 0, 110, 0, 0]) is Decision.FAIL


@pytest.mark.parametrize("bounds", [(5, 5), (5, 0), (0, 1001), (math.nan, 5), (0, math.inf)])
def test_bad_bounds_are_refused(bounds):
    with pytest.raises(InputError, match="ELO0 below ELO1"):
        Sprt(*bounds)


def test_a_bot_that_is_no_better_passes_about_one_time_in_twenty():
    sprt, chance, runs, passes = Sprt(0, 60), random.Random(1), 1000, 0
    for _ in range(runs):
        pairs = [0] * 5
        while (decision := sprt.decide(pairs)) is Decision.UNDECIDED:
            pairs[chance.choices(range(5), (13, 18, 38, 18, 13))[0]] += 1
        passes += decision is Decision.PASS
    assert 0.03 <= passes / runs <= 0.065
