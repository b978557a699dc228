"""Applies waivers and the quarantine to what the suite showed."""

from patchgate.core.decisions import Policy, lift
from patchgate.core.models.evidence import VANISHED, Evidence, Finding, Gap
from patchgate.tasks.analysis.quarantine import report_on_quarantine, suggest_quarantine_entry
from patchgate.tasks.gates.suite.findings import OutcomeRow

WAIVABLE = (VANISHED, "old-test-fails")
MAKE_IT_PASS = (
    "Fix the test, or add what it needs with --with, environment.requirements or "
    "environment.variables. Failing that,"
)
# These make the gate inconclusive. Each has its remedy, and the reason for its quarantine row.
UNDECIDED = {
    "flaky-test": ("Fix it, or", "passes and fails on the same code"),
    "changed-failure": ("Check that the new failure is meant. Then fix the test, or", "fails"),
    "unproven-change": (MAKE_IT_PASS, "fails"),
    "failing-command": (MAKE_IT_PASS, "fails"),
}
QUARANTINABLE = ("new-failure", "old-test-fails", *UNDECIDED)
MAX_GAPS = 10


def decide(evidence: Evidence, policy: Policy) -> Evidence:
    findings = [_decide(finding, policy) for finding in evidence.findings]
    undecided = [
        finding for finding in findings if finding.kind in UNDECIDED and not finding.lifted
    ]
    # A gap such as "no test passed" adds nothing once a blocking finding says why.
    gaps = [] if any(finding.blocking for finding in findings) else evidence.gaps
    return evidence.model_copy(
        update={
            "findings": [
                *findings,
                *report_on_quarantine(policy, "test_id", _find_stable_tests(evidence, policy)),
            ],
            "gaps": [
                *(_suggest_quarantine(finding, policy) for finding in undecided[:MAX_GAPS]),
                *gaps,
            ],
        }
    )


def _decide(finding: Finding, policy: Policy) -> Finding:
    test = finding.test_id or ""
    if finding.kind in WAIVABLE and (reason := policy.waiver(test, finding)):
        return lift(finding, f"accepted: {reason}")
    if finding.kind in QUARANTINABLE and (row := policy.quarantined(test)):
        return lift(finding, row.excuse)
    return finding


def _suggest_quarantine(finding: Finding, policy: Policy) -> Gap:
    remedy, reason = UNDECIDED[finding.kind]
    row = suggest_quarantine_entry(policy, "test_id", finding.test_id or "", reason)
    return Gap(cause=f"{finding.message}.", remedy=f"{remedy} {row}")


def _find_stable_tests(evidence: Evidence, policy: Policy) -> list[str]:
    """Return the quarantined tests of which every case passed on both sides."""
    if not policy.decisions.quarantine:
        return []
    stable: dict[str, bool] = {}
    for row in map(OutcomeRow.model_validate, evidence.rows):
        if quarantined := policy.quarantined(row.test_id):
            passed_twice = row.base == row.candidate == "passed"
            stable[quarantined.item] = stable.get(quarantined.item, True) and passed_twice
    return [test for test, is_stable in stable.items() if is_stable]
