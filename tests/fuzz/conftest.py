import pytest

from ninefold_server.model.errors import InputError

_LONGEST_REFUSAL = 2000


@pytest.fixture(scope="session")
def read_or_refuse(tmp_path_factory):
    """What `read` makes of a file with these bytes; None if it is refused as it should be."""
    path = tmp_path_factory.mktemp("fuzz") / "input"

    def read_or_refuse(read, data):
        path.write_bytes(data)
        try:
            return read(path)
        except InputError as error:
            assert str(error).startswith(str(path)), "a refusal names the file"
            assert len(str(error)) < _LONGEST_REFUSAL, "a refusal does not echo a huge input"
            return None

    return read_or_refuse
