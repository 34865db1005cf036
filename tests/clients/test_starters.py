"""Each starter, from `ninefold new` to a file that can be submitted."""

import json
import os
import shlex
import shutil
import subprocess
import sys

import pytest

from tests.support.checking import check_all, failures, skips
from tests.support.clients import BUILD_TIMEOUT_S, LANGUAGES, make, new_starter
from tests.support.command import ninefold

pytestmark = pytest.mark.timeout(BUILD_TIMEOUT_S)
every_language = pytest.mark.parametrize("language", LANGUAGES)
only_in_ci = pytest.mark.skipif(not os.environ.get("CI"), reason="slow; set CI=1 to run it")

# They need a bot that offers several games at once, or several rule sets.
MAY_NOT_APPLY = {"several-turns", "other-rules"}
RUNTIMES = {".jar": ["java", "-jar"], ".js": ["node"], ".py": [sys.executable], "": []}


@every_language
def test_a_starter_passes_every_scenario_from_any_folder(starters, language):
    bot = f"grpc:{shlex.quote(str(starters.built(language) / 'bot'))}"
    # With more time than the command gives: on a busy machine a JVM takes seconds to start.
    report = check_all({language: bot}, launch=60, step=30)[language]
    assert failures(report) == {}
    assert skips(report).keys() <= MAY_NOT_APPLY


@every_language
def test_make_run_plays_a_match_unless_there_is_a_token(starters, language):
    folder = starters.built(language)
    assert "house:random" in make(folder, "--silent", "run").stdout
    settings = {"NINEFOLD_TOKEN": "token", "NINEFOLD_SERVER": "not an address"}
    refused = make(folder, "--silent", "run", env=settings, check=False)
    assert refused.returncode != 0
    assert "not an address" in refused.stdout


@only_in_ci
@every_language
def test_a_starter_is_free_of_lint(starters, language):
    make(starters.built(language), "lint")


@only_in_ci
@every_language
def test_the_dist_file_runs_by_itself(starters, language, tmp_path):
    folder = starters.built(language)
    make(folder, "dist")
    (made,) = (folder / "dist").iterdir()
    command = [*RUNTIMES[made.suffix], shutil.copy(made, tmp_path)]
    done = ninefold("check", f"grpc:{shlex.join(command)}", "--scenario", "hello", "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    assert [scenario["status"] for scenario in json.loads(done.stdout)["scenarios"]] == ["passed"]


@every_language
def test_git_ignores_all_that_is_built(starters, language, tmp_path):
    def unignored_files(folder):
        git = ["git", "--git-dir", tmp_path / "git", "--work-tree", folder]
        subprocess.run([*git, "init", "--quiet"], check=True)
        return subprocess.check_output([*git, "ls-files", "-o", "--exclude-standard"], cwd=folder)

    built = unignored_files(starters.built(language))
    assert built == unignored_files(new_starter(language, tmp_path / "fresh"))


@pytest.mark.parametrize(
    ("language", "tool"),
    [("go", "go"), ("rust", "cargo"), ("java", "javac"), ("typescript", "node"), ("cpp", "g++")],
)
def test_a_missing_tool_is_named(language, tool, tmp_path):
    folder = new_starter(language, tmp_path / "bot")
    (tmp_path / "find").symlink_to(shutil.which("find"))
    done = make(folder, env={"PATH": str(tmp_path), "JAVA_HOME": ""}, check=False)
    assert done.returncode != 0
    assert f"{tool} is missing" in done.stdout
