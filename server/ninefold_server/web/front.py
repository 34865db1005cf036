"""What all of the site's requests share."""

from ninefold_server.arena.arena import Arena
from ninefold_server.arena.settings import Settings
from ninefold_server.model.address import Address
from ninefold_server.sandbox.workers import Workers


class Front:
    def __init__(
        self, arena: Arena, settings: Settings, address: Address, grpc_address: Address
    ) -> None:
        self.arena = arena
        self.settings = settings
        self.address = address
        self.grpc_address = grpc_address
        self._worker = Workers(1, niceness=0)

    def close(self) -> None:
        self._worker.close()
