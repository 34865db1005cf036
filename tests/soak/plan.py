"""How long and how hard a soak is."""

from dataclasses import dataclass

MARGIN_MS = 50
LADDER, RUDE_LADDER, LATE_LADDER = "main", "rude", "late"
REMOTE_BOTS = ("ada", "bob", "cy", "dee")
DIARIST, SDK_BOT = "diarist", "on-the-sdk"
"""The hosted bots."""


@dataclass(frozen=True)
class Plan:
    kills: int
    rounds_a_kill: int
    move_ms: int
    hosted: tuple[str, ...]
    late_losses: int
    rounds_between_rests: int
    """Of faults, on one server that is not killed, between two looks at what it holds."""
    seed: int = 1
    without: tuple[str, ...] = ()
    """The safeguards that are switched off."""

    @property
    def stall_s(self):
        """Longer than any move may take."""
        return 2 * self.move_ms / 1000

    @property
    def settings(self):
        terms = f'clock = "{self.move_ms}ms"\nmargin = "{MARGIN_MS}ms"\nhouse = ["random"]'
        # Hosted bots that rest seek no games, so the arena is idle once the remote ones leave.
        return f"""
heartbeat = "1s"
[hosting]
rest_after_games = 1
[[ladder]]
name = "{LADDER}"
{terms}
[[ladder]]
name = "{RUDE_LADDER}"
admits = ["remote"]
{terms}
[[ladder]]
name = "{LATE_LADDER}"
admits = ["remote"]
{terms}
"""

    @property
    def cups(self):
        """Each competition's name, by the number of kills after which it starts."""
        return {kills: f"cup-{kills}" for kills in range(0, self.kills, 10)}

    def cup_file(self, name):
        return f"""
name = "{name}"
rules = "tictactoe"
clock = "{self.move_ms}ms"
margin = "{MARGIN_MS}ms"
seed = {self.seed}
[[stage]]
format = "swiss"
[[stage]]
format = "knockout"
top = 4
"""


FULL = Plan(
    kills=50,
    rounds_a_kill=2,
    move_ms=100,
    hosted=(DIARIST, SDK_BOT),
    late_losses=8,
    rounds_between_rests=16,
)
# On a longer clock, a busy machine cannot pass for a fault of the arena.
SHORT = Plan(
    kills=3,
    rounds_a_kill=1,
    move_ms=300,
    hosted=(DIARIST,),
    late_losses=2,
    rounds_between_rests=2,
)
