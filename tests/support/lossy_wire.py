"""A way to PostgreSQL that fails at the worst moment, without telling the database."""

import socket
import socketserver
import threading
from contextlib import contextmanager, suppress
from select import select


class LossyWire(socketserver.ThreadingTCPServer):
    def __init__(self, database_port):
        super().__init__(("127.0.0.1", 0), _Carrier)
        self.port = self.server_address[1]
        self.database_port = database_port
        self.lose = None
        """Of the next commit that follows an INSERT: its "request" or its "answer"."""
        self.is_frozen = False
        self.has_swallowed = threading.Event()
        self.closing = threading.Event()


class _Carrier(socketserver.BaseRequestHandler):
    def handle(self):
        wire, client = self.server, self.request
        address = "127.0.0.1", wire.database_port
        with suppress(OSError), socket.create_connection(address) as database:
            if self._carry(wire, client, database):
                client.shutdown(socket.SHUT_RDWR)
                # The database's end stays open, with its session and its locks.
                wire.closing.wait()

    def _carry(self, wire, client, database):
        """True if it lost something."""
        has_inserted = False
        while not wire.closing.is_set():
            for source in select([client, database], [], [], 0.05)[0]:
                if not (data := source.recv(1 << 16)):
                    return False
                if wire.is_frozen:
                    wire.has_swallowed.set()
                    continue
                has_inserted |= source is database and b"INSERT 0" in data
                if has_inserted and b"COMMIT" in data:
                    if wire.lose == ("request" if source is client else "answer"):
                        wire.lose = None
                        return True
                    has_inserted = source is client
                (database if source is client else client).sendall(data)
        return False


@contextmanager
def lossy_wire(cluster):
    """Gives the wire, and the URL of a new database through it."""
    name = cluster.new_database().rpartition("/")[2]
    with LossyWire(cluster.port) as wire:
        threading.Thread(target=wire.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield wire, cluster.url(name, wire.port)
        finally:
            wire.closing.set()
            wire.shutdown()
