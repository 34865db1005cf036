"""Lists of whole numbers as bytes: one byte gives the width, then each is signed little-endian."""

import struct
from collections.abc import Sequence
from itertools import chain

from ninefold.rules import Move

_FORMATS = {1: "b", 2: "h", 4: "i", 8: "q"}


def pack_numbers(numbers: Sequence[int]) -> bytes:
    if not numbers:
        return b""
    for width, letter in _FORMATS.items():
        try:
            return struct.pack(f"<B{len(numbers)}{letter}", width, *numbers)
        except struct.error:
            continue
    raise OverflowError("a number needs more than 64 bits")


def unpack_numbers(packed: bytes) -> tuple[int, ...]:
    if not packed:
        return ()
    return struct.unpack_from(f"<{(len(packed) - 1) // packed[0]}{_FORMATS[packed[0]]}", packed, 1)


def pack_moves(moves: Sequence[Move]) -> bytes:
    return pack_numbers(tuple(chain.from_iterable(moves)))


def unpack_moves(packed: bytes) -> list[Move]:
    numbers = unpack_numbers(packed)
    return list(zip(numbers[::2], numbers[1::2], strict=True))
