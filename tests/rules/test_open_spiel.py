"""OpenSpiel implements three of the rule sets independently."""

from random import Random

import pytest

from ninefold.rules import Result, get_rules

pyspiel = pytest.importorskip("pyspiel")

RESULTS = {1: Result.FIRST, 0: Result.DRAW, -1: Result.SECOND}


def flat_actions(state, position):
    return {divmod(action, position.rules.size): [action] for action in state.legal_actions()}


def ultimate_actions(state, position):
    """There, a free move is two actions: a small board, then a cell of it."""

    def move(board, cell):
        return board // 3 * 3 + cell // 3, board % 3 * 3 + cell % 3

    actions = state.legal_actions()
    if state.action_to_string(actions[0]).startswith("Choose"):
        return {
            move(board, cell): [board, cell]
            for board in actions
            for cell in state.child(board).legal_actions()
        }
    return {move(state.history()[-1], cell): [cell] for cell in actions}


@pytest.mark.parametrize(
    ("rules_id", "name", "actions_by_move", "games", "least_results"),
    [
        ("uttt", "ultimate_tic_tac_toe", ultimate_actions, 300, 3),
        ("tictactoe", "tic_tac_toe", flat_actions, 300, 3),
        ("gomoku-15", "gomoku", flat_actions, 40, 2),
    ],
)
def test_random_games_agree(rules_id, name, actions_by_move, games, least_results):
    rng, game, results = Random(1), pyspiel.load_game(name), set()
    for _ in range(games):
        state, position = game.new_initial_state(), get_rules(rules_id).start()
        while not state.is_terminal():
            actions = actions_by_move(state, position)
            assert set(position.legal_moves()) == actions.keys()
            assert position.seat == state.current_player()
            move = rng.choice(position.legal_moves())
            position = position.play(move)
            for action in actions[move]:
                state.apply_action(action)
        assert position.result is RESULTS[state.returns()[0]]
        results.add(position.result)
    assert len(results) >= least_results
