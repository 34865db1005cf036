"""A Play stream that a test drives message by message."""

import queue
import threading

import grpc

from ninefold.v1 import play_pb2

PLAY = "/ninefold.v1.PlayService/Play"
_PATIENCE_S = 60


class RawBot:
    """Sends a hello, unless `hello` is False. It answers nothing by itself."""

    def __init__(self, address, token, *, hello=True, reads=True, drain=False, **fields):
        self._channel = grpc.insecure_channel(address, [("grpc.use_local_subchannel_pool", 1)])
        self._requests = queue.SimpleQueue()
        self._heard = {field.name: [] for field in play_pb2.PlayResponse.DESCRIPTOR.fields}
        self._news = threading.Condition()
        self._ended = False
        self.largest_batch = 0
        play = self._channel.stream_stream(PLAY, None, play_pb2.PlayResponse.FromString)
        metadata = [("authorization", f"Bearer {token}")] if token else []
        self.call = play(iter(self._requests.get, None), metadata=metadata)
        if hello:
            self.send(hello={"rules": ["uttt"], "instance_id": "one", **fields}, drain=drain)
        if reads:
            self.start_reading()

    def __enter__(self):
        return self

    def __exit__(self, *_error):
        self.cut()

    def start_reading(self):
        threading.Thread(target=self._read, daemon=True).start()

    def cut(self):
        self._channel.close()
        self._requests.put(None)

    def send(self, **fields):
        self.send_bytes(play_pb2.PlayRequest(**fields).SerializeToString())

    def send_bytes(self, data):
        self._requests.put(data)

    def reply(self, turn, **fields):
        """With its first legal move, unless fields are given."""
        fields = fields or {"chosen_move": turn.legal_moves[0]}
        self.send(replies=[{"turn_id": turn.turn_id, **fields}])

    def next(self, field):
        """The oldest item of a PlayResponse field that has not been taken yet."""
        return self.next_of(field)[1]

    def next_of(self, *fields):
        with self._news:
            self._news.wait_for(
                lambda: self._ended or any(map(self._heard.get, fields)), _PATIENCE_S
            )
            for field in fields:
                if self._heard[field]:
                    return field, self._heard[field].pop(0)
        raise AssertionError(f"no {fields} came: {self._ended and self.status()}")

    def waiting(self, field):
        return list(self._heard[field])

    def play_out(self):
        """Answers turns until a game has finished, and returns that."""
        while (item := self.next_of("finished", "turns"))[0] == "turns":
            self.reply(item[1])
        return item[1]

    def status(self):
        with self._news:
            assert self._news.wait_for(lambda: self._ended, _PATIENCE_S), "the stream is still open"
        return self.call.code(), self.call.details()

    def _read(self):
        try:
            for response in self.call:
                with self._news:
                    self.largest_batch = max(self.largest_batch, len(response.turns))
                    for field, value in response.ListFields():
                        self._heard[field.name] += value if field.is_repeated else [value]
                    self._news.notify_all()
        except grpc.RpcError:
            pass
        with self._news:
            self._ended = True
            self._news.notify_all()


def by_seat(one, other):
    """Waits until the two have a game, and returns them as (first seat, second seat)."""
    started = one.next("started"), other.next("started")
    return (one, other) if started[0].seat < started[1].seat else (other, one)
