"""The stream of a bot that polls: what waits for it, which request gets that, and what is repeated.

A bot acknowledges nothing, so an answer that was lost looks like one that it is thinking about.
So a turn that stays open is sent again: at once if the bot shows that a request failed, and
otherwise after a wait.
"""

import asyncio
from collections.abc import Callable

from ninefold.v1.play_pb2 import PlayRequest, PlayResponse
from ninefold_server.model.errors import UnavailableError
from ninefold_server.players.grpc.admission import MessageLimits
from ninefold_server.players.grpc.instance import Instance
from ninefold_server.players.grpc.stream import OUTBOX_LIMIT, Stream

POLL_S = 20.0
"""The longest wait of one request. Many proxies give up at 30 s."""
SILENCE_S = 5.0
"""A bot that has no turn to think about is detached after so long with no request."""
REPEAT_S = 1.0
"""An open turn is repeated after so long, or a quarter of its time. Each later wait doubles."""

_SHORTEST_REPEAT_S = 0.02
_STALE_S = 0.005


class StoppedPollingError(UnavailableError):
    """The bot hung up or fell silent. Its next request resumes it."""


class PolledStream(Stream):
    """Keeps what an instance sends until a request of the bot takes it. One request waits."""

    def __init__(self, instance: Instance, earlier: "PolledStream | None") -> None:
        """`earlier` is the stream that had this instance's name before."""
        super().__init__()
        self.instance = instance
        self._limits = MessageLimits()
        self._outbox = PlayResponse()
        self._queued_bytes = 0
        self._queued_at = 0.0
        self._poll: asyncio.Future[None] | None = None
        """Done when the request that waits should look again."""
        self._poller: object = None
        self._repeats: dict[str, tuple[float, float]] = {}
        """For each turn that the bot was given: when to repeat it, and the wait before that."""
        self._last_request = PlayRequest()
        self._last_answer = PlayResponse()
        """Kept until the bot's next request shows whether it arrived."""
        self._heard_at = self._loop.time()
        self._loop.call_later(SILENCE_S, self._check_silence)
        if earlier and earlier.instance is instance:
            self._limits = earlier._limits
            self._outbox.finished.extend(earlier._last_answer.finished)
            self._outbox.finished.extend(earlier._outbox.finished)
            earlier._outbox.Clear()
            earlier._release_poll()

    @property
    def has_stopped(self) -> bool:
        """Whether it ended only because the bot stopped polling."""
        return self.ended.done() and isinstance(self.ended.result(), StoppedPollingError)

    @property
    def away_since(self) -> float | None:
        return self._heard_at if self._poller is None else None

    def send(self, response: bytes) -> None:
        if not self._outbox.turns:
            self._queued_at = self._loop.time()
        self._outbox.MergeFromString(response)
        self._queued_bytes += len(response)
        if self._poll:
            self._wake_writer()
        elif self._queued_bytes > OUTBOX_LIMIT:
            self.drop_unread()

    def drop_unread(self) -> None:
        self._outbox, self._queued_bytes = PlayResponse(), 0
        super().drop_unread()

    def confirm_last_answer(self) -> None:
        self._last_answer = PlayResponse()

    async def exchange(
        self, request: PlayRequest, hang_up: Callable[[], asyncio.Future[object]]
    ) -> PlayResponse | None:
        """Delivers a request, and waits for its answer. Returns None once the stream has ended
        and all is said. `hang_up` makes a future that is done if the bot closes the connection.
        """
        instance = self.instance
        self._heard_at = self._loop.time()
        speaks = bool(request.replies) or request.HasField("pong")
        if speaks and request == self._last_request:
            speaks = False
            self._repeat_last_answer()
        speaks |= request.drain and not instance.draining
        self._last_request = request
        self.confirm_last_answer()
        if not self.ended.done():
            self._limits.deliver(request, instance)
        if speaks and self._poller:
            return PlayResponse()
        self._release_poll()
        # A bot that has more turns in hand must not be kept from them.
        is_due = self._has_news() or self.ended.done() or (speaks and self._is_thinking())
        if not (is_due or await self._wait(hang_up())):
            return PlayResponse()
        if self._has_news():
            return self._take()
        return None if self.ended.done() else PlayResponse()

    async def _wait(self, hung_up: asyncio.Future[object]) -> bool:
        """Waits for news or the poll's end. Returns False if the request is not to take any."""
        self._poller, ends_at = hung_up, self._loop.time() + POLL_S
        hung_up.add_done_callback(self._hung_up)
        try:
            while self._poller is hung_up:
                due_at = self._repeat_due_turns()
                now = self._loop.time()
                if self._has_news() or self.ended.done() or now >= ends_at:
                    return True
                self._poll = self._loop.create_future()
                timer = self._loop.call_later(min(due_at, ends_at) - now, self._wake_writer)
                try:
                    await self._poll
                finally:
                    timer.cancel()
            return False
        finally:
            if self._poller is hung_up:
                self._poller, self._poll, self._heard_at = None, None, self._loop.time()
            hung_up.remove_done_callback(self._hung_up)
            hung_up.cancel()

    def _has_news(self) -> bool:
        outbox = self._outbox
        return bool(
            any(turn.turn_id in self.instance.open_turns for turn in outbox.turns)
            or outbox.started
            or outbox.finished
            or outbox.rejections
            or outbox.HasField("welcome")
            # A bot that ignores pings would only have to poll again, and might miss a turn's start.
            or (outbox.HasField("ping") and self.instance.pings.are_answered)
        )

    def _is_thinking(self) -> bool:
        return not self._repeats.keys().isdisjoint(self.instance.open_turns)

    def _take(self) -> PlayResponse:
        answer, self._outbox, self._queued_bytes = self._outbox, PlayResponse(), 0
        open_turns, now = self.instance.open_turns, self._loop.time()
        self._repeats = {id: due for id, due in self._repeats.items() if id in open_turns}
        taken = set()
        for index in reversed(range(len(answer.turns))):
            turn = answer.turns[index]
            if (id := turn.turn_id) in taken or id not in open_turns:
                del answer.turns[index]
                continue
            taken.add(id)
            if id not in self._repeats:
                open_turns[id].credit_wait((now - self._queued_at) * 1000)
            if id in self._repeats or now - self._queued_at > _STALE_S:
                turn.time_ms = int(open_turns[id].table.time_left_ms())
            wait_s = max(_SHORTEST_REPEAT_S, min(REPEAT_S, turn.time_ms / 4000))
            if id in self._repeats:
                wait_s = 2 * self._repeats[id][1]
            self._repeats[id] = now + wait_s, wait_s
        if taken or answer.started or answer.finished:
            # The bot needs another poll, however fast its games are.
            self._limits.excuse_one()
        self._last_answer = answer
        return answer

    def _repeat_due_turns(self) -> float:
        """Returns when the next one is due."""
        now, next_at = self._loop.time(), float("inf")
        for id, (due_at, _) in self._repeats.items():
            if player := self.instance.open_turns.get(id):
                if due_at <= now:
                    player.ask_again()
                else:
                    next_at = min(next_at, due_at)
        return next_at

    def _repeat_last_answer(self) -> None:
        lost = self._last_answer
        lost.MergeFrom(self._outbox)
        self._outbox = lost

    def _release_poll(self) -> None:
        """Answers the request that waits with nothing. It may be one that the bot has given up."""
        self._wake_writer()
        self._poller = None

    def _hung_up(self, poller: object) -> None:
        if self._poller is poller:
            self._release_poll()
            self._stop()

    def _check_silence(self) -> None:
        if self.ended.done():
            return
        left_s = self._heard_at + SILENCE_S - self._loop.time()
        if left_s > 0 or self._poller or self._is_thinking():
            self._loop.call_later(max(left_s, SILENCE_S / 5), self._check_silence)
        else:
            self._stop()

    def _stop(self) -> None:
        self.end(StoppedPollingError("the bot stopped polling; send its hello again"))
        self.instance.detach(self)

    def _wake_writer(self) -> None:
        poll, self._poll = self._poll, None
        if poll and not poll.done():
            poll.set_result(None)
