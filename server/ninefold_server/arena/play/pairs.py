"""Plays one game, or one seat-swapped pair of games, between two contenders."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import replace
from random import Random

from ninefold.rules import Result
from ninefold_server.arena.ladders.ladder import Ladder
from ninefold_server.arena.play.contenders import Contender, slots_between
from ninefold_server.arena.play.running_games import Outcome, RunningGames
from ninefold_server.games import random_opening
from ninefold_server.model.game import GameSetup, Kind, Purpose, Reason, new_id
from ninefold_server.players.grpc.instance import OVERDUE_WAIT_S
from ninefold_server.runners.base import Attempts, Play

_READY_POLL_S = 0.05
_READY_WAIT_S = OVERDUE_WAIT_S + 1


async def play_between(
    running_games: RunningGames,
    setup: GameSetup,
    seated: tuple[Contender, Contender],
    network_credit_ms: int,
) -> Outcome | None:
    """Plays one game. None, with nothing stored, if a contender is away or it must not start.

    The caller holds a slot of each.
    """
    is_remote = any(each.version.kind is Kind.REMOTE for each in seated)

    def is_held() -> bool:
        return (is_remote and running_games.outages.holds_games) or running_games.holds_back(
            setup.purpose
        )

    def is_awaited() -> bool:
        """Whether a remote bot wants to leave, or a claim wants a slot that it cannot borrow."""
        is_claimed = any(each.taken > each.playing for each in slots_between(*seated))
        return is_claimed or any(each.is_leaving for each in seated)

    is_hosted = any(each.version.kind is Kind.HOSTED for each in seated)
    # A pair waits for an outage to end. A competition decides for itself when to go on.
    is_patient = is_remote and setup.purpose is not Purpose.COMPETITION
    if not await _both_ready(running_games, *seated, is_patient) or is_held():
        return None
    first, second = seated
    if setup.versions != (first.version, second.version):
        # One was renamed during the wait.
        setup = replace(setup, versions=(first.version, second.version))
    runner = first.runner_against(second) or second.runner_against(first) or running_games.runner
    job = Play(
        setup,
        (first.seat(setup, network_credit_ms), second.seat(setup, network_credit_ms)),
        gives_way=setup.purpose is Purpose.LADDER and is_hosted,
        is_awaited=is_awaited if is_remote else None,
    )
    # Waiting for a core and starting a program take time, in which a remote bot may leave.
    return await running_games.play(
        runner, job, lambda: first.is_ready and second.is_ready and not is_held()
    )


async def _both_ready(
    running_games: RunningGames, first: Contender, second: Contender, is_patient: bool
) -> bool:
    """Waits a while for a bot that is reconnecting, or still thinking about a game it lost."""
    for _ in range(round(_READY_WAIT_S / _READY_POLL_S)):
        while is_patient and running_games.outages.holds_games:
            await asyncio.sleep(_READY_POLL_S)
        if running_games.is_closed or first.is_leaving or second.is_leaving:
            break
        if first.is_ready and second.is_ready:
            return True
        await asyncio.sleep(_READY_POLL_S)
    return False


async def play_pair(
    running_games: RunningGames, ladder: Ladder, one: Contender, other: Contender, purpose: Purpose
) -> AsyncIterator[Outcome]:
    """Plays a pair, whose id seeds its opening. It is left unfinished if a bot goes away."""
    pair = new_id()
    has_opening = ladder.has_openings and one.takes_openings and other.takes_openings
    opening = random_opening(ladder.rules, Random(pair)) if has_opening else ()
    for seated in (one, other), (other, one):
        async for attempt in Attempts():
            setup = GameSetup(
                rules=ladder.rules,
                clock=ladder.clock,
                versions=(seated[0].version, seated[1].version),
                purpose=purpose,
                opening=opening,
                ladder=ladder.name,
                pair=pair,
                attempt=attempt,
                place="server",
            )
            outcome = await play_between(running_games, setup, seated, ladder.network_credit_ms)
            if outcome is None:
                return
            yield outcome
            if outcome.record.reason is Reason.NO_SHOW:
                return
            if outcome.record.result is not Result.VOID:
                break
        else:
            return
