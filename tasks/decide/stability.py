"""Keeps how quarantined items have fared, run by run, for `patchgate quarantine list`."""

from collections.abc import Iterable
from datetime import UTC, datetime
from itertools import takewhile

from patchgate.core.decisions import Quarantined
from patchgate.core.digest import digest_of
from patchgate.core.models.report import Report
from patchgate.core.store import Store
from patchgate.core.store.history import MAX_STABILITY_RECORDS
from patchgate.tasks.analysis.quarantine import GATE_OF, STABLE


def record_stability(store: Store, report: Report, rows: Iterable[Quarantined]) -> None:
    """Record whether each quarantined item that this run really tried was stable."""
    seen = {}
    for row in rows:
        gate = report.gate(GATE_OF[row.kind])
        if gate.status in ("pass", "block") and not gate.reused:
            is_stable = any(f.kind == STABLE and f.symbol == row.item for f in gate.findings)
            if is_stable or any(f.lifted == row.excuse for f in gate.findings):
                seen[_make_key(row)] = is_stable
    if seen:
        now = datetime.now(UTC).strftime("%Y%m%dT%H%M%S%f")
        store.put_record(f"quarantine/{now}-{report.run}.json", seen)


def count_stable_runs(store: Store, rows: Iterable[Quarantined]) -> dict[Quarantined, int | None]:
    """Count, for each item, the latest checks in a row in which it passed on both sides.

    The count is None if no check has run the item.
    """
    keys = store.objects.keys("quarantine/")[-MAX_STABILITY_RECORDS:]
    latest_first = [store.get_record(key) for key in reversed(keys)]
    counts = {}
    for row in rows:
        seen = [run[_make_key(row)] for run in latest_first if _make_key(row) in run]
        counts[row] = len(list(takewhile(bool, seen))) if seen else None
    return counts


def _make_key(row: Quarantined) -> str:
    """Return a key that is the same in any clone, on any worker, and after a renewal."""
    return digest_of(row.kind, row.item, str(row.first_seen))[:24]
