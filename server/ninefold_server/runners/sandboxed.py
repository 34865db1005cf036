"""The runner that builds and runs hosted bots in this machine's sandbox."""

import asyncio
import logging
import os
from collections.abc import Sequence
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from itertools import combinations_with_replacement, dropwhile
from pathlib import Path
from weakref import WeakValueDictionary

from ninefold_server.model.bot_spec import INTERPRETERS, BotSpec, HouseSpec, ProgramSpec
from ninefold_server.model.errors import InputError, NinefoldError, StateError
from ninefold_server.model.game import GameRecord, Version
from ninefold_server.players.dialects.program import STARTUP_LIMIT_S, absent_player
from ninefold_server.players.local import LocalHouseBot, open_bot
from ninefold_server.players.local_bot import BotProfile, LocalBot
from ninefold_server.processes.process import Log, MachineError
from ninefold_server.referee.player import Player
from ninefold_server.runners.base import (
    Built,
    ExaminedBot,
    HostedBot,
    HouseSeat,
    OnLog,
    Play,
    PreparedBot,
    Runner,
    Seated,
    Watcher,
)
from ninefold_server.runners.local import HostedSeats, LocalRunner
from ninefold_server.sandbox.archives import pack, unpack
from ninefold_server.sandbox.builder import BuildResult
from ninefold_server.sandbox.built_bot import BuiltBot, LostSourceError, void_if_damaged
from ninefold_server.sandbox.cores import Core
from ninefold_server.sandbox.hosting import Sandbox
from ninefold_server.sandbox.languages.manifest import with_arguments
from ninefold_server.sandbox.languages.recipe import choose_recipe
from ninefold_server.sandbox.languages.toolchain import ToolchainError
from ninefold_server.sandbox.settings import SandboxSettings

_log = logging.getLogger(__name__)


class SandboxRunner(LocalRunner):
    """Each build and each game with a hosted bot waits for a core of its own."""

    def __init__(self, local: LocalRunner, sandbox: Sandbox, builds: Path) -> None:
        """It shares the clocks and searchers of `local`, and keeps its builds in `builds`."""
        super().__init__(local.searchers, local.timekeeper)
        self.sandbox = sandbox
        self.cores = len(sandbox.cores.numbers)
        self._builds = builds
        self._failures: dict[str, str] = {}
        """By digest: why a bot that has been built before could not be built for a game."""
        self._building: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def prepare(
        self, specs: Sequence[BotSpec], on_log: OnLog, startup_limit_s: float = STARTUP_LIMIT_S
    ) -> list[PreparedBot]:
        bots = [stored(spec, self.sandbox.settings, self._builds, "--sandbox") for spec in specs]
        return await prepare_stored(self, bots, on_log, startup_limit_s)

    async def build(self, bot: HostedBot, on_log: OnLog) -> Built:
        async with self.sandbox.cores.take() as core:
            result = await self._build(bot, core, on_log)
        size = await asyncio.to_thread(size_of, result.bot.path) if result.bot else 0
        return Built(result.problem, result.log, size)

    async def examine(self, bot: HostedBot, startup_limit_s: float | None = None) -> BotProfile:
        async with self.sandbox.cores.take() as core, AsyncExitStack() as stack:
            started = await _SandboxSeats(self, core, stack).start(bot, False, startup_limit_s)
        return ExaminedBot(started.version, tuple(started.rules), started.takes_openings)

    async def play(self, job: Play, watcher: Watcher | None = None) -> GameRecord | None:
        if not any(isinstance(each, HostedBot) for each in job.seated):
            return await super().play(job, watcher)
        # Hosted bots share the game's core, as only one runs at a time.
        taking = self.sandbox.cores.take(is_background=job.gives_way, unless=job.is_awaited)
        async with taking as core, AsyncExitStack() as stack:
            return await self._play(job, watcher or Watcher(), _GameSeats(self, core, stack, job))

    def obstacle_to(self, bots: Sequence[HostedBot]) -> str:
        return ""

    async def has_build(self, bot: HostedBot) -> bool:
        return await self._load(bot) is not None

    async def mend(self, bot: HostedBot) -> None:
        if not await self._load(bot):
            async with self.sandbox.cores.take() as core:
                await self.build_for_game(bot, core)

    def why_unbuildable(self, bot: HostedBot) -> str:
        return self._failures.get(bot.digest, "")

    async def build_for_game(self, bot: HostedBot, core: Core) -> BuiltBot:
        """Loads its build, or makes it again. It was built before, so no failure is its own."""
        if built := await self._load(bot):
            return built
        lock = self._building.setdefault(bot.digest, asyncio.Lock())
        if lock.locked():
            # The build that is under way may be waiting for this very core.
            core.lend()
        async with lock:
            if not core.is_held:
                await core.take_back()
            return await self._load(bot) or await self._build_again(bot, core)

    def paths_for_building(self, bot: HostedBot) -> tuple[Path, Path]:
        """The zip of its source, and the folder that is to be its build."""
        return Path(bot.source), self._builds / bot.digest

    def stand_in(self, error: NinefoldError) -> Player:
        """The player for a hosted bot that did not start."""
        return absent_player(error)

    async def _build_again(self, bot: HostedBot, core: Core) -> BuiltBot:
        _log.warning("the build of %s is missing or damaged; building it again", bot.version.bot)
        try:
            result = await self._build(bot, core)
        except LostSourceError as error:
            raise self._failure(bot, str(error)) from None
        if not result.bot:
            raise self._failure(bot, f"the arena lost its build, and this time {result.problem}")
        self._failures.pop(bot.digest, None)
        return result.bot

    def _failure(self, bot: HostedBot, why: str) -> MachineError:
        self._failures[bot.digest] = why
        return MachineError(why)

    async def _build(self, bot: HostedBot, core: Core, on_log: OnLog | None = None) -> BuildResult:
        source, build = self.paths_for_building(bot)
        return await self.sandbox.build_stored(source, bot.digest, bot.recipe, build, core, on_log)

    async def _load(self, bot: HostedBot) -> BuiltBot | None:
        built = await asyncio.to_thread(BuiltBot.load, self._builds / bot.digest)
        if built:
            self._failures.pop(bot.digest, None)
        return built


class SecondSandboxRunner(SandboxRunner):
    """Plays bots that another runner built. That build may not run here, so it makes its own."""

    def obstacle_to(self, bots: Sequence[HostedBot]) -> str:
        return next(filter(None, map(self.why_unbuildable, bots)), "")

    async def build_for_game(self, bot: HostedBot, core: Core) -> BuiltBot:
        try:
            await self.sandbox.toolchain(bot.recipe.language)
        except ToolchainError as error:
            raise self._unfit(bot, error.cause) from None
        return await super().build_for_game(bot, core)

    async def _build_again(self, bot: HostedBot, core: Core) -> BuiltBot:
        result = await self._build(bot, core)
        if not result.bot:
            raise self._unfit(bot, result.problem)
        return result.bot

    def _unfit(self, bot: HostedBot, problem: str) -> MachineError:
        return self._failure(bot, f"the arena's own machine cannot host it: {problem}")


class _SandboxSeats(HostedSeats):
    """Starts hosted bots on one core. They run until `stack` closes."""

    core: Core

    def __init__(self, runner: SandboxRunner, core: Core, stack: AsyncExitStack) -> None:
        self._runner, self.core, self._stack = runner, core, stack
        self._builds: list[tuple[str, BuiltBot]] = []

    async def start(
        self, bot: HostedBot, private_log: bool, startup_limit_s: float | None
    ) -> LocalBot:
        built = await self._runner.build_for_game(bot, self.core)
        self._builds.append((bot.version.bot, built))
        if bot.recipe.arguments is not None:
            built = replace(built, arguments=bot.recipe.arguments)
        opened = open_bot(
            ProgramSpec(bot.version.bot, bot.recipe.dialect, ()),
            await self._runner.sandbox.launcher(built, self.core),
            version=bot.version,
            private_log=private_log,
            startup_limit_s=startup_limit_s or self._runner.sandbox.settings.startup_seconds,
        )
        return await self._stack.enter_async_context(opened)

    async def review(self, record: GameRecord) -> GameRecord:
        return await void_if_damaged(record, self._builds)


class _GameSeats(_SandboxSeats):
    def __init__(self, runner: SandboxRunner, core: Core, stack: AsyncExitStack, job: Play) -> None:
        super().__init__(runner, core, stack)
        self._job = job

    async def player(self, bot: HostedBot, log: Log | None) -> Player:
        job = self._job
        try:
            started = await self.start(bot, job.private_log, job.startup_limit_s)
            return await started.player(job.setup.rules, log=log)
        except NinefoldError as error:
            if job.must_start:
                raise
            return self._runner.stand_in(error)


def stored(
    spec: BotSpec, settings: SandboxSettings, folder: Path, flag: str
) -> HostedBot | HouseSpec:
    """Keeps a BOT's source in `folder`, as an arena keeps an upload. `flag` asked for that."""
    if isinstance(spec, HouseSpec):
        return spec
    path, arguments = _upload_of(spec, flag)
    tree = with_arguments(unpack(*pack(path)), arguments)
    recipe = choose_recipe(tree, settings.languages, dialect=spec.dialect)
    digest = recipe.digest(tree)
    try:
        (source := folder / f"{digest}.zip").write_bytes(tree.to_zip())
    except OSError as error:
        raise MachineError(f"cannot write to {folder}: {error.strerror}") from None
    return HostedBot(Version(spec.name), digest, recipe, str(source))


async def prepare_stored(
    runner: Runner, bots: Sequence[HostedBot | HouseSpec], on_log: OnLog, startup_limit_s: float
) -> list[PreparedBot]:
    """Builds and examines each program, once it is clear that any two of them can meet."""
    by_language = {each.recipe.language: each for each in bots if isinstance(each, HostedBot)}
    for pair in combinations_with_replacement(by_language.values(), 2):
        if obstacle := runner.obstacle_to(pair):
            raise StateError(f"{obstacle}; see `ninefold cluster status`")
    prepared = []
    for bot in bots:
        if isinstance(bot, HouseSpec):
            prepared.append(PreparedBot(LocalHouseBot(bot), partial(HouseSeat, bot.house_bot)))
            continue
        if problem := (await runner.build(bot, on_log)).problem:
            raise NinefoldError(f"{bot.version.bot} cannot play: {problem}")
        profile = await runner.examine(bot, startup_limit_s)
        prepared.append(PreparedBot(profile, partial(_unseeded, bot)))
    return prepared


def stored_variant(bot: PreparedBot, hosted: HostedBot, spec: ProgramSpec) -> PreparedBot:
    """A bot from `prepare_stored`, with the name and arguments of `spec` and the same build."""
    version = bot.version._replace(bot=spec.name)
    recipe = replace(hosted.recipe, arguments=tuple(_upload_of(spec, "--sandbox")[1]))
    seat = partial(_unseeded, hosted._replace(version=version, recipe=recipe))
    return PreparedBot(ExaminedBot(version, bot.rules, bot.takes_openings), seat)


def _unseeded(bot: HostedBot, _seed: int) -> Seated:
    return bot


def _upload_of(spec: ProgramSpec, flag: str) -> tuple[Path, list[str]]:
    """Returns what `submit` would be given, and the bot's arguments.

    An interpreter and its flags are dropped: the sandbox has its own way to run each language.
    """
    words = list(spec.command)
    if len(words) > 1 and INTERPRETERS.fullmatch(Path(words[0]).name):
        words = list(dropwhile(lambda word: word.startswith("-"), words[1:]))
    if not words or (len(words) > 1 and not os.path.exists(os.path.expanduser(words[0]))):
        raise InputError(
            f"with {flag} a bot is a path that exists, as for `ninefold submit`, and then its "
            f"arguments; write {spec.dialect}:PATH with the source file, folder or executable, "
            "in inner quotes if it has spaces"
        )
    return Path(os.path.expanduser(words[0])), words[1:]


def size_of(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*"))
