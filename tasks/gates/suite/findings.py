"""The suite gate's findings."""

from patchgate.core.models.evidence import Finding, finding_id
from patchgate.tasks.analysis.testrun import TestRun

NOTES = ("shared-failure", "changed-failure", "failing-command", "flaky-test", "rewritten-test")


def finding(kind: str, test_id: str | None, message: str) -> Finding:
    return Finding(
        id=finding_id("suite", kind, test_id),
        kind=kind,
        message=message,
        blocking=kind not in NOTES,
        path=test_id and test_id.partition("::")[0],
        test_id=test_id,
    )


def flaky_finding(test_id: str, detail: str) -> Finding:
    return finding("flaky-test", test_id, f"{test_id} failed, but {detail}")


def failure(run: TestRun, test_id: str) -> str:
    """The first line of why it failed, to append to a sentence."""
    first_line = run.messages.get(test_id, "").strip().partition("\n")[0]
    return first_line and f": {first_line[:300]}"


def function_of(test_id: str) -> str:
    """The id without its parameters."""
    path, separator, name = test_id.partition("::")
    return path + separator + name.partition("[")[0]
