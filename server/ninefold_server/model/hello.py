"""What an instance says of itself when it connects."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Hello:
    rules: tuple[str, ...]
    """Ids as the bot spelt them; some may be unknown to this arena."""
    ladders: tuple[str, ...]
    version: str
    instance_id: str
    games_at_once: int
    takes_openings: bool
