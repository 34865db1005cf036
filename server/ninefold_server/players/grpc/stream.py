"""What a gRPC stream and an HTTP bot's polls have in common: sending, ending and pings."""

import asyncio
from abc import ABC, abstractmethod

from ninefold_server.model.errors import LimitError, NinefoldError
from ninefold_server.model.game import new_id

OUTBOX_LIMIT = 16 << 20

_RECENT = 8


class Pings:
    """The pings of one stream, and the round trips that they measure.

    Times are milliseconds. Ids are random, so a bot cannot answer before it has heard.
    """

    def __init__(self) -> None:
        # Lists, as an empty deque is 760 bytes for each of thousands of streams.
        self._sent: list[tuple[str, float]] = []
        self._round_trips: list[float] = []
        self._probe = ""
        self.round_trip_ms = 0.0
        """The shortest of the recent ones; 0 for a bot that answers none."""

    @property
    def behind(self) -> int:
        """Pings still unanswered. A bot that has never answered one owes none."""
        return len(self._sent) if self._round_trips else 0

    @property
    def are_answered(self) -> bool:
        return bool(self._round_trips)

    def probe(self) -> str:
        """The id of an extra ping, which puts nobody behind; empty while the last is unanswered."""
        if self._probe:
            return ""
        self._probe = new_id()
        return self._probe

    def send(self, now_ms: float) -> str:
        self._sent.append((new_id(), now_ms))
        del self._sent[:-_RECENT]
        return self._sent[-1][0]

    def answer(self, ping_id: str, now_ms: float) -> bool:
        """False for an id that is not owed."""
        if ping_id and ping_id == self._probe:
            # A client may answer only the newest of the pings that it has read.
            self._probe = ""
            del self._sent[:-1]
            return True
        sent_at = dict(self._sent).get(ping_id)
        if sent_at is None:
            return False
        self._probe = ""
        while self._sent.pop(0)[0] != ping_id:
            pass
        self._round_trips.append(now_ms - sent_at)
        del self._round_trips[:-_RECENT]
        self.round_trip_ms = min(self._round_trips)
        return True


class Stream(ABC):
    """The way to one bot: a gRPC stream, or the polls of an HTTP bot. Sending never waits."""

    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self.writes = 0
        """How many writes have finished."""
        self.ended: asyncio.Future[NinefoldError | None] = self._loop.create_future()
        """The status to end with; None for OK."""

    @property
    def is_writing(self) -> bool:
        return False

    @property
    def away_since(self) -> float | None:
        """Set while the bot is between two requests, where a broken network shows no sign."""
        return None

    @abstractmethod
    def send(self, response: bytes) -> None:
        """Queues a serialised PlayResponse."""

    def drop_unread(self) -> None:
        self.end(LimitError("the bot is not reading its stream; read it all the time, and resume"))

    def end(self, status: NinefoldError | None) -> None:
        """The first status stands. What was sent before still leaves, if the bot reads."""
        if not self.ended.done():
            self.ended.set_result(status)
            self._wake_writer()

    @abstractmethod
    def _wake_writer(self) -> None: ...
