"""The interface for building a bot and playing a game, the driver of a game, and the retry rule."""

import asyncio
import io
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol, Self

from ninefold.rules import Move, Position
from ninefold_server.model.bot_spec import BotSpec
from ninefold_server.model.game import GameRecord, GameSetup, Version
from ninefold_server.players.dialects.program import STARTUP_LIMIT_S
from ninefold_server.players.local_bot import BotProfile, LocalBot
from ninefold_server.processes.process import Log
from ninefold_server.referee.game import Game
from ninefold_server.referee.player import Player, announce
from ninefold_server.referee.timekeeper import Timekeeper

if TYPE_CHECKING:
    # Importing the sandbox takes as long as a short match.
    from ninefold_server.sandbox.cores import Core
    from ninefold_server.sandbox.languages.recipe import Recipe

ATTEMPTS = 5
"""How often a game or a build is tried, when it fails through no fault of a bot."""
_RETRY_PAUSE_S = 0.4

OnLog = Callable[[str], None]


async def pause_after(attempt: int) -> None:
    """Waits longer after each spoiled attempt, so that a short fault does not use them all."""
    await asyncio.sleep(_RETRY_PAUSE_S * attempt)


class Attempts:
    """Counts from 1 to ATTEMPTS in an `async for`, with the pauses between."""

    _number = 0

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> int:
        if self._number == ATTEMPTS:
            raise StopAsyncIteration
        if self._number:
            await pause_after(self._number)
        self._number += 1
        return self._number


class HostedBot(NamedTuple):
    """A stored source, which is built and run in a sandbox."""

    version: Version
    digest: str
    recipe: "Recipe"
    source: str
    """Its zip, on the machine that asks. A Path from Python 3.13 would not unpickle in 3.12."""


class HouseSeat(NamedTuple):
    """A house bot, as a job names it, with the seed of its moves."""

    name: str
    seed: int


class OpenSeat(NamedTuple):
    """A bot that this process has opened. It cannot go to another machine."""

    bot: LocalBot
    seed: int = 0


class LiveSeat(NamedTuple):
    """A remote bot or a person, connected to this process. It cannot go to another machine."""

    player: Callable[["Core | None"], Player]
    """Called just before the game, with the game's core if it has one."""


Seated = HostedBot | HouseSeat | OpenSeat | LiveSeat


@dataclass(frozen=True, slots=True)
class Play:
    """A game to be played."""

    setup: GameSetup
    seated: tuple[Seated, Seated]
    private_log: bool = True
    """Whether the explanation of a hosted bot's forfeit leaves out the tail of its log."""
    must_start: bool = False
    """Whether a hosted bot that does not start is an error, not a forfeit."""
    startup_limit_s: float | None = None
    """For a hosted bot's hello or START. None leaves it to the sandbox's settings."""
    gives_way: bool = False
    """Whether it is paused while other work needs its core."""
    is_awaited: Callable[[], bool] | None = None
    """While this says so, it does not give way. Such a game cannot go to a worker."""


class Built(NamedTuple):
    """The result of a build job."""

    problem: str
    """Empty if it succeeded."""
    log: str = ""
    size: int = 0
    content_hash: str = ""


@dataclass
class ExaminedBot(BotProfile):
    """What a bot said that it can play."""

    version: Version
    rules: Sequence[str]
    takes_openings: bool


class PreparedBot(BotProfile):
    """A bot that is ready for any number of games on the runner that prepared it."""

    def __init__(self, profile: BotProfile, seat: Callable[[int], Seated]) -> None:
        self.version, self.rules = profile.version, profile.rules
        self.takes_openings = profile.takes_openings
        self.seat = seat
        """Gives its place in a `Play`, from the seed that decides a house bot's moves."""


class RunningGame(Protocol):
    """A game as a watcher sees it, wherever it is refereed."""

    setup: GameSetup
    """The arena replaces it when a player is renamed."""

    @property
    def position(self) -> Position: ...

    @property
    def moves(self) -> Sequence[Move]: ...

    @property
    def over(self) -> bool: ...

    def void(self, cause: str) -> None: ...


class MemoryLog(Log):
    """A bot's log for one game, kept in memory."""

    def __init__(self) -> None:
        self._buffer = io.BytesIO()
        super().__init__(self._buffer)

    def finished(self) -> bytes:
        self.finish()
        return self._buffer.getvalue()


class Watcher:
    """Follows one game for whoever asked for it. This one only collects the logs."""

    stores = False
    """Whether the players may hear only a result that `keep` has returned."""

    def __init__(self, logs: Sequence[Log | None] = (None, None)) -> None:
        self.logs = logs
        """By seat: where a program's output goes. The caller finishes them."""

    def may_begin(self) -> bool:
        """Asked at the last moment at which the game can be dropped with no record."""
        return True

    def sent(self, game: RunningGame) -> None:
        """Another machine will referee the game. It can be voided from now on."""

    def began(self, game: RunningGame) -> None:
        """Its moves can be shown. A quick game on another machine may end without this."""

    async def keep(self, record: GameRecord, players: Sequence[Player]) -> GameRecord:
        """Gives the record that stands. There are `players` if this process was the referee."""
        return record


class Runner(ABC):
    """Builds bots and plays their games. A method raises a NinefoldError if it cannot."""

    cores = 0
    """For the builds and games of hosted bots."""
    referees_here = True
    """Whether its clocks and its house bots' searches run on this machine."""

    @property
    def room(self) -> int:
        """How many builds and games of hosted bots are worth having open at once."""
        return self.cores

    @abstractmethod
    async def prepare(
        self, specs: Sequence[BotSpec], on_log: OnLog, startup_limit_s: float = STARTUP_LIMIT_S
    ) -> list[PreparedBot]:
        """Makes BOTs of the command line ready to play each other, until the runner closes."""

    @abstractmethod
    async def build(self, bot: HostedBot, on_log: OnLog) -> Built:
        """Builds it, unless that is done. A failure that is the upload's own is a result."""

    @abstractmethod
    async def examine(self, bot: HostedBot, startup_limit_s: float | None = None) -> BotProfile:
        """Starts a built bot, since only the running program can tell what it plays."""

    @abstractmethod
    async def play(self, job: Play, watcher: Watcher | None = None) -> GameRecord | None:
        """Plays one attempt at a game. None if the watcher dropped it before it began.

        A fault of a machine gives a void record. Cancelling the call ends the game.
        """

    @abstractmethod
    def obstacle_to(self, bots: Sequence[HostedBot]) -> str:
        """Why it cannot run these in one game just now. Empty if it can."""

    async def has_build(self, bot: HostedBot) -> bool:
        """Whether it could play even if its source were lost."""
        return False

    async def mend(self, bot: HostedBot) -> None:  # noqa: B027 - optional
        """Makes a lost build again, ahead of the next game that needs it."""

    def why_unbuildable(self, bot: HostedBot) -> str:
        """Why a lost build could not be made again, if that has happened."""
        return ""


async def run_game(
    setup: GameSetup,
    players: tuple[Player, Player],
    timekeeper: Timekeeper,
    watcher: Watcher | None = None,
    *,
    review: Callable[[GameRecord], Awaitable[GameRecord]] | None = None,
    new_game: Callable[..., Game] = Game,
) -> GameRecord:
    """Referees a game, has it reviewed and kept, and only then tells its players the result.

    Cancelling the call makes the game void.
    """
    watcher = watcher or Watcher()
    ended: asyncio.Future[GameRecord] = asyncio.get_running_loop().create_future()
    game = new_game(setup, players, timekeeper, ended.set_result)
    try:
        game.start()
        watcher.began(game)
        record = await asyncio.shield(ended)
        record = await watcher.keep(await review(record) if review else record, players)
    except BaseException:
        game.void("it was stopped")
        if not watcher.stores:
            announce(players, ended.result())
        raise
    announce(players, record)
    return record
