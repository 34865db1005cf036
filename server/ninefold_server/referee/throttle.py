"""Starts fewer games while the arena lags: lag credit also pardons moves that were late."""

import math

from ninefold_server.referee.timekeeper import TICK_MS, tick_ms_for

WINDOW_MS = 250.0
HIGH_LAG_MS = 15.0
"""A window is overloaded if its ticks were this late on average."""
OVERLOADED_WINDOWS = 3
"""So many in a row are an overload; one stall, however long, fills only one."""


class Throttle:
    def __init__(self) -> None:
        self.most_games = math.inf
        """Never under 1."""
        self._window_began = self._lag_ms = self._ticks = 0.0
        self._overloaded_windows = 0

    def observe(self, now_ms: float, late_ms: float, games: int) -> None:
        """Hears each tick of the timekeeper, and how many games are running."""
        if not self._ticks:
            self._window_began = now_ms - late_ms
        # A crowd's quicker ticks must not thin the average out.
        self._ticks += 1 if late_ms else tick_ms_for(games) / TICK_MS
        self._lag_ms += late_ms
        if now_ms - self._window_began < WINDOW_MS:
            return
        overloaded = self._lag_ms / self._ticks > HIGH_LAG_MS
        self._ticks, self._lag_ms = 0, 0.0
        self._overloaded_windows = self._overloaded_windows + 1 if overloaded else 0
        if self._overloaded_windows >= OVERLOADED_WINDOWS:
            self.most_games = min(self.most_games, max(1, games * 3 // 4))
        elif not overloaded and self.most_games < math.inf:
            unused = self.most_games > 4 * games + 4
            self.most_games = math.inf if unused else self.most_games + 1 + self.most_games // 8
