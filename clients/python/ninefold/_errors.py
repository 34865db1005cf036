"""The one error that the SDK raises."""

import grpc


class ArenaError(Exception):
    """The arena refused or could not be reached. The message says what to do.

    A mistake in the address, token or certificate file has the code INVALID_ARGUMENT.
    """

    def __init__(self, code: grpc.StatusCode, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return str(self.args[1])


def bad_argument(message: str) -> ArenaError:
    return ArenaError(grpc.StatusCode.INVALID_ARGUMENT, message)
