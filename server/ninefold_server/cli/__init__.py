"""The `ninefold` command."""

import atexit
import errno
import gc
import io
import os
import sys

from ninefold.rules import IllegalMoveError, RulesError, UnknownRulesError
from ninefold_server.model.errors import InputError, NinefoldError
from ninefold_server.model.text import printable

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def main() -> None:
    # A name that the terminal's encoding lacks is no reason to stop.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        _run()
    except (InputError, IllegalMoveError, UnknownRulesError) as error:
        _fail(error, 2)
    except (NinefoldError, RulesError) as error:
        _fail(error, 1)
    except OSError as error:
        if _reader_left(error):
            return _drop_output()
        if error.errno not in _NO_ROOM:
            raise
        _drop_output()
        where = error.filename or "the output"
        _fail(NinefoldError(f"cannot write {where}: {error.strerror}; make room and try again"), 1)


def _run() -> None:
    # Imports make many objects and little garbage. Looking through them slows the start and exit.
    gc.set_threshold(10_000, 2, 10)
    atexit.register(gc.freeze)
    # The demo's bots import this package too, and have no use for Typer.
    from ninefold_server.cli.application import application_for

    try:
        application_for(sys.argv[1:2])(prog_name="ninefold")
    finally:
        try:
            print(end="", flush=True)
        except OSError as error:
            if not _reader_left(error):
                raise
            # The command's own exit status stands.
            _drop_output()


def _reader_left(error: OSError) -> bool:
    """Whether the output's reader has gone, as `head` does. Windows calls that "invalid"."""
    is_invalid = os.name == "nt" and error.errno == errno.EINVAL and not error.filename
    return isinstance(error, BrokenPipeError) or (is_invalid and not getattr(error, "winerror", 0))


def _drop_output() -> None:
    """Discards unwritten output, or Python would complain again when it flushes at exit."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _fail(error: Exception, status: int) -> None:
    print(f"ninefold: {printable(str(error), lines=True)}", file=sys.stderr)
    sys.exit(status)
