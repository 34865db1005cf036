"""Gathers the commands into one Typer application."""

import pkgutil
from importlib import import_module
from typing import Annotated

import typer

from ninefold_server.cli import commands
from ninefold_server.cli.overview import Overview

_HELP = """A bot arena for Ultimate Tic-Tac-Toe and its relatives.

Example: ninefold demo --games 20
"""


def application_for(first_word: list[str]) -> typer.Typer:
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    named = [word for word in first_word if word in names]
    application = typer.Typer(
        cls=Overview,
        help=_HELP,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        # Rich's help takes as long to import as every command together.
        rich_markup_mode="rich" if named else None,
    )
    application.callback()(_options)
    for name in named or names:
        module = import_module(f"{commands.__name__}.{name}")
        if isinstance(module.command, typer.Typer):
            application.add_typer(module.command, name=name, rich_help_panel=module.PANEL)
        else:
            application.command(name, rich_help_panel=module.PANEL)(module.command)
    return application


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"ninefold {version('ninefold')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    pass
