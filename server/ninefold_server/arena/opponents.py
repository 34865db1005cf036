"""Who is present on each ladder, and whom a contender should meet next."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from random import Random
from typing import NamedTuple

from ninefold_server.arena.contenders import Contender
from ninefold_server.arena.floor import Outcome
from ninefold_server.arena.ladder import Ladder
from ninefold_server.model.game import Version
from ninefold_server.pairing.opponents import opponent_weight, rest_after_repeats

# Bounds the work for each pairing, however many are present.
_CONSIDERED = 24


class Pairing(NamedTuple):
    ladder: Ladder
    opponent: Contender


class Opponents:
    """Times are seconds."""

    def __init__(self, house: Iterable[Contender], rng: Random) -> None:
        self._rng = rng
        self._house: defaultdict[Ladder, list[Contender]] = defaultdict(list)
        self._guests: defaultdict[Ladder, list[Contender]] = defaultdict(list)
        # For two versions that repeat themselves: how many pairs in a row, and their rest's end.
        self._repeating: dict[tuple[Ladder, frozenset[Version]], tuple[int, float]] = {}
        for contender in house:
            self._house[contender.ladders[0]].append(contender)

    def add(self, contender: Contender) -> None:
        for ladder in contender.ladders:
            self._guests[ladder].append(contender)

    def remove(self, contender: Contender) -> None:
        for ladder in contender.ladders:
            self._guests[ladder].remove(contender)

    def choose(self, seeker: Contender, now: float, *, may_be_busy: bool) -> Pairing | None:
        """A weighted draw on one of its ladders. House bots are offered only when free."""
        for ladder in self._rng.sample(seeker.ladders, len(seeker.ladders)):
            guests = self._guests[ladder]
            if len(guests) > _CONSIDERED:
                guests = self._rng.sample(guests, _CONSIDERED)
            present = [g for g in guests if (g.is_ready if may_be_busy else g.is_free)]
            present += [house for house in self._house[ladder] if house.is_free]
            candidates = [other for other in present if self._may_meet(ladder, seeker, other, now)]
            if candidates:
                weights = [_weight(ladder, seeker.version, c.version) for c in candidates]
                return Pairing(ladder, self._rng.choices(candidates, weights)[0])
        return None

    def note_pair(self, ladder: Ladder, outcomes: Sequence[Outcome], now: float) -> None:
        """Two versions whose games bring no new evidence meet less and less often."""
        key = ladder, frozenset(outcomes[0].record.setup.versions)
        pairs, _ = self._repeating.pop(key, (0, 0.0))
        if len(outcomes) == 2 and not any(outcome.is_evidence for outcome in outcomes):
            self._repeating[key] = pairs + 1, now + rest_after_repeats(pairs + 1)

    def _may_meet(self, ladder: Ladder, one: Contender, other: Contender, now: float) -> bool:
        resting = self._repeating.get((ladder, frozenset((one.version, other.version))))
        return one.version != other.version and (resting is None or resting[1] <= now)


def _weight(ladder: Ladder, one: Version, other: Version) -> float:
    elo = ladder.elo
    gap = elo[one] - elo[other] if one in elo and other in elo else 0.0
    return opponent_weight(gap, ladder.games_between(one, other))
