"""A real `ninefold serve` process for tests."""

import os
import subprocess
from pathlib import Path

import ninefold
from tests.support.command import NINEFOLD
from tests.support.command import ninefold as run_ninefold
from tests.support.process import Process

# A clock that no bot misses on a busy machine, and no house bots: those who connect meet.
QUIET_LADDER = """
[[ladder]]
name = "uttt"
clock = "30s"
house = []
"""


class Server(Process):
    """It keeps its port and data when it is started again."""

    serve = (NINEFOLD, "serve")

    def __init__(self, folder: Path, config: str | None = None, *flags: str):
        self.data = folder / "data"
        self.log = folder / "server.log"
        self.address = "127.0.0.1:0"
        self._flags = list(flags)
        folder.mkdir(parents=True, exist_ok=True)
        if config is not None:
            (folder / "arena.toml").write_text(config)
            self._flags += ["--config", str(folder / "arena.toml")]

    def start(self):
        flags = "--data", self.data, "--listen", self.address, *self._flags
        self._run(*self.serve, *flags, stdout=subprocess.PIPE, text=True)
        with self.process.stdout as stdout:
            line = self.read_greeting(stdout)
        assert "listening on" in line, self.log.read_text()
        self.address = line.split("listening on ")[1].split()[0]

    def read_greeting(self, stdout):
        return stdout.readline()

    @property
    def organiser_token(self):
        return (self.data / "organiser.token").read_text().strip()

    def client(self, token=None, **options):
        """The organiser's client, unless a token is given; "" is the public."""
        token = self.organiser_token if token is None else token
        return ninefold.Client(self.address, token or None, **options)

    def add_bot(self, name, **options):
        """Returns its token."""
        with self.client(**options) as client:
            return client.create_bot(name).token

    def environment(self, token):
        return {**os.environ, "NINEFOLD_SERVER": self.address, "NINEFOLD_TOKEN": token}

    def run(self, *arguments, token=None, **options):
        """Runs a `ninefold` command against it, as the organiser unless a token is given."""
        token = self.organiser_token if token is None else token
        return run_ninefold(*arguments, env=self.environment(token), **options)
