"""The log of a command that keeps running: an entry a line on stderr, as text or JSON."""

import json
import logging
import textwrap
from datetime import UTC, datetime

from ninefold_server.cli.machine_options import LogStyle
from ninefold_server.model.text import printable


class TextFormatter(logging.Formatter):
    """Further lines are indented, so that nobody's text can pass for an entry."""

    def format(self, record: logging.LogRecord) -> str:
        text = record.getMessage()
        if record.exc_info:
            text += f"\n{self.formatException(record.exc_info)}"
        first, newline, rest = printable(text, lines=True).partition("\n")
        return f"{_time(record)} {record.levelname} {first}{newline}{textwrap.indent(rest, '    ')}"


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "time": _time(record),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return json.dumps(entry)


def start_logging(style: LogStyle) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter() if style is LogStyle.JSON else TextFormatter())
    logging.basicConfig(handlers=[handler], force=True)
    logging.captureWarnings(True)
    logging.getLogger("ninefold_server").setLevel(logging.INFO)


def _time(record: logging.LogRecord) -> str:
    moment = datetime.fromtimestamp(record.created, UTC)
    return moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
