"""One ladder: its terms, its results so far, and the ratings fitted to them."""

import asyncio
import logging
import math
import time
from collections import Counter
from concurrent.futures.process import BrokenProcessPool

from ninefold.rules import get_rules
from ninefold_server.arena.settings import LadderSettings
from ninefold_server.model.errors import UnavailableError
from ninefold_server.model.game import GameRecord, Kind, Version
from ninefold_server.model.standing import TALLY_COLUMNS, Standing, Tally
from ninefold_server.sandbox.workers import Workers
from ninefold_server.storage.ladders import LadderTerms

_REFIT_S = 2.0
"""Pairing uses ratings up to this old."""
_NO_GAMES = (0, 0, 0)

_log = logging.getLogger(__name__)


class Ladder:
    def __init__(
        self,
        name: str,
        terms: LadderTerms,
        settings: LadderSettings | None,
        tally: Tally,
        fitter: Workers,
    ) -> None:
        """A ladder with no settings is closed: it has standings, but no more games."""
        self.name = name
        self.rules = get_rules(terms.rules)
        self.clock = terms.clock
        self.admits = tuple(map(Kind, settings.admits)) if settings else ()
        self.house_bots = settings.house_bots() if settings else []
        self.has_openings = bool(settings and settings.openings)
        credit = settings.network_credit if settings else None
        self.network_credit_ms = self.clock.default_network_credit_ms if credit is None else credit
        self.rated_games = sum(map(sum, tally.values()))
        self.elo: dict[Version, float] = {}
        """From the last fit."""
        self._half_widths: dict[Version, float] = {}
        self._games: Counter[Version] = Counter()
        for versions, counts in tally.items():
            for version in versions:
                self._games[version] += sum(counts)
        self._tally = tally
        self._fitter = fitter
        self._standings: list[Standing] = []
        self._changes = 1 if tally else 0
        self._changes_fitted = 0
        self._fitting: asyncio.Task[bool] | None = None
        self._fit_began = float("-inf")

    def count(self, record: GameRecord, change: int = 1) -> None:
        """Adds a stored game that is new evidence, or with -1 takes one away."""
        versions = record.setup.versions
        # A fresh list, since a fit may be reading the old one.
        counts = list(self._tally.pop(versions, _NO_GAMES))
        counts[TALLY_COLUMNS[record.result]] += change
        if any(counts):
            self._tally[versions] = counts
        self.rated_games += change
        for version in versions:
            self._games[version] += change
        self._changes += 1

    def rated_games_of(self, version: Version) -> int:
        return self._games[version]

    def half_width(self, version: Version) -> float:
        """Of its 95% interval, by the last fit; infinite if it has none."""
        return self._half_widths.get(version, math.inf)

    def games_between(self, one: Version, other: Version) -> int:
        tally = self._tally
        return sum(tally.get((one, other), _NO_GAMES)) + sum(tally.get((other, one), _NO_GAMES))

    async def standings(self) -> list[Standing]:
        """They include every game counted before the call."""
        wanted = self._changes
        while self._changes_fitted < wanted:
            if not await asyncio.shield(self._fit_task()):
                raise UnavailableError("the ratings could not be fitted; try again")
        return self._standings

    def refresh_ratings(self) -> None:
        """Starts a fit, if one is due, and does not wait for it."""
        if self._changes_fitted < self._changes and time.monotonic() > self._fit_began + _REFIT_S:
            self._fit_task()

    def _fit_task(self) -> asyncio.Task[bool]:
        if self._fitting is None or self._fitting.done():
            self._fit_began = time.monotonic()
            self._fitting = asyncio.create_task(self._fit())
        return self._fitting

    async def _fit(self) -> bool:
        changes = self._changes
        try:
            self._standings = await self._fitter.run(_fit, self._tally.copy())
        except (BrokenProcessPool, OSError) as error:
            _log.error("the ratings of %s could not be fitted: %s", self.name, error)
            return False
        self.elo = {standing.version: standing.elo for standing in self._standings}
        self._half_widths = {row.version: (row.high - row.low) / 2 for row in self._standings}
        self._changes_fitted = changes
        return True


def _fit(tally: Tally) -> list[Standing]:
    # Imported in the worker, so that the server never loads numpy.
    from ninefold_server.rating.standings import standings

    return standings(tally)
