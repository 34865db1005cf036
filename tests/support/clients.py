"""The six starters, made and built as an author would."""

import os
import shutil
import subprocess

import pytest

from tests.support.command import ninefold

TOOLS = {
    "go": ["go"],
    "rust": ["cargo", "cc"],
    "java": ["javac", "mvn"],
    "typescript": ["node", "npm"],
    "cpp": ["g++", "pkg-config", "protoc", "grpc_cpp_plugin"],
    "python": [],
}
LANGUAGES = list(TOOLS)
BUILD_TIMEOUT_S = 1800


def need(*tools):
    if missing := [tool for tool in tools if not shutil.which(tool)]:
        pytest.skip(f"not installed: {', '.join(missing)}")


def make(folder, *targets, env=None, check=True):
    # The flags of a make that started these tests are not the author's.
    settings = {k: v for k, v in os.environ.items() if k not in ("MAKEFLAGS", "MFLAGS")}
    done = subprocess.run(
        [shutil.which("make"), *targets],
        cwd=folder,
        env=settings | (env or {}),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=BUILD_TIMEOUT_S,
    )
    assert not check or done.returncode == 0, done.stdout
    return done


def new_starter(language, folder):
    made = ninefold("new", language, folder)
    assert made.returncode == 0, made.stderr
    return folder


class Starters:
    """Builds each language from clean when it is first asked for, and only once."""

    def __init__(self, root):
        self._root = root
        self._builds = {}

    def built(self, language):
        need("make", *TOOLS[language])
        folder = self._root / f"my {language} bot"
        if language not in self._builds:
            self._builds[language] = make(new_starter(language, folder), "-j2", check=False)
        build = self._builds[language]
        assert build.returncode == 0, build.stdout
        return folder
