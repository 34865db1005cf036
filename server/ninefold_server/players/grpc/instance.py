"""One running process of a gRPC or HTTP bot: the seats that it plays, through its streams."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Sequence

from ninefold.rules import Seat
from ninefold.v1 import play_pb2
from ninefold_server.model.bot_spec import Hello
from ninefold_server.model.errors import NinefoldError, ReplacedError, UnavailableError
from ninefold_server.model.game import GameRecord, Reason, Version
from ninefold_server.model.text import printable
from ninefold_server.players.grpc.stream import Pings, Stream
from ninefold_server.protocol import messages, turns
from ninefold_server.referee.player import Player, Table

_EXPLANATION_LIMIT = 1000
_OWN_FAILURES = {
    Reason.CRASH: "crashed",
    Reason.ILLEGAL_MOVE: "produced no legal move",
    Reason.LIMIT: "passed a limit",
}

OVERDUE_WAIT_S = 5.0
"""How long an instance that still owes a reply to a finished game is spared new ones."""
_SILENT_PINGS = 2
_DEAD_PINGS = 4
_STUCK_BEATS = 3


class GrpcPlayer(Player):
    """Plays one seat through a gRPC instance."""

    def __init__(
        self, instance: Instance, *, is_remote: bool = False, most_network_credit_ms: float = 0
    ) -> None:
        self.instance = instance
        self.is_remote = is_remote
        self.is_running = False
        self._most_network_credit_ms = most_network_credit_ms
        self._turn_id = ""

    def begin(self, table: Table, seat: Seat) -> None:
        super().begin(table, seat)
        self._writer = turns.TurnWriter(table.setup, seat)
        self.is_running = True
        self.instance.join(self)
        if self.instance.stream:
            self.instance.stream.send(turns.write_started(table.setup, seat))

    def ask(self) -> None:
        round_trip, most = self.instance.pings.round_trip_ms, self._most_network_credit_ms
        self.network_credit_ms = round_trip if round_trip < most else most
        self._send_turn(self.table.limit_ms)

    def ask_again(self) -> None:
        try:
            self._send_turn(self.table.time_left_ms())
        except Exception as error:
            self.fail(error)

    def credit_wait(self, waited_ms: float) -> None:
        """Counts as network time the wait of its turn for a request that could carry it."""
        credit_ms = self.network_credit_ms + waited_ms
        self.network_credit_ms = min(credit_ms, self._most_network_credit_ms)

    def answer(self, reply: play_pb2.Reply) -> None:
        if reply.HasField("resignation"):
            self._resign(reply.resignation)
            return
        move = reply.chosen_move
        row, column = move.row, move.column
        if (row or move.HasField("row")) and (column or move.HasField("column")):
            evaluation = reply.evaluation if reply.HasField("evaluation") else None
            self.table.play(self.seat, (row, column), reply.comment, evaluation)
            return
        if reply.HasField("chosen_move"):
            unset = " or ".join(name for name in ("row", "column") if not move.HasField(name))
            cause = f"sent a move with no {unset}; set both fields, also when they are 0"
        else:
            cause = "sent a reply with neither chosen_move nor resignation"
        self.table.forfeit(self.seat, Reason.ILLEGAL_MOVE, cause)

    def evidence(self, reason: Reason) -> str:
        if reason not in (Reason.TIMEOUT, Reason.NO_SHOW):
            return ""
        if self.instance.stream is None:
            return "Its stream had ended, and it did not resume in time: clocks run meanwhile."
        if self._turn_id not in self.instance.open_turns:
            return ""
        wrong = self.instance.last_rejected_id
        instead = "" if wrong is None else f" Its last rejected reply named {wrong!r}."
        return f"Its stream was open, but no reply named the turn id {self._turn_id}.{instead}"

    def stop(self) -> None:
        self.is_running = False
        self.instance.abandon_turn(self._turn_id)

    def announce(self, record: GameRecord) -> None:
        self.instance.leave(self, turns.write_finished(record, self.seat))
        # The table holds this player too; without the cycle, both are freed at once.
        del self.table

    def _send_turn(self, time_ms: float) -> None:
        table, instance = self.table, self.instance
        turn_id, turn = self._writer.write(table.position, table.moves, time_ms, table.banks_ms)
        self._turn_id = turn_id
        instance.open_turns[turn_id] = self
        if instance.stream:
            instance.stream.send(turn)

    def _resign(self, resignation: play_pb2.Resignation) -> None:
        reason = messages.REASONS_FROM_WIRE.get(resignation.reason)
        if reason is None or reason not in _OWN_FAILURES:
            reason = Reason.RESIGNATION
        cause = _OWN_FAILURES.get(reason, "resigned")
        if resignation.explanation:
            cause += f": {printable(resignation.explanation, _EXPLANATION_LIMIT)}"
        self.table.forfeit(self.seat, reason, cause)


class Instance:
    """One running process of a gRPC bot. It outlives its stream, so that the bot can resume."""

    def __init__(
        self,
        version: Version,
        hello: Hello,
        *,
        games_at_once: int,
        heartbeat_ms: int,
        ladders: Sequence[str] = (),
        on_change: Callable[[], None] = lambda: None,
    ) -> None:
        self.version = version
        self.hello = hello
        self.games_at_once = games_at_once
        self.ladders = ladders
        self._on_change = on_change
        """Called when `stream`, `draining` or `is_ready` may have changed."""
        self.stream: Stream | None = None
        self.pings = Pings()
        self.silent_since: float | None = None
        """When it was probed or lost its stream, if it has not been heard since."""
        self.is_cut_off = False
        """Set in an outage: it gets no games until it is heard."""
        self.answers_while_thinking = False
        self._turn_when_probed = ""
        self.draining = False
        self.dismissal: NinefoldError | None = None
        self.last_rejected_id: str | None = None
        self.open_turns: dict[str, GrpcPlayer] = {}
        self._last_status: NinefoldError | None = None
        self._players: dict[GrpcPlayer, None] = {}
        self._overdue: dict[str, asyncio.TimerHandle] = {}
        self._missed_results: list[bytes] = []
        self._heartbeat_ms = heartbeat_ms
        self._heartbeat: asyncio.TimerHandle | None = None
        self._loop = asyncio.get_running_loop()

    @property
    def is_ready(self) -> bool:
        """Whether a game that started now would find the bot listening."""
        return (
            self.stream is not None
            and not self.draining
            and not self._overdue
            and self.pings.behind < _SILENT_PINGS
            and not (self.is_cut_off and self.pings.are_answered)
        )

    @property
    def may_vote(self) -> bool:
        """Whether its silence means anything. Answering pings is optional."""
        if self.stream is None or self.pings.are_answered:
            return True
        # An HTTP bot that let a turn run out may be trying in vain to send its reply.
        return bool(self._overdue) and self.away_since is not None

    @property
    def away_since(self) -> float | None:
        """When an HTTP bot that answers no pings last had a request here, if it has none now."""
        return self.stream.away_since if self.stream and not self.pings.are_answered else None

    @property
    def games(self) -> int:
        """Its games whose results are not announced yet."""
        return len(self._players)

    def attach(self, stream: Stream, *, draining: bool) -> None:
        if self.dismissal:
            raise self.dismissal
        self._close(ReplacedError("a newer stream with the same instance id took over"))
        self.stream, self.pings = stream, Pings()
        self.silent_since, self.is_cut_off = None, False
        running = []
        for player in [each for each in self._players if each.is_running]:
            try:
                table = player.table
                running.append(turns.game_started(table.setup, player.seat, table.moves))
            except Exception as error:
                player.fail(error)
        welcome = play_pb2.Welcome(
            version=messages.version_to_wire(self.version),
            ladders=self.ladders,
            games_at_once=self.games_at_once,
            heartbeat_ms=self._heartbeat_ms,
            running=running,
        )
        stream.send(play_pb2.PlayResponse(welcome=welcome).SerializeToString())
        for finished in self._missed_results:
            stream.send(finished)
        self._missed_results.clear()
        for player in list(self.open_turns.values()):
            player.ask_again()
        if self._heartbeat_ms:
            self._beat(stream, stream.writes, 0)
        self.draining |= draining
        self._changed()

    def probe(self) -> None:
        """Asks for a sign of life, which clears `silent_since`."""
        self.silent_since = self.silent_since or time.monotonic()
        if self.stream and self.pings.are_answered and (ping_id := self.pings.probe()):
            self._turn_when_probed = next(iter(self.open_turns), "")
            self.stream.send(turns.write_ping(ping_id))

    def detach(self, stream: Stream) -> None:
        if self.stream is stream:
            self.disconnect(None)

    def disconnect(self, status: NinefoldError | None) -> None:
        self._close(status)
        self._changed()

    def dismiss(self, status: NinefoldError) -> None:
        """Ends its stream, and refuses later ones, with `status`."""
        self.dismissal = status
        self.disconnect(status)

    def dismiss_after_games(self, status: NinefoldError) -> None:
        self.draining, self._last_status = True, status
        self._changed()

    def receive(self, request: play_pb2.PlayRequest) -> int:
        """Acts on a message. Returns how many of its replies were rejected."""
        rejected = 0
        for reply in request.replies:
            if player := self.open_turns.pop(reply.turn_id, None):
                try:
                    player.answer(reply)
                except Exception as error:
                    # Ending the stream would cost the bot its other games too.
                    player.fail(error)
            else:
                self._reject(reply.turn_id)
                rejected += 1
        if request.HasField("pong"):
            was_silent = self.pings.behind >= _SILENT_PINGS
            if self.pings.answer(request.pong.id, time.monotonic() * 1000):
                self.answers_while_thinking |= self._turn_when_probed in self.open_turns
                self._heard()
            if was_silent:
                self._changed()
        elif self.silent_since and not self.pings.are_answered:
            self._heard()
        if request.drain and not self.draining:
            self.draining = True
            self._changed()
        return rejected

    def join(self, player: GrpcPlayer) -> None:
        self._players[player] = None

    def abandon_turn(self, turn_id: str) -> None:
        """Its game ended. The bot may still be thinking, and would be late in a new game."""
        if self.open_turns.pop(turn_id, None):
            self._overdue[turn_id] = self._loop.call_later(OVERDUE_WAIT_S, self._settle, turn_id)

    def leave(self, player: GrpcPlayer, finished: bytes) -> None:
        self._players.pop(player, None)
        if self.stream:
            self.stream.send(finished)
        else:
            self._missed_results.append(finished)
            del self._missed_results[: -self.games_at_once]
        if self.draining or not self.stream:
            self._changed()

    def _heard(self) -> None:
        self.silent_since = None
        if self.is_cut_off:
            self.is_cut_off = False
            self._changed()

    def _reject(self, turn_id: str) -> None:
        self.last_rejected_id = turn_id[:100]
        if turn_id in self._overdue:
            cause = "its game ended before this reply came"
            self._settle(turn_id)
        elif turn_id:
            cause = "no open turn has this id: it was answered before, or its game has ended"
        else:
            cause = "the reply has no turn_id; copy it from the turn"
        if self.stream:
            self.stream.send(turns.write_rejection(turn_id[:100], cause))

    def _settle(self, turn_id: str) -> None:
        self._overdue.pop(turn_id).cancel()
        self._changed()

    def _beat(self, stream: Stream, writes_before: int, stuck_beats: int) -> None:
        stuck_beats = stuck_beats + 1 if stream.is_writing and stream.writes == writes_before else 0
        if stuck_beats > _STUCK_BEATS and not self._players:
            stream.drop_unread()
        elif self.pings.behind >= _DEAD_PINGS and not self._players:
            stream.end(UnavailableError("the bot stopped answering pings; reconnect"))
        else:
            stream.send(turns.write_ping(self.pings.send(time.monotonic() * 1000)))
            self._heartbeat = self._loop.call_later(
                self._heartbeat_ms / 1000, self._beat, stream, stream.writes, stuck_beats
            )

    def _changed(self) -> None:
        if self.draining and not self._players:
            self.dismissal = self.dismissal or self._last_status
            self._close(self._last_status)
        self._on_change()

    def _close(self, status: NinefoldError | None) -> None:
        if self._heartbeat:
            self._heartbeat.cancel()
        if self.stream:
            if not self.may_vote:
                # It owed no answer to earlier probes, so its silence begins only now.
                self.silent_since = None
            self.stream.end(status)
            self.stream = None
            self.silent_since = self.silent_since or time.monotonic()
