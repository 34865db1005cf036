"""Builds and tries pending submissions. The database is the queue, so a restart redoes them."""

import asyncio
import errno
import logging
from collections.abc import AsyncGenerator, Callable, Collection
from dataclasses import replace
from itertools import count
from pathlib import Path

from ninefold_server.arena.hosting.shelf import Shelf
from ninefold_server.arena.hosting.site import Site
from ninefold_server.arena.hosting.trial import Trials
from ninefold_server.arena.registry import Registry
from ninefold_server.model.errors import NinefoldError, UnavailableError
from ninefold_server.model.game import Version
from ninefold_server.model.submission import Status, Submission
from ninefold_server.model.text import printable
from ninefold_server.sandbox.builds.store import BuiltBot
from ninefold_server.sandbox.languages.recipe import Recipe
from ninefold_server.sandbox.uploads.unpack import unpack

_PROBLEM_LIMIT = 300
_LOOK_EVERY_S = 0.1
_RETRY_S = 3.0

_log = logging.getLogger(__name__)


class BuildQueue:
    """An account has one build at a time, and the one that was served longest ago goes next."""

    def __init__(self, site: Site, shelf: Shelf, registry: Registry, trials: Trials) -> None:
        self._site = site
        self._shelf = shelf
        self._registry = registry
        self._trials = trials
        self._turns = count()
        self._last_turn: dict[int | None, int] = {}
        self._running: dict[int | None, asyncio.Task[None]] = {}
        self._logs: dict[str, list[str]] = {}
        self._is_closed = not site.is_open

    async def open(self, frozen: Collection[Version]) -> None:
        """Builds are not precious: a chosen or frozen version whose build is gone is redone."""
        for bot in () if self._is_closed else self._shelf.bots():
            for place, ready in enumerate(self._shelf.ready_of(bot)):
                is_needed = place == 0 or ready.version in frozen
                if is_needed and BuiltBot.load(self._site.build_path(ready.digest)) is None:
                    await self._shelf.save(replace(ready, status=Status.PENDING))
        self._shelf.listeners.append(lambda _: self._start_next())
        self._start_next()

    async def close(self) -> None:
        self._is_closed = True
        for task in self._running.values():
            task.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)

    async def follow(self, submission_id: str) -> AsyncGenerator[tuple[str, Submission]]:
        """Its log from the start, as it is written, until it is no longer pending."""
        shown, is_first = 0, True
        while (submission := self._shelf.by_id[submission_id]).status is Status.PENDING:
            _ = self._site.sandbox
            text = "".join(self._logs.get(submission_id, ()))[shown:]
            if text or is_first:
                shown, is_first = shown + len(text), False
                yield text, submission
            await asyncio.sleep(_LOOK_EVERY_S)
        yield (await self._shelf.log_of(submission))[shown:], submission

    def is_building(self, submission: Submission) -> bool:
        return submission.id in self._logs

    def _account_of(self, submission: Submission) -> int | None:
        return self._registry.bot(submission.version.bot).account_id

    def _start_next(self) -> None:
        while not self._is_closed and len(self._running) < len(self._site.sandbox.cores.numbers):
            pending = (s for s in self._shelf.by_id.values() if s.status is Status.PENDING)
            chosen = min(
                (each for each in pending if self._account_of(each) not in self._running),
                key=lambda each: (self._last_turn.get(self._account_of(each), -1), each.chosen_at),
                default=None,
            )
            if chosen is None:
                return
            account = self._account_of(chosen)
            self._last_turn[account] = next(self._turns)
            self._running[account] = asyncio.create_task(self._process(chosen))

    async def _process(self, submission: Submission) -> None:
        log = self._logs[submission.id] = []
        try:
            done = await self._outcome(submission, log.append)
            async with self._registry.changing:
                # It may have been uploaded again meanwhile.
                chosen_at = self._shelf.by_id[done.id].chosen_at
                await self._shelf.save(replace(done, chosen_at=chosen_at), "".join(log))
            _log.info("%s (%s) is %s", done.version.bot, done.version.label, done.status)
        except UnavailableError as error:
            _log.error("a build will be redone, as it could not be stored: %s", error)
            await asyncio.sleep(_RETRY_S)
        finally:
            del self._logs[submission.id], self._running[self._account_of(submission)]
            self._start_next()

    async def _outcome(self, submission: Submission, write: Callable[[str], None]) -> Submission:
        try:
            problem = await self._build(submission, write)
            if not problem:
                size = await asyncio.to_thread(_size_of, self._site.build_path(submission.digest))
                submission = replace(submission, build_bytes=size)
                tried = await self._trials.run(submission, lambda line: write(f"{line}\n"))
                return replace(tried, status=Status.READY, problem="")
        except Exception as error:
            if getattr(error.__cause__, "errno", None) in (errno.ENOSPC, errno.EDQUOT):
                raise UnavailableError(str(error)) from None
            problem = str(error)
            if not isinstance(error, NinefoldError):
                _log.exception("the submission %s failed", submission.id)
            if isinstance(error, UnavailableError) or not isinstance(error, NinefoldError):
                problem = f"the arena failed, not the bot; submit it again. {problem}"
            write(f"Failed: {printable(problem, lines=True)}\n")
        problem = printable(" ".join(problem.splitlines()[:2]), _PROBLEM_LIMIT)
        return replace(submission, status=Status.FAILED, problem=problem)

    async def _build(self, submission: Submission, write: Callable[[str], None]) -> str:
        """Returns the problem, if there is one; the log has it already."""
        site, digest = self._site, submission.digest
        source = await asyncio.to_thread(site.source_path(digest).read_bytes)
        limits = site.settings.uploads
        # The arena's own archive may be larger than the one that was sent.
        limits = limits.model_copy(update={"upload_mb": 2 * limits.unpacked_mb})
        tree = await asyncio.to_thread(unpack, "source.zip", source, limits)
        recipe = Recipe(submission.language, submission.entry, submission.dialect)
        async with site.sandbox.cores.take() as core:
            result = await site.sandbox.build(tree, recipe, site.build_path(digest), core, write)
        return result.problem


def _size_of(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*"))
