import pytest

from tests.support.clients import Starters


@pytest.fixture(scope="session")
def starters(tmp_path_factory):
    return Starters(tmp_path_factory.mktemp("starters"))
