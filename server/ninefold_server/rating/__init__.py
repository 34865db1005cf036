"""Elo from results. No I/O."""

PROVISIONAL_BELOW_GAMES = 100
