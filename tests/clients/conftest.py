import signal

import pytest

from tests.support.clients import Starters


@pytest.fixture(scope="session")
def starters(tmp_path_factory):
    return Starters(tmp_path_factory.mktemp("starters"))


@pytest.fixture(autouse=True)
def _ctrl_c_is_not_ignored():
    """A test run in the background ignores SIGINT. Bots would inherit that, and Java keeps it."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)
