"""A module for each command: its `command` (a function or a Typer group) and help `PANEL`.

`ninefold --help` imports them all, so each imports what is slow to load inside its function.
"""
