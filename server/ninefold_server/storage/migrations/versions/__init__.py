"""A file for each revision, numbered in order."""
