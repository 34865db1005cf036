"""Competitions: from a roster to final standings."""
