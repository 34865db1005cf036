import threading
from concurrent.futures import Future

import pytest

import ninefold
from tests.support.scripted_arena import PATIENCE_S, ScriptedArena


@pytest.fixture
def scripted():
    with ScriptedArena() as arena:
        yield arena


@pytest.fixture
def play(scripted):
    """Runs a bot on a thread. Gives its first call, with `exit_status()` to await its end."""
    calls = []

    def start(bot=lambda turn: turn.legal_moves[0], *arguments, **options):
        ended = Future()

        def run():
            try:
                ninefold.run(bot, *arguments, server=scripted.address, token="secret", **options)
            except SystemExit as error:
                ended.set_result(error.code)
            else:
                ended.set_result(0)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        call = scripted.accept()
        call.thread, call.exit_status = thread, lambda: ended.result(PATIENCE_S)
        calls.append(call)
        return call

    yield start
    for call in calls:
        call.end()
        call.exit_status()
