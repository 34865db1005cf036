"""Reads and checks a bot's hello."""

from ninefold.rules import RULES
from ninefold.v1 import play_pb2
from ninefold_server.model.errors import InputError
from ninefold_server.model.game import new_id
from ninefold_server.model.hello import Hello

TEXT_LIMIT = 64
LIST_LIMIT = 256


def hello_from_wire(hello: play_pb2.Hello) -> Hello:
    if not hello.rules:
        raise InputError(f"hello.rules is empty; name one or more of {', '.join(RULES)}")
    if hello.games_at_once < 0:
        raise InputError(f"hello.games_at_once is {hello.games_at_once}; it must be 0 or more")
    if max(len(hello.rules), len(hello.ladders)) > LIST_LIMIT:
        raise InputError(f"a hello names at most {LIST_LIMIT} rule sets and {LIST_LIMIT} ladders")
    return Hello(
        rules=tuple(_checked("rules", rules).lower() for rules in hello.rules),
        ladders=tuple(_checked("ladders", ladder) for ladder in hello.ladders),
        version=_checked("version", hello.version) or "1",
        instance_id=_checked("instance_id", hello.instance_id) or new_id(),
        games_at_once=hello.games_at_once or 1,
        takes_openings=not hello.no_openings,
    )


def _checked(field: str, text: str) -> str:
    text = text.strip()
    if len(text) > TEXT_LIMIT or not text.isprintable():
        raise InputError(
            f"hello.{field} must be at most {TEXT_LIMIT} printable characters, "
            f"not {text[: TEXT_LIMIT + 10]!r}"
        )
    return text
