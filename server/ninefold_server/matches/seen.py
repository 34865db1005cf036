"""A set of hashes whose memory does not grow."""

from array import array

_BUCKET = 8


class Seen:
    """Holds about `slots` 64-bit hashes. As it fills, it starts to forget the oldest."""

    def __init__(self, slots: int = 1 << 19) -> None:
        self._slots = array("q", [0]) * slots
        self._buckets = slots // _BUCKET

    def add(self, hashed: int) -> bool:
        """True if it was there already."""
        hashed = hashed or 1
        start = hashed % self._buckets * _BUCKET
        bucket = self._slots[start : start + _BUCKET]
        if hashed in bucket:
            return True
        self._slots[start + 1 : start + _BUCKET] = bucket[:-1]
        self._slots[start] = hashed
        return False
