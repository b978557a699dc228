"""Applies waivers and the quarantine to what the suite showed."""

from ....core.decisions import Policy, lift
from ....core.evidence import Evidence, Finding, Gap
from ...quarantine import ledger_findings, row_to_paste

WAIVABLE = ("vanished-test", "old-test-fails")
QUARANTINABLE = ("new-failure", "old-test-fails", "flaky-test")


def decide(evidence: Evidence, policy: Policy) -> Evidence:
    findings = [_decide(one, policy) for one in evidence.findings]
    flaky = [one.test_id for one in findings if one.kind == "flaky-test" and not one.lifted]
    # That no test passed needs no explaining once a finding says why.
    gaps = [] if any(one.blocking for one in findings) else evidence.gaps
    return evidence.model_copy(
        update={
            "findings": [*findings, *ledger_findings(policy, "test_id", _stable(evidence, policy))],
            "gaps": [*gaps, *(_needs_a_row(test, policy) for test in flaky if test)],
        }
    )


def _decide(one: Finding, policy: Policy) -> Finding:
    test = one.test_id or ""
    if one.kind in WAIVABLE and (reason := policy.waiver(test, one)):
        return lift(one, f"waived: {reason}")
    if one.kind in QUARANTINABLE and (row := policy.quarantined(test)):
        return lift(one, row.excuse)
    return one


def _needs_a_row(test: str, policy: Policy) -> Gap:
    row = row_to_paste(policy, "test_id", test, "passes and fails on the same code")
    cause = f"{test} is flaky on the base and failed on the candidate."
    return Gap(cause=cause, remedy=f"Fix it, or {row}")


def _stable(evidence: Evidence, policy: Policy) -> list[str]:
    steady: dict[str, bool] = {}
    for row in evidence.rows if policy.decisions.quarantine else ():
        if quarantined := policy.quarantined(row["test_id"]):
            passed_twice = row["base"] == row["candidate"] == "passed"
            steady[quarantined.item] = steady.get(quarantined.item, True) and passed_twice
    return [test for test, is_steady in steady.items() if is_steady]
