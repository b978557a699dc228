from datetime import UTC, datetime, timedelta

import pytest


@pytest.fixture(scope="session")
def ledger_row():
    """A quarantine row whose last day is so many days from today."""

    def row(days, **item):
        today = datetime.now(UTC).date()
        dates = {"first_seen": str(today - timedelta(9)), "expires": str(today + timedelta(days))}
        return {**item, "reason": "flaky", "ticket": "T-1", **dates}

    return row
