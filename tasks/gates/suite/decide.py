"""Applies waivers and the quarantine to what the suite showed."""

from patchgate.core.decisions import Policy, lift
from patchgate.core.models.evidence import Evidence, Finding, Gap
from patchgate.tasks.analysis.quarantine import ledger_findings, row_to_paste

WAIVABLE = ("vanished-test", "old-test-fails")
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
    findings = [_decide(one, policy) for one in evidence.findings]
    undecided = [one for one in findings if one.kind in UNDECIDED and not one.lifted]
    # That no test passed needs no explaining once a finding says why.
    gaps = [] if any(one.blocking for one in findings) else evidence.gaps
    return evidence.model_copy(
        update={
            "findings": [*findings, *ledger_findings(policy, "test_id", _stable(evidence, policy))],
            "gaps": [*(_needs_a_row(one, policy) for one in undecided[:MAX_GAPS]), *gaps],
        }
    )


def _decide(one: Finding, policy: Policy) -> Finding:
    test = one.test_id or ""
    if one.kind in WAIVABLE and (reason := policy.waiver(test, one)):
        return lift(one, f"waived: {reason}")
    if one.kind in QUARANTINABLE and (row := policy.quarantined(test)):
        return lift(one, row.excuse)
    return one


def _needs_a_row(one: Finding, policy: Policy) -> Gap:
    remedy, reason = UNDECIDED[one.kind]
    row = row_to_paste(policy, "test_id", one.test_id or "", reason)
    return Gap(cause=f"{one.message}.", remedy=f"{remedy} {row}")


def _stable(evidence: Evidence, policy: Policy) -> list[str]:
    steady: dict[str, bool] = {}
    for row in evidence.rows if policy.decisions.quarantine else ():
        if quarantined := policy.quarantined(row["test_id"]):
            passed_twice = row["base"] == row["candidate"] == "passed"
            steady[quarantined.item] = steady.get(quarantined.item, True) and passed_twice
    return [test for test, is_steady in steady.items() if is_steady]
