"""The arena's reports as plain data, with the keys that the commands' --json prints."""

from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from ninefold_server.arena.arena import Arena
from ninefold_server.arena.bots import BotSummary
from ninefold_server.arena.competitions.reports import PairingLine, PlacingLine, Summary
from ninefold_server.arena.ladder import Ladder
from ninefold_server.model.game import Kind
from ninefold_server.pairing.formats.ranking import TIE_BREAKS

Document = dict[str, Any]


def ladder_to_json(arena: Arena, ladder: Ladder) -> Document:
    games = arena.floor.games.values()
    return {
        "name": ladder.name,
        "rules": ladder.rules.id,
        "clock": asdict(ladder.clock),
        "network_credit_ms": ladder.network_credit_ms,
        "admits": [kind.value for kind in ladder.admits],
        "running_games": sum(game.setup.ladder == ladder.name for game in games),
    }


def bot_to_json(summary: BotSummary) -> Document:
    bot, version = summary.bot, summary.version
    status = "retired" if bot.retired else "active" if bot.token_hash else "no-token"
    if version and version.kind in (Kind.HOUSE, Kind.HOSTED) and not bot.retired:
        status = version.kind.value
    return {
        "name": bot.name,
        "owner": summary.owner or None,
        "status": status,
        "version": (version and version.label) or None,
        "instances": summary.instances,
    }


def competition_to_json(summary: Summary) -> Document:
    terms, count = summary.terms, summary.count
    deadline = terms.deadline and datetime.fromtimestamp(round(terms.deadline), UTC)
    return {
        "name": terms.name,
        "phase": summary.phase.value,
        "notice": summary.notice,
        "rules": terms.rules,
        "clock": str(terms.clock),
        "stages": [
            {
                "format": stage.format.value,
                "pairs": stage.pairs,
                "top": stage.top or None,
                "rounds": stage.rounds or None,
                "tie_pairs": stage.tie_pairs,
                "against": list(stage.against),
                "tie_breaks": list(TIE_BREAKS[stage.format]),
            }
            for stage in terms.stages
        ],
        "deadline": f"{deadline:%Y-%m-%dT%H:%M:%SZ}" if deadline else None,
        "registration": "open" if terms.open_registration else "roster",
        "admits": [kind.value for kind in terms.admits],
        "wait_ms": terms.wait_ms,
        "hidden": terms.hidden,
        "seed": None if terms.seed is None else str(terms.seed),
        "entrants": summary.entrants,
        "entries": summary.entries,
        "stage": summary.stage,
        "round": count.round,
        "games_done": count.done,
        "games": count.done + count.left,
        "seconds_left": round(summary.seconds_left),
        "core_seconds_left": round(summary.core_seconds_left),
    }


def placing_to_json(line: PlacingLine) -> Document:
    placing, version = line.placing, line.participant.version
    return {
        "rank": placing.rank or None,
        "entrant": line.participant.name,
        "bot": version.bot,
        "version": version.label,
        "status": line.exit.value if line.exit else "entered",
        "stage": placing.stage + 1,
        "points": _number(placing.points),
        "wins": placing.wins,
        "draws": placing.draws,
        "losses": placing.losses,
        "mark": round(placing.mark, 1),
        "tie_breaks": {name: _number(value) for name, value in placing.tie_breaks.items()},
    }


def pairing_to_json(line: PairingLine) -> Document:
    return {
        "stage": line.pairing.stage + 1,
        "round": line.pairing.round + 1,
        "entrant": line.entrant,
        "opponent": line.opponent or None,
        "points": _number(line.points[0]),
        "opponent_points": _number(line.points[1]),
        "finished": line.is_finished,
        "games": line.game_ids,
    }


def _number(value: float) -> float:
    return int(value) if value == int(value) else value
