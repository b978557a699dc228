"""Findings and remedies about the quarantine, for the gates whose items can be flaky."""

import json
from collections.abc import Iterable
from datetime import timedelta

from patchgate.core.decisions import Policy
from patchgate.core.decisions.rows import ItemKind
from patchgate.core.models.evidence import Finding, finding_id

GATE_OF: dict[ItemKind, str] = {
    "probe_id": "relations",
    "fixture": "differential",
    "test_id": "suite",
}
"""The gate that runs each kind of item that can be quarantined."""
STABLE = "quarantine-stable"
USUAL_DAYS = 14


def report_on_quarantine(policy: Policy, kind: ItemKind, stable: Iterable[str]) -> list[Finding]:
    """Report the entries of this kind that have expired, and those that are no longer needed.

    `stable` lists the quarantined items that passed on both the base and the candidate.
    """
    expired = [
        _make_finding(
            "quarantine-expired",
            kind,
            row.item,
            f"the quarantine of {row.item} ({row.ticket}) expired on {row.expires}: "
            "remove its row or renew it",
        )
        for row in policy.expired()
        if row.kind == kind
    ]
    return expired + [
        _make_finding(STABLE, kind, item, f"{item} passed twice in a row: its quarantine can go")
        for item in stable
    ]


def suggest_quarantine_entry(policy: Policy, kind: ItemKind, item: str, reason: str) -> str:
    """Return the end of a remedy: the entry that would quarantine the item, and where it goes."""
    row = {
        kind: item,
        "reason": reason,
        "first_seen": str(policy.today),
        "expires": str(
            policy.today + timedelta(min(USUAL_DAYS, policy.settings.quarantine.max_days))
        ),
        "ticket": "TICKET",
    }
    ledger = policy.settings.files.quarantine
    return f'add this to "items" in the base\'s {ledger}: {json.dumps(row, ensure_ascii=False)}'


def _make_finding(name: str, kind: ItemKind, item: str, message: str) -> Finding:
    test = item if kind == "test_id" else None
    return Finding(
        id=finding_id(GATE_OF[kind], name, item),
        kind=name,
        message=message,
        blocking=name != STABLE,
        path=test and test.partition("::")[0],
        symbol=item,
        test_id=test,
    )
