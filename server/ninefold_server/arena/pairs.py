"""Plays one seat-swapped pair of ladder games."""

import asyncio
from random import Random

from ninefold.rules import Result, Seat
from ninefold_server.arena.contenders import Contender
from ninefold_server.arena.floor import Floor, Outcome
from ninefold_server.arena.ladder import Ladder
from ninefold_server.model.game import GameSetup, Purpose, Reason, new_id
from ninefold_server.pairing.openings import random_opening
from ninefold_server.players.grpc.instance import OVERDUE_WAIT_S

ATTEMPTS = 3
_READY_POLL_S = 0.05
_READY_WAIT_S = OVERDUE_WAIT_S + 1


async def play_pair(
    floor: Floor, ladder: Ladder, one: Contender, other: Contender
) -> list[Outcome]:
    """The pair is left unfinished if a bot goes away. Its id seeds its opening."""
    pair = new_id()
    has_opening = ladder.has_openings and one.takes_openings and other.takes_openings
    opening = random_opening(ladder.rules, Random(pair)) if has_opening else ()
    outcomes: list[Outcome] = []
    for first, second in (one, other), (other, one):
        for attempt in range(1, ATTEMPTS + 1):
            if not await _both_ready(floor, first, second):
                return outcomes
            setup = GameSetup(
                rules=ladder.rules,
                clock=ladder.clock,
                versions=(first.version, second.version),
                purpose=Purpose.LADDER,
                opening=opening,
                ladder=ladder.name,
                pair=pair,
                attempt=attempt,
                place="server",
            )
            players = (first.player(ladder, setup), second.player(ladder, setup))
            outcomes.append(await floor.play(setup, players))
            record = outcomes[-1].record
            first.played(record, Seat.FIRST)
            second.played(record, Seat.SECOND)
            if record.reason is Reason.NO_SHOW:
                return outcomes
            if record.result is not Result.VOID:
                break
    return outcomes


async def _both_ready(floor: Floor, first: Contender, second: Contender) -> bool:
    """Waits a while for a bot that is reconnecting, or still thinking about a game it lost."""
    for _ in range(round(_READY_WAIT_S / _READY_POLL_S)):
        if floor.is_closed or first.is_leaving or second.is_leaving:
            break
        if first.is_ready and second.is_ready:
            return True
        await asyncio.sleep(_READY_POLL_S)
    return False
