from functools import cache
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ninefold.rules import IllegalMoveError, Result, get_rules
from tests.support.positions import with_stones

LIMIT = 1_000_000
DIRECTIONS = [(0, 1), (1, 0), (1, 1), (1, -1)]
ENDLESS = get_rules("gomoku")


def test_perfect_classic_play_draws():
    @cache
    def value_for_x(position):
        if position.result is not None:
            return {Result.FIRST: 1, Result.DRAW: 0, Result.SECOND: -1}[position.result]
        choose = min if position.seat else max
        return choose(value_for_x(position.play(move)) for move in position.legal_moves())

    assert value_for_x(get_rules("tictactoe").start()) == 0
    assert value_for_x.cache_info().currsize == 5478


@given(
    st.tuples(*[st.integers(-LIMIT + 4, LIMIT - 4)] * 2),
    st.sampled_from(DIRECTIONS),
    st.permutations(range(5)),
)
def test_five_win_anywhere_on_the_endless_board_in_any_order(start, direction, order):
    line = [(start[0] + n * direction[0], start[1] + n * direction[1]) for n in order]
    elsewhere = [(-50 if start[0] > 0 else 50, 2 * n) for n in range(4)]
    assert with_stones("gomoku", line, elsewhere).result is Result.FIRST


@pytest.mark.parametrize(
    ("rules_id", "result"), [("gomoku", "first"), ("gomoku-15", "first"), ("gomoku-15-exact", None)]
)
def test_six_win_unless_the_line_must_be_exact(rules_id, result):
    six = [(7, column) for column in (0, 1, 2, 4, 5, 3)]
    assert with_stones(rules_id, six, [(0, 2 * n) for n in range(5)]).result == result


def test_a_line_does_not_wrap_round_the_edge():
    wrapped = [(3, 12), (3, 13), (3, 14), (4, 0), (4, 1)]
    assert with_stones("gomoku-15", wrapped, [(0, 2 * n) for n in range(4)]).result is None


@pytest.mark.parametrize("size", [15, 20])
def test_a_full_board_is_drawn(size):
    cells = list(product(range(size), repeat=2))
    first, second = ([(r, c) for r, c in cells if (r + c // 2) % 2 == seat] for seat in (0, 1))
    assert with_stones(f"gomoku-{size}", first, second).result is Result.DRAW


def test_the_endless_game_is_drawn_at_move_1000_unless_that_move_wins():
    apart = [(-3 * n, 7) for n in range(1, 1001)]
    assert ENDLESS.replay(apart[:999]).result is None
    assert ENDLESS.replay(apart).result is Result.DRAW
    line = [(5, column) for column in range(5)]
    assert with_stones("gomoku", apart[:500], apart[500:995] + line).result is Result.SECOND
    with pytest.raises(IllegalMoveError, match=r"move 1001: .* after the end"):
        ENDLESS.replay([*apart, (9, 9)])


coordinates = st.integers(-4, 4) | st.integers(LIMIT - 2, LIMIT) | st.integers(-LIMIT, 2 - LIMIT)


@given(st.lists(st.tuples(coordinates, coordinates), min_size=1, max_size=8, unique=True))
def test_the_endless_board_lists_the_empty_cells_within_two_of_a_stone(stones):
    position = ENDLESS.start()
    assert position.legal_moves() == ((0, 0),)
    for stone in stones:
        position = position.play(stone)
        position.legal_moves()
    steps = list(product(range(-2, 3), repeat=2))
    near = {(row + down, column + right) for row, column in stones for down, right in steps}
    expected = sorted(cell for cell in near - set(stones) if max(map(abs, cell)) <= LIMIT)
    assert list(position.legal_moves()) == list(ENDLESS.replay(stones).legal_moves()) == expected


@given(st.lists(st.tuples(coordinates, coordinates), min_size=1, max_size=8, unique=True))
def test_the_view_is_small_and_holds_the_last_move(stones):
    for axis, shown in enumerate(ENDLESS.replay(stones).view()):
        assert 9 <= len(shown) <= 21 and shown[0] >= -LIMIT and shown[-1] <= LIMIT
        assert stones[-1][axis] in shown
        along = [stone[axis] for stone in stones]
        if max(along) - min(along) <= 16:
            assert set(along) <= set(shown)


def test_the_order_of_stones_does_not_matter_but_their_seats_do():
    position = ENDLESS.replay([(0, 0), (1, 1), (-1, 0)])
    assert {position} == {ENDLESS.replay([(-1, 0), (1, 1), (0, 0)])}
    assert position != ENDLESS.replay([(1, 1), (0, 0), (-1, 0)])
    assert hash(position) != hash(ENDLESS.replay([(0, 0), (1, 1), (-2, 0)]))


def test_str_draws_the_board_and_the_result():
    position = with_stones("tictactoe", [(0, 0), (1, 1), (2, 2)], [(0, 1), (0, 2)])
    assert str(position) == "  0 1 2\n0 X O O\n1 . X .\n2 . . X\nX won"
