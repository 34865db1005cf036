"""The rule sets. The referee judges with this same code.

>>> position = get_rules("uttt").start().play((4, 4))
>>> len(position.legal_moves())
8
"""

from collections.abc import Mapping
from types import MappingProxyType

from ninefold.rules.base import IllegalMoveError, Move, Position, Result, Rules, Seat
from ninefold.rules.line import LinePosition, LineRules
from ninefold.rules.ultimate import UltimatePosition, UltimateRules

__all__ = [
    "RULES",
    "IllegalMoveError",
    "LinePosition",
    "LineRules",
    "Move",
    "Position",
    "Result",
    "Rules",
    "Seat",
    "UltimatePosition",
    "UltimateRules",
    "UnknownRulesError",
    "get_rules",
]

_REGISTRY: tuple[Rules, ...] = (
    UltimateRules("uttt"),
    UltimateRules("uttt-both", drawn_board_counts_for_both=True),
    UltimateRules("uttt-open", won_board_closes=False),
    UltimateRules("uttt-codingame", more_boards_win=True),
    LineRules("tictactoe", size=3, line_length=3),
    LineRules("gomoku", size=None),
    LineRules("gomoku-15", size=15),
    LineRules("gomoku-20", size=20),
    LineRules("gomoku-15-exact", size=15, exact=True),
)

RULES: Mapping[str, Rules] = MappingProxyType({rules.id: rules for rules in _REGISTRY})
"""Every rule set, by id."""


class UnknownRulesError(ValueError):
    """No rule set has that id. The message lists those that exist."""


def get_rules(rules_id: str) -> Rules:
    """The rule set with this id, in any letter case."""
    rules = RULES.get(rules_id) or RULES.get(rules_id.strip().lower())
    if rules is None:
        raise UnknownRulesError(
            f"there is no rule set {rules_id[:64]!r}; choose from {', '.join(RULES)}"
        )
    return rules
