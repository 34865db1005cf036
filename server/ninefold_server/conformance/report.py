"""What a check found."""

from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True, slots=True)
class Verdict:
    """How one scenario went. The field names are the keys of `ninefold check --json`."""

    name: str
    required: bool
    status: Status
    expected: str
    happened: str
    cure: str = ""


@dataclass(frozen=True, slots=True)
class Report:
    scenarios: tuple[Verdict, ...]

    @property
    def ok(self) -> bool:
        return not any(
            verdict.required and verdict.status is Status.FAILED for verdict in self.scenarios
        )
