"""What a probe of this machine found."""

from collections.abc import Sequence
from dataclasses import dataclass

from ninefold_server.model.errors import StateError


@dataclass(frozen=True, slots=True)
class Finding:
    name: str
    ok: bool
    detail: str
    """What is used, or the cause of the failure."""
    cure: str = ""


class HostingError(StateError):
    """This machine cannot isolate or limit bots, so it hosts none."""

    def __init__(self, findings: Sequence[Finding]) -> None:
        first = next(finding for finding in findings if not finding.ok)
        super().__init__(
            f"hosting is off; {first.name}: {first.detail}. To mend it, {first.cure}. "
            "`ninefold doctor` says more"
        )
        self.findings = list(findings)
