"""What a gate found. It is stored, so it never depends on decisions or on today's date."""

from collections.abc import Iterable
from typing import Any, Literal

from patchgate.core.digest import digest_of
from patchgate.core.models.base import Model
from patchgate.core.text import clip

# These are reasons for skipping a gate that other code looks for.
ALREADY_BLOCKED = "already blocked"
NOT_BUILT = "the build did not pass"
NOT_APPLIED = "the patch does not apply"
UNTOUCHED = "nothing in the project changes"
NO_CODE_CHANGED = "no code changed"
REWRITTEN = "expected-value-rewritten"
"""The kind of finding for a test that now expects another value. Several gates look for it."""
VANISHED = "vanished-test"
DECLARED_BY = "declared by "
"""How `Finding.lifted` begins when the patch's own tests, and no person, let a change through."""

Status = Literal["pass", "block", "inconclusive", "skipped"]
NextStep = Literal["fix-code", "add-test", "ask-person"]


class Witness(Model):
    """An input whose behaviour changed. `script` prints the outcome without patchgate."""

    call: str
    was: str
    now: str
    script: str
    expected: str = ""
    """All that the script prints on the base."""
    origin: str = ""
    """Where the input came from, such as the test whose call was mutated."""
    in_project: bool = False
    """The script is to be run from the project's root."""


class Sighting(Model):
    """A further call that shows what a finding's witness shows. It has no script of its own."""

    symbol: str
    call: str
    was: str
    now: str


class Example(Model):
    """An input that tells the patch from a faulty copy of it, and so would make a good test."""

    imports: list[str]
    steps: list[str]
    """The statements that come before the call."""
    call: str
    result: str
    with_fault: str

    def describe(self) -> str:
        call = "; ".join([*self.steps, self.call])
        return f"{call}: {clip(self.result, 50)}, or with the fault {clip(self.with_fault, 50)}"


class Strength(Model):
    """How many faults were seeded into the changed lines, and how many a gate's inputs showed."""

    seeded: int
    shown: int


class Finding(Model):
    """Something that a gate objects to or, if it is not `blocking`, only notes."""

    id: str
    kind: str
    message: str
    blocking: bool = True
    path: str | None = None
    line: int | None = None
    symbol: str | None = None
    witness: Witness | None = None
    also_seen: list[Sighting] = []
    """Other inputs and entry points that show the same cause."""
    example: Example | None = None
    next_step: NextStep | None = None
    """What would clear it. Only a blocking finding in a report has one."""
    test_id: str | None = None
    hunk: str | None = None
    """The digest of the edit in question. Accepting the finding accepts only that edit."""
    intent: Literal["declared", "unexplained"] | None = None
    """For a change in behaviour, whether the patch's own tests expect it."""
    declared_by: list[str] = []
    """The ids of the tests that expect it."""
    unlike_declared: str | None = None
    """For an unexplained change, a clause on why the patch's own tests do not declare it."""
    related: list[str] = []
    """The ids of other gates' findings that the same decision clears."""
    lifted: str | None = None
    """The decision or option that made this finding stop blocking."""

    @property
    def passes_as_declared(self) -> bool:
        """Whether only the patch's own tests let it through, so that no person has seen it yet."""
        return (self.lifted or "").startswith(DECLARED_BY)


def finding_id(gate: str, *identity: object) -> str:
    """Return an id that is the same in every run, if `identity` has no line, time or seed in it."""
    return digest_of(gate, identity)[:10]


class Gap(Model):
    """Why a gate could not judge."""

    cause: str
    remedy: str


class Evidence(Model):
    """What one gate found out about one candidate."""

    summary: str = ""
    skipped: bool = False
    findings: list[Finding] = []
    gaps: list[Gap] = []
    not_judged: list[str] = []
    """What lay outside the gate's sight without making it inconclusive."""
    strength: Strength | None = None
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
    """Return the evidence of a gate that has nothing to judge."""
    return Evidence(summary=reason, skipped=True)
