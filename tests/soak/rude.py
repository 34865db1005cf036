"""Clients that break the protocol. Each blocks until it is done, and says if it was put right."""

import socket
import time
from contextlib import suppress

from grpc import StatusCode

from ninefold.v1 import game_pb2
from tests.soak.plan import RUDE_LADDER
from tests.support.raw_bot import RawBot

_READ_PATIENCE_S = 60


def _connect(address, token, **options):
    # With no instance id, it never inherits the games of the rude client before it.
    return RawBot(address, token, ladders=[RUDE_LADDER], instance_id="", **options)


def sends_garbage(address, token, rng):
    with _connect(address, token) as bot:
        bot.send_bytes(b"\xff" + rng.randbytes(99).replace(b"\0", b"\xff") + b"\xff" * 11)
        return bot.status()[0] is StatusCode.INVALID_ARGUMENT


def says_hello_twice(address, token, rng):
    with _connect(address, token) as bot:
        bot.send(hello={"rules": ["uttt"]})
        return bot.status()[0] is StatusCode.INVALID_ARGUMENT


def sends_too_much(address, token, rng):
    with _connect(address, token) as bot:
        bot.send(replies=[{"comment": "x" * 2_000_000}])
        return bot.status()[0] is StatusCode.RESOURCE_EXHAUSTED


def floods(address, token, rng):
    with _connect(address, token) as bot:
        for _ in range(100):
            bot.send(replies=[{"turn_id": "x"}] * 100)
        return bot.status()[0] is StatusCode.RESOURCE_EXHAUSTED


def has_a_wrong_token(address, token, rng):
    with _connect(address, "nf_wrong") as bot:
        return bot.status()[0] in (StatusCode.UNAUTHENTICATED, StatusCode.RESOURCE_EXHAUSTED)


def moves_off_the_board(address, token, rng):
    with _connect(address, token) as bot:
        while (item := bot.next_of("finished", "turns"))[0] == "turns":
            bot.reply(item[1], chosen_move={"row": rng.randrange(9, 2**31), "column": -1})
        return item[1].reason != game_pb2.END_REASON_RULES


def reads_late_and_vanishes(address, token, rng):
    with _connect(address, token, reads=False, games_at_once=20) as bot:
        time.sleep(rng.uniform(0, 0.5))
        bot.start_reading()
        return bot.next("welcome").ladders == [RUDE_LADDER]


def speaks_no_grpc(address, token, rng):
    host, _, port = address.rpartition(":")
    with socket.create_connection((host, int(port)), _READ_PATIENCE_S) as connection:
        connection.sendall(b"GET / HTTP/1.1\r\n\r\n" + rng.randbytes(100))
        try:
            with suppress(ConnectionError):
                while connection.recv(4096):
                    pass
        except TimeoutError:
            return False
    return True


RUDE_CLIENTS = (
    sends_garbage,
    says_hello_twice,
    sends_too_much,
    floods,
    has_a_wrong_token,
    moves_off_the_board,
    reads_late_and_vanishes,
    speaks_no_grpc,
)
