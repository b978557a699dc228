"""Applies waivers and the quarantine to what the suite showed."""

import json
from datetime import timedelta

from ....core.decisions import Policy, lift
from ....core.evidence import Evidence, Finding, Gap
from .findings import finding

WAIVABLE = ("vanished-test", "old-test-fails")
QUARANTINABLE = ("new-failure", "old-test-fails", "flaky-test")
PROPOSED_DAYS = 14


def decide(evidence: Evidence, policy: Policy) -> Evidence:
    findings = [_decide(one, policy) for one in evidence.findings]
    flaky = [one.test_id for one in findings if one.kind == "flaky-test" and not one.lifted]
    # That no test passed needs no explaining once a finding says why.
    gaps = [] if any(one.blocking for one in findings) else evidence.gaps
    return evidence.model_copy(
        update={
            "findings": [*findings, *_expired(policy), *_stable(evidence, policy)],
            "gaps": [*gaps, *(_needs_a_row(test, policy) for test in flaky if test)],
        }
    )


def _decide(one: Finding, policy: Policy) -> Finding:
    test = one.test_id or ""
    if one.kind in WAIVABLE and (reason := policy.waiver(test, one)):
        return lift(one, f"waived: {reason}")
    if one.kind in QUARANTINABLE and (row := policy.quarantined(test)):
        return lift(one, f"quarantined until {row.expires} ({row.ticket}): {row.reason}")
    return one


def _needs_a_row(test: str, policy: Policy) -> Gap:
    row = {
        "test_id": test,
        "reason": "passes and fails on the same code",
        "first_seen": str(policy.today),
        "expires": str(policy.today + timedelta(days=PROPOSED_DAYS)),
        "ticket": "TICKET",
    }
    return Gap(
        cause=f"{test} is flaky on the base and failed on the candidate.",
        remedy='Fix it, or add this to "items" in the base\'s .patchgate/quarantine.json: '
        + json.dumps(row, ensure_ascii=False),
    )


def _expired(policy: Policy) -> list[Finding]:
    return [
        finding(
            "quarantine-expired",
            row.test_id,
            f"the quarantine of {row.test_id} ({row.ticket}) expired on {row.expires}: "
            "remove its row or renew it",
        )
        for row in policy.expired()
        if row.test_id
    ]


def _stable(evidence: Evidence, policy: Policy) -> list[Finding]:
    """The base's run and the candidate's are two in a row."""
    steady: dict[str, bool] = {}
    for row in evidence.rows if policy.decisions.quarantine else ():
        if quarantined := policy.quarantined(row["test_id"]):
            passed_twice = row["base"] == row["candidate"] == "passed"
            steady[quarantined.item] = steady.get(quarantined.item, True) and passed_twice
    return [
        finding("quarantine-stable", test, f"{test} passed twice in a row: its quarantine can go")
        for test, is_steady in steady.items()
        if is_steady
    ]
