"""Game records for tests that need no referee."""

from ninefold.rules import Result, get_rules
from ninefold_server.model.clock import Clock
from ninefold_server.model.game import GameRecord, GameSetup, Kind, Purpose, Reason, Version

ADA = Version("ada", "1", Kind.REMOTE)
GREEDY = Version("house:greedy", "1", Kind.HOUSE)
FIRST_WINS = ((0, 0), (1, 0), (0, 1), (1, 1), (0, 2))
"""Under tictactoe."""


def game_record(moves=FIRST_WINS, result=Result.FIRST, reason=Reason.RULES, **setup):
    defaults = {
        "rules": get_rules("tictactoe"),
        "clock": Clock(move_ms=100),
        "versions": (ADA, GREEDY),
        "purpose": Purpose.LADDER,
        "ladder": "main",
    }
    return GameRecord(
        setup=GameSetup(**defaults | setup),
        moves=moves,
        result=result,
        reason=reason,
        explanation="",
        charged_ms=[3] * len(moves),
        credited_ms=[0] * len(moves),
        cpu_ms=[],
        comments={0: "hello"} if moves else {},
        started_at=1_700_000_000.0,
        ended_at=1_700_000_001.25,
    )
