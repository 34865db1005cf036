"""A real server gets the messages of a Play stream in any order, across cuts and takeovers.

A reply to an open turn decides that turn; nothing else costs the bot anything.
"""

from itertools import count

import pytest
from grpc import StatusCode
from hypothesis import strategies as st

from ninefold.v1 import game_pb2
from tests.fuzz.inputs import fuzz
from tests.support.arena import Server
from tests.support.raw_bot import RawBot

SETTINGS = """
[hosting]
enabled = false
[[ladder]]
rules = "tictactoe"
clock = "1h"
house = ["random"]
"""
HELLO = {"rules": ["tictactoe"], "instance_id": "one", "games_at_once": 3}
FORFEITS = {
    "off the board": ({"chosen_move": {"row": -1, "column": 2**31 - 1}}, "ILLEGAL_MOVE"),
    "half a move": ({"chosen_move": {"row": 0}}, "ILLEGAL_MOVE"),
    "no move": ({}, "ILLEGAL_MOVE"),
    "resign": ({"resignation": {"reason": 99, "explanation": "\0\x1b"}}, "RESIGNATION"),
    "blame the arena": (
        {"resignation": {"reason": "END_REASON_ARENA_FAULT"}},
        "RESIGNATION",
    ),
}
PARTS = [*["move"] * 6, *["stale"] * 3, "unknown", "pong", "drain", *FORFEITS]
SEQUELS = [*["wait"] * 3, "cut", "take over", "close", "hello again", "garbage"]
steps = st.tuples(st.lists(st.sampled_from(PARTS), max_size=4), st.sampled_from(SEQUELS))


class Drained(Exception):
    pass


class Client:
    def __init__(self, address, token):
        self._address, self._token = address, token
        self._marks = count()
        self.bot = None
        self.open_turns, self.spent_ids = {}, []
        self.answers = {}
        """By game id and ply: a move, or the reason for which the reply loses."""
        self.finished = []
        self.is_draining = False

    def connect(self):
        old, self.bot = self.bot, RawBot(self._address, self._token, hello=False)
        self.bot.send(hello=HELLO, drain=self.is_draining)
        self.bot.next("welcome")
        self.open_turns.clear()
        if old:
            self.finished += old.waiting("finished")
        return old

    def catch_up(self):
        """Reads all that answers what was sent so far. Returns the ids that were rejected."""
        self.bot.send(replies=[{"turn_id": (mark := f"mark {next(self._marks)}")}])
        rejected = []
        while (turn_id := self._next("rejections").turn_id) != mark:
            rejected.append(turn_id)
        while self.bot.waiting("turns"):
            self._take_turn()
        return rejected

    def send(self, parts):
        """Returns the ids that should be rejected."""
        replies, wasted, fields = [], [], {}
        for part in parts:
            if part == "drain":
                fields["drain"] = self.is_draining = True
            elif part == "pong":
                fields["pong"] = {"id": "never sent"}
            elif part in ("stale", "unknown") or not self.open_turns:
                spent = [each for each in self.spent_ids if each not in self.open_turns]
                wasted.append(spent[-1] if part == "stale" and spent else "")
                replies.append({"turn_id": wasted[-1], "resignation": {}})
            else:
                replies.append(self._answer(part))
        self.bot.send(replies=replies, **fields)
        return wasted

    def wait_for_a_turn(self):
        if not self.open_turns:
            self._take_turn()

    def _answer(self, how):
        turn = self.open_turns.pop(next(iter(self.open_turns)))
        move = turn.legal_moves[-1]
        reply, outcome = FORFEITS.get(how, ({"chosen_move": move}, move))
        self.answers[turn.game_id, turn.ply] = outcome
        self.spent_ids.append(turn.turn_id)
        return {"turn_id": turn.turn_id, **reply}

    def _take_turn(self):
        turn = self._next("turns")
        assert turn.turn_id not in self.open_turns
        self.open_turns[turn.turn_id] = turn

    def _next(self, field):
        try:
            return self.bot.next(field)
        except AssertionError:
            if self.is_draining and self.bot.status()[0] is StatusCode.OK:
                raise Drained from None
            raise


def take_step(client, parts, sequel):
    client.wait_for_a_turn()
    wasted = client.send(parts)
    if sequel == "wait":
        assert client.catch_up() == wasted
        return
    allowed = {StatusCode.OK} if client.is_draining else set()
    if sequel == "cut":
        client.bot.cut()
    elif sequel == "close":
        client.bot.send_bytes(None)
        assert client.bot.status()[0] is StatusCode.OK
    elif sequel != "take over":
        client.bot.send(hello=HELLO) if sequel == "hello again" else client.bot.send_bytes(b"\xff")
        assert client.bot.status()[0] in {StatusCode.INVALID_ARGUMENT, *allowed}
    with client.connect() as old:
        if sequel == "take over":
            assert old.status()[0] in {StatusCode.ABORTED, *allowed}
    assert client.catch_up() == []


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("order"), SETTINGS) as server:
        server.names = (f"bot-{number}" for number in count())
        yield server


@fuzz(25, steps=st.lists(steps, min_size=1, max_size=8))
def test_any_order_of_messages(server, steps):
    client = Client(server.address, server.add_bot(name := next(server.names)))
    client.connect()
    with pytest.raises(Drained):
        for parts, sequel in steps:
            take_step(client, parts, sequel)
        while True:
            take_step(client, ["drain", "move"], "wait")
    client.bot.cut()

    with server.client() as organiser:
        games = {game.id: game for game in organiser.export_games(bot=name)}
    assert games.keys() >= {game_id for game_id, _ in client.answers}
    for game in games.values():
        for ply in range(game.opening_length, len(game.moves)):
            if (game.first, game.second)[ply % 2].bot == name:
                assert client.answers[game.id, ply] == game.moves[ply]
        reason = client.answers.get((game.id, len(game.moves)), "RULES")
        assert game_pb2.EndReason.Name(game.reason) == f"END_REASON_{reason}"
    told = [*client.finished, *client.bot.waiting("finished")]
    assert len({each.game_id for each in told}) == len(told)
    assert all(games[each.game_id].result == each.result for each in told)
    assert "Traceback" not in server.log.read_text()
