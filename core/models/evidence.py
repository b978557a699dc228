"""What a gate found. It is stored, so it never depends on decisions or on today's date."""

from collections.abc import Iterable
from typing import Any, Literal

from patchgate.core.digest import digest_of
from patchgate.core.models.base import Model

UNTOUCHED = "nothing in the project changes"
NO_CODE_CHANGED = "no code changed"
REWRITTEN = "expected-value-rewritten"
"""The kind of finding for a test that now expects another value. Several gates look for it."""

Status = Literal["pass", "block", "inconclusive", "skipped"]


class Witness(Model):
    """An input whose behaviour changed. `script` prints the outcome without patchgate."""

    call: str
    was: str
    now: str
    script: str
    expected: str = ""
    """All that the script prints on the base."""
    origin: str = ""
    in_project: bool = False
    """The script is to be run from the project's root."""


class Finding(Model):
    id: str
    kind: str
    message: str
    blocking: bool = True
    path: str | None = None
    line: int | None = None
    symbol: str | None = None
    witness: Witness | None = None
    test_id: str | None = None
    hunk: str | None = None
    intent: Literal["declared", "unexplained"] | None = None
    declared_by: list[str] = []
    related: list[str] = []
    """Ids of other gates' findings that the same decision clears."""
    lifted: str | None = None
    """The decision or option that made this finding stop blocking."""


def finding_id(gate: str, *identity: object) -> str:
    """Stable across runs, as long as the identity holds no line number, time or seed."""
    return digest_of(gate, identity)[:10]


class Gap(Model):
    """Why a gate could not judge."""

    cause: str
    remedy: str


class Evidence(Model):
    summary: str = ""
    skipped: bool = False
    findings: list[Finding] = []
    gaps: list[Gap] = []
    not_judged: list[str] = []
    """What lay outside the gate's sight without making it inconclusive."""
    rows: list[dict[str, Any]] = []
    """The gate's own table, with the columns that its `Gate` declares."""
    details: dict[str, Any] = {}
    """Any other JSON that the gate needs later. It is stored, but never reported."""
    seconds: float = 0
    """How long it took to gather."""

    @property
    def status(self) -> Status:
        if any(finding.blocking for finding in self.findings):
            return "block"
        if self.gaps:
            return "inconclusive"
        return "skipped" if self.skipped else "pass"

    def with_findings(self, findings: Iterable[Finding]) -> "Evidence":
        """Return the same evidence with these findings in place of its own."""
        return self.model_copy(update={"findings": list(findings)})


def skipped(reason: str) -> Evidence:
    return Evidence(summary=reason, skipped=True)
