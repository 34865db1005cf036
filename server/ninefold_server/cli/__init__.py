"""The `ninefold` command."""

import errno
import io
import os
import pkgutil
import sys
from importlib import import_module
from typing import Annotated

import typer

from ninefold.rules import IllegalMoveError, UnknownRulesError
from ninefold_server.cli import commands
from ninefold_server.cli.overview import Overview
from ninefold_server.model.errors import InputError, NinefoldError
from ninefold_server.model.text import printable

_HELP = """A bot arena for Ultimate Tic-Tac-Toe and its relatives.

Example: ninefold demo --games 20
"""
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main() -> None:
    # A name that the terminal's encoding lacks is no reason to stop.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run()
    except (InputError, IllegalMoveError, UnknownRulesError) as error:
        _fail(error, 2)
    except NinefoldError as error:
        _fail(error, 1)
    except BrokenPipeError:
        # The reader left, as `head` does.
        _drop_output()
    except OSError as error:
        if error.errno not in _NO_ROOM:
            raise
        _drop_output()
        where = error.filename or "the output"
        _fail(NinefoldError(f"cannot write {where}: {error.strerror}; make room and try again"), 1)


def _run() -> None:
    try:
        _application(sys.argv[1:2])(prog_name="ninefold")
    finally:
        try:
            print(end="", flush=True)
        except BrokenPipeError:
            # The command's own exit status stands.
            _drop_output()


def _drop_output() -> None:
    """Python would complain again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _application(first_word: list[str]) -> typer.Typer:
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


def _fail(error: Exception, status: int) -> None:
    print(f"ninefold: {printable(str(error), lines=True)}", file=sys.stderr)
    sys.exit(status)
