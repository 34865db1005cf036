"""How long a check waits."""

import time
from dataclasses import dataclass, field


@dataclass(frozen=True, slots=True)
class Budget:
    """Seconds. A bot that does the right thing is never made to wait these out."""

    total: float = 25.0
    """For the whole check, which leaves time to start and to clean up within 30 s."""
    launch: float = 18.0
    """From launching a program to its first word."""
    step: float = 6.0
    """For anything else that a bot should do."""
    began: float = field(default_factory=time.monotonic)

    @property
    def left(self) -> float:
        return self.began + self.total - time.monotonic()
