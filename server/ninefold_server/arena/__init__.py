"""Accounts, ladders and the game log: who may do what, and what is played next."""
