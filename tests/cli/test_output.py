import os
import subprocess

import pytest

from tests.support.command import NINEFOLD

RESULTS = "first,second,result\nZoë,Иван,1-0\n".encode()
BUFFERED = {key: value for key, value in os.environ.items() if key != "PYTHONUNBUFFERED"}


def rate(*flags, stdout=subprocess.PIPE, **environment):
    return subprocess.run(
        [NINEFOLD, "rate", "-", *flags],
        input=RESULTS,
        stdout=stdout,
        stderr=subprocess.PIPE,
        env=BUFFERED | environment,
    )


def test_a_csv_file_holds_every_name_in_any_locale():
    done = rate("--csv", LC_ALL="C", PYTHONUTF8="0", PYTHONCOERCECLOCALE="0")
    assert [row.split(",")[1] for row in done.stdout.decode().splitlines()[1:]] == ["Zoë", "Иван"]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="it needs /dev/full")
@pytest.mark.parametrize("flags", [[], ["--csv"]], ids=["table", "csv"])
def test_a_full_disk_is_named(flags):
    with open("/dev/full", "wb") as full:
        done = rate(*flags, stdout=full)
    assert done.returncode == 1
    assert done.stderr.decode().splitlines() == [
        "ninefold: cannot write the output: No space left on device; make room and try again"
    ]
