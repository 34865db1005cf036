import shutil
import sys

import pytest

from ninefold.rules import Result
from ninefold_server.model.bot_spec import parse_bot
from ninefold_server.model.errors import InputError
from ninefold_server.model.game import Reason
from ninefold_server.processes.unsandboxed import UnsandboxedLauncher
from tests.support.programs import BOTS, RULES_OF, heard, play, rude, sdk_bot


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "my bots").mkdir()
    shutil.copy(BOTS / "rude.py", "my bots/rude.py")


def script(path, text, mode=0o755):
    path.write_bytes(text.encode())
    path.chmod(mode)


@pytest.mark.parametrize(("dialect", "folder"), [("codingame", "."), ("gomocup", "my bots")])
def test_a_relative_script_runs_here_and_a_brain_in_its_own_folder(dialect, folder, tmp_path):
    bot = f"{dialect}:{sys.executable} -S 'my bots/rude.py' {dialect} polite ."
    assert play(bot, RULES_OF[dialect])[0].reason is Reason.RULES
    assert len(heard(tmp_path / folder)) == 1


def test_a_brain_keeps_its_file_name_and_finds_the_files_that_its_command_names(tmp_path):
    text = f'echo "$0" > name; cp "${{1#*=}}" copy; exec {sys.executable} rude.py gomocup polite'
    script(tmp_path / "engine", f"#!/bin/sh\n{text}\n")
    (tmp_path / "my bots/pbrain-link").symlink_to(tmp_path / "engine")
    (tmp_path / "weights.txt").write_text("7")
    [record] = play("gomocup:'my bots/pbrain-link' --weights=weights.txt", "gomoku-15")
    assert record.reason is Reason.RULES
    assert (tmp_path / "my bots/name").read_text() == f"{tmp_path}/my bots/pbrain-link\n"
    assert (tmp_path / "my bots/copy").read_text() == "7"


@pytest.mark.parametrize("dialect", ["codingame", "gomocup", "grpc"])
@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("./nothing", "there is no such file"),
        ("no-such-program", "not on the PATH; check"),
        (f"{sys.executable} -u nothing.py", "cannot run nothing.py"),
        ("'./my bots'", "it is a folder"),
        ("'my bots/rude.py'", "chmod"),
        ("no-interpreter", "write ./no-interpreter"),
        ("./no-interpreter", "needs a #! line"),
        ("./crlf", "must not end in CRLF"),
    ],
)
def test_a_command_that_cannot_run_is_a_usage_error(dialect, command, words, tmp_path):
    script(tmp_path / "no-interpreter", "echo 4 4\n")
    script(tmp_path / "crlf", "#!/bin/sh\r\necho 4 4\r\n")
    with pytest.raises(InputError, match=words):
        play(f"{dialect}:{command}", "gomoku-15")


def test_a_program_that_vanishes_in_mid_match_voids_the_game(tmp_path):
    script(tmp_path / "bot", '#!/bin/sh\nrm "$0"\n')
    first, second = play("codingame:./bot", "uttt", games=2)
    assert (first.reason, second.result) == (Reason.CRASH, Result.VOID)


class Watched(UnsandboxedLauncher):
    """Launches plainly, but asks for what a sandbox asks for, and notes the hooks."""

    may_reuse = has_network = False

    def __init__(self, command):
        super().__init__(command)
        self.calls = []

    async def launch(self, extra_env=None, *, socket=None):
        process = await super().launch(extra_env, socket=socket)
        process.pause = lambda: self.calls.append("pause")
        process.resume = lambda: self.calls.append("resume")
        process.cpu_ms = lambda: 7.0 * self.calls.count("resume")
        return process


@pytest.mark.parametrize("dialect", ["codingame", "gomocup", "grpc"])
def test_another_launcher_lends_slots_measure_and_forbid_reuse(dialect, tmp_path):
    bot = sdk_bot("polite", tmp_path) if dialect == "grpc" else rude(dialect, "polite", tmp_path)
    launcher = Watched(parse_bot(bot).command)
    records = play(bot, RULES_OF.get(dialect, "tictactoe"), games=2, launcher=launcher)
    assert len(heard(tmp_path)) == 2
    cpu_ms = [ms for record in records for ms in record.cpu_ms[::2]]
    assert set(cpu_ms) == {7}
    assert " ".join(launcher.calls).count("pause resume") >= len(cpu_ms)
