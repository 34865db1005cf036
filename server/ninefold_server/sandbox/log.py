"""What a program says besides its moves."""

from typing import BinaryIO

LOG_LIMIT = 1024 * 1024
TAIL_BYTES = 4096
_TAIL_LINES = 20


class Log:
    """Keeps a tail in memory. A file gets the first LOG_LIMIT bytes, a mark, and that tail."""

    def __init__(self, file: BinaryIO | None = None) -> None:
        """The file stays its caller's to close, after `finish`."""
        self.size = 0
        self.error: OSError | None = None
        """Why the file is incomplete, if it is. A full disk must not cost a bot its game."""
        self._file = file
        self._tail = b""

    def add(self, data: bytes) -> None:
        if self._file and self.size < LOG_LIMIT:
            self._write(data[: LOG_LIMIT - self.size])
        self.size += len(data)
        self._tail = (self._tail + data[-TAIL_BYTES:])[-TAIL_BYTES:]

    def tail(self) -> str:
        """The last lines, after a mark if there were more."""
        lines = self._tail.rstrip().splitlines(keepends=True)
        cut = self.size - len(self._tail) + sum(map(len, lines[:-_TAIL_LINES]))
        text = b"\n".join(line.rstrip() for line in lines[-_TAIL_LINES:])
        return _mark(cut) * bool(cut) + text.decode(errors="backslashreplace")

    def finish(self) -> None:
        """Completes the file, and writes no more to it."""
        if (rest := self.size - LOG_LIMIT) > 0:
            tail = self._tail[-rest:]
            cut = rest - len(tail)
            self._write(b"\n" + _mark(cut).encode() + tail if cut else tail)
        self._file = None

    def _write(self, data: bytes) -> None:
        try:
            if self._file:
                self._file.write(data)
        except OSError as error:
            self._file, self.error = None, error


def _mark(cut: int) -> str:
    return f"[... {cut:,} bytes cut ...]\n"
