"""Where this arena keeps and runs hosted versions."""

import asyncio
import io
import logging
from pathlib import Path

from ninefold.rules import Seat
from ninefold_server.arena.settings import HostingSettings
from ninefold_server.arena.venue import Venue
from ninefold_server.model.bot_spec import ProgramSpec
from ninefold_server.model.errors import NinefoldError, StateError, UnavailableError
from ninefold_server.model.game import Reason
from ninefold_server.model.submission import Submission
from ninefold_server.players.local import LocalBot, open_bot
from ninefold_server.players.program import AbsentPlayer
from ninefold_server.referee.player import Player
from ninefold_server.sandbox.builds.store import BuiltBot
from ninefold_server.sandbox.hosting import Sandbox
from ninefold_server.sandbox.log import Log
from ninefold_server.sandbox.process import CommandError, MachineError
from ninefold_server.storage.bot_logs import BotLogs

_log = logging.getLogger(__name__)


class Site:
    def __init__(self, data: Path, settings: HostingSettings) -> None:
        self.settings = settings
        self.logs = BotLogs(data / "logs", settings.logs_mb << 20, settings.log_days * 86_400)
        self._data = data.absolute()
        self._sandbox: Sandbox | None = None
        self._why_off = "hosting is off in this arena's settings; bots can still `ninefold connect`"

    async def open(self) -> None:
        """Where the machine cannot host, the rest of the arena still works."""
        if not self.settings.enabled:
            return
        try:
            self._sandbox = await Sandbox.open(
                self.settings, hidden=[self._data], caches=self._data / "caches"
            )
        except StateError as error:
            self._why_off = str(error)
            _log.warning("%s", error)
            return
        for finding in self._sandbox.findings:
            if not finding.ok:
                _log.warning("hosting with weak limits; %s: %s", finding.name, finding.detail)

    async def close(self) -> None:
        if self._sandbox:
            await self._sandbox.close()

    @property
    def is_open(self) -> bool:
        return self._sandbox is not None

    @property
    def sandbox(self) -> Sandbox:
        """Raises StateError with the reason if hosting is off."""
        if self._sandbox is None:
            raise StateError(self._why_off)
        return self._sandbox

    def source_path(self, digest: str) -> Path:
        return self._data / "sources" / f"{digest}.zip"

    def build_path(self, digest: str) -> Path:
        return self._data / "builds" / digest

    def has_build(self, submission: Submission) -> bool:
        """A backup holds no builds, so a ready version may have none."""
        return self.build_path(submission.digest).is_dir()

    async def start(
        self, submission: Submission, venue: Venue, *, private_log: bool = True
    ) -> LocalBot:
        """The bot, on the game's core, until the venue closes. Raises a NinefoldError."""
        core = await venue.core(self.sandbox.cores)
        built = BuiltBot.load(self.build_path(submission.digest))
        if built is None:
            raise MachineError("its build is missing; restart the server to redo it")
        launcher = await self.sandbox.launcher(built, core)
        version = submission.version
        spec = ProgramSpec(version.bot, submission.dialect, ())
        return await venue.enter_async_context(
            open_bot(spec, launcher, version=version, private_log=private_log)
        )

    async def player(self, submission: Submission, venue: Venue, seat: Seat) -> Player:
        """A bot that does not start forfeits, unless this machine is at fault."""
        try:
            bot = await self.start(submission, venue)
            return await bot.player(venue.setup.rules, log=self.log_for(venue, seat))
        except NinefoldError as error:
            is_ours = isinstance(error, UnavailableError | StateError | CommandError)
            cause, _, evidence = str(error).partition("\n")
            reason = Reason.ARENA_FAULT if is_ours else Reason.CRASH
            return AbsentPlayer(reason, f"did not start: {cause}", evidence)

    def log_for(self, venue: Venue, seat: Seat) -> Log:
        """It is kept when the venue closes."""
        buffer = io.BytesIO()
        log = Log(buffer)

        async def keep() -> None:
            log.finish()
            if log.size:
                await asyncio.to_thread(self.logs.write, venue.setup.id, seat, buffer.getvalue())

        venue.push_async_callback(keep)
        return log
