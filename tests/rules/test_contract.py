"""What every rule set promises. A new one is tested as soon as it is in the registry."""

import copy
import pickle
from itertools import pairwise, product

import numpy
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ninefold.rules import RULES, IllegalMoveError, Result, Seat, UnknownRulesError, get_rules
from tests.support.positions import random_game

every_rule_set = pytest.mark.parametrize("rules_id", RULES)
few_games = settings(max_examples=5)
seeds = st.integers(0, 2**32)


def cells_in_view(position):
    return list(product(*position.view()))


@every_rule_set
def test_a_game_starts_empty_with_x_to_move(rules_id):
    start = RULES[rules_id].start()
    assert (start.ply, start.seat, start.last_move, start.result) == (0, Seat.FIRST, None, None)
    assert start.rules is get_rules(f" {rules_id.upper()} ")
    assert {start.at(cell) for cell in cells_in_view(start)} == {None}


@every_rule_set
@few_games
@given(seed=seeds)
def test_a_move_places_one_mark_and_passes_the_turn(rules_id, seed):
    game = random_game(rules_id, seed)
    for before, after in pairwise(game):
        assert (before.at(after.last_move), after.at(after.last_move)) == (None, before.seat)
        assert (after.ply, after.seat) == (before.ply + 1, before.seat.other)
    assert all(game[-1].at(after.last_move) is after.seat.other for after in game[1:])
    assert game[-1].result in (Result.FIRST, Result.SECOND, Result.DRAW)


@every_rule_set
@few_games
@given(seed=seeds)
def test_the_listed_moves_are_the_playable_ones(rules_id, seed):
    game = random_game(rules_id, seed)
    for position in [*game[:: len(game) // 20 + 1], game[-1]]:
        listed = position.legal_moves()
        assert len(set(listed)) == len(listed)
        assert bool(listed) == (position.result is None)
        for move in listed:
            assert position.play(move).last_move == move
        for cell in set(cells_in_view(position)) - set(listed):
            if position.rules.size is None and listed and position.at(cell) is None:
                assert position.play(cell).last_move == cell
            else:
                with pytest.raises(IllegalMoveError, match=rf"^\({cell[0]}, {cell[1]}\) \w+"):
                    position.play(cell)


@every_rule_set
@few_games
@given(seed=seeds)
def test_replayed_and_pickled_positions_are_the_same_in_every_way(rules_id, seed):
    game = random_game(rules_id, seed)
    assert len(set(game)) == len(game)
    for position in [*game[:3], game[len(game) // 2], *game[-2:]]:
        moves = [earlier.last_move for earlier in game[1 : position.ply + 1]]
        replayed = RULES[rules_id].replay(moves)
        for twin in replayed, pickle.loads(pickle.dumps(position)), copy.deepcopy(position):
            assert (twin, hash(twin), str(twin)) == (position, hash(position), str(position))
            assert (twin.ply, twin.last_move) == (position.ply, position.last_move)
            assert twin.seat is position.seat and twin.result is position.result
            assert twin.legal_moves() == position.legal_moves()


def test_positions_of_different_rule_sets_differ():
    starts = [rules.start() for rules in RULES.values()]
    assert [starts.count(start) for start in starts] == [1] * len(RULES)


@every_rule_set
@pytest.mark.parametrize("move", [(0.5, 1), ("0", "0"), (0,), (0, 0, 0), None, 4, "00", [[0], [0]]])
def test_what_is_no_move_is_illegal(rules_id, move):
    with pytest.raises(IllegalMoveError, match="two whole numbers"):
        RULES[rules_id].start().play(move)


@every_rule_set
@pytest.mark.parametrize("move", [[1, 2], (numpy.int64(1), numpy.int8(2)), numpy.array([1, 2])])
def test_other_spellings_of_a_move_become_plain_tuples(rules_id, move):
    assert repr(RULES[rules_id].start().play(move).last_move) == "(1, 2)"


@every_rule_set
def test_a_move_off_the_board_names_the_edges(rules_id):
    rules = RULES[rules_id]
    low, high = (-(10**6), 10**6) if rules.size is None else (0, rules.size - 1)
    for move in (low - 1, 0), (0, low - 1), (high + 1, 0), (0, high + 1):
        with pytest.raises(IllegalMoveError, match=f"off the board.* from {low} to {high}$"):
            rules.start().play(move)
        assert rules.start().at(move) is None
    for corner in product((low, high), repeat=2):
        assert rules.start().play(corner).at(corner) is Seat.FIRST


@every_rule_set
def test_replay_names_the_illegal_move(rules_id):
    with pytest.raises(IllegalMoveError, match=r"^move 2: \(0, 0\) is already taken$"):
        RULES[rules_id].replay([(0, 0), (0, 0)])


def test_an_unknown_rule_set_lists_the_known_ones():
    with pytest.raises(UnknownRulesError, match=r"'chess'.*uttt, .*gomoku-15-exact"):
        get_rules("chess")
