"""Elo from results. No I/O."""
