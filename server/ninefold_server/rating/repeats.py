"""Which games are rated, and which of them only repeat another."""

from collections.abc import Sequence
from hashlib import blake2b
from itertools import chain
from struct import pack

from ninefold.rules import Move, Result
from ninefold_server.model.game import GameRecord, Purpose, Reason, Version

_UNRATED_PURPOSES = frozenset({Purpose.CHALLENGE, Purpose.TRIAL, Purpose.PERSON})


def fingerprint(record: GameRecord) -> int | None:
    """A signed 64-bit hash, equal for games that are rated once. None if the game is not rated."""
    setup = record.setup
    if not is_rated(record.result, record.reason, setup.purpose, setup.ladder):
        return None
    return fingerprint_of(
        setup.id,
        setup.ladder,
        setup.rules.id,
        setup.versions,
        record.moves,
        record.result,
        record.reason,
    )


def is_rated(result: Result, reason: Reason, purpose: Purpose | None, ladder: str) -> bool:
    if result is Result.VOID or purpose in _UNRATED_PURPOSES:
        return False
    return reason is not Reason.NO_SHOW or not (ladder or purpose is Purpose.LADDER)


def fingerprint_of(
    game_id: str,
    ladder: str,
    rules_id: str,
    versions: tuple[Version, Version],
    moves: Sequence[Move],
    result: Result,
    reason: Reason,
) -> int:
    """The hash of a rated game. Databases keep it, so its bytes must never change."""
    # A time-out is chance, not a choice that the bot would make again.
    unique = game_id if reason is Reason.TIMEOUT or not moves else ""
    first, second = versions
    words = "\0".join((unique, ladder, rules_id, *first, *second, result, reason, ""))
    cells = pack(f"<{2 * len(moves)}i", *chain.from_iterable(moves))
    digest = blake2b(words.encode(errors="surrogatepass") + cells, digest_size=8).digest()
    return int.from_bytes(digest, "big", signed=True)
