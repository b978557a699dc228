"""The suite gate's findings."""

from typing import Literal

from patchgate.core.models.base import Model
from patchgate.core.models.evidence import Finding, finding_id
from patchgate.tasks.analysis.testrun import TestRun
from patchgate.tasks.analysis.testrun.result import Outcome

MAX_QUOTE_LENGTH = 300
NOTES = ("shared-failure", "changed-failure", "failing-command", "flaky-test", "rewritten-test")
"""The kinds of finding that never block."""


class OutcomeRow(Model):
    """A row of the gate's evidence: one test's outcome on each side."""

    test_id: str
    base: Outcome | Literal["absent"]
    candidate: Outcome | Literal["absent"]


def make_finding(kind: str, test_id: str | None, message: str) -> Finding:
    return Finding(
        id=finding_id("suite", kind, test_id),
        kind=kind,
        message=message,
        blocking=kind not in NOTES,
        path=test_id and test_id.partition("::")[0],
        test_id=test_id,
    )


def report_flaky(test_id: str, detail: str) -> Finding:
    return make_finding("flaky-test", test_id, f"{test_id} failed, but {detail}")


def quote_failure(run: TestRun, test_id: str) -> str:
    """Return ": " and the first line of why the test failed, or "" if that is not known."""
    first_line = run.messages.get(test_id, "").strip().partition("\n")[0]
    return f": {first_line[:MAX_QUOTE_LENGTH]}" if first_line else ""
