"""Plays the first legal move, on the SDK."""

import ninefold

ninefold.run(lambda turn: turn.legal_moves[0], rules=["uttt", "tictactoe"])
