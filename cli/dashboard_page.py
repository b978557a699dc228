"""The figures behind the dashboard. The template escapes every text, and loads nothing."""

import calendar
from collections import Counter, defaultdict
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from typing import Any

from jinja2 import Environment, StrictUndefined

from patchgate.core.models.calibration import Calibration
from patchgate.core.store import Store
from patchgate.core.store.history import Summary, load_summaries
from patchgate.core.store.runs import exists, load_calibration
from patchgate.core.text import escape_line
from patchgate.tasks.gates import GATE_NAMES

VERDICTS = ("pass", "block", "inconclusive", "refused")
MIN_DAYS = 14
MAX_DAYS = 60
MAX_CALIBRATIONS = 20
MAX_MONTHS = 4
MAX_LISTED = 50


def render_dashboard(store: Store, limit: int) -> str:
    runs, now = load_summaries(store, limit), datetime.now(UTC)
    # A calibration's patches are meant to be blocked, and would drown the real ones.
    real = [run for run in runs if run.kind in ("check", "batch")]
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        finalize=lambda value: escape_line(value) if type(value) is str else value,
    )
    template = environment.from_string(
        Path(__file__).with_name("dashboard.html").read_text("utf-8")
    )
    expiries = _list_expiries(runs)
    return template.render(
        store=store.url,
        now=now,
        verdicts=VERDICTS,
        totals=sum((Counter(run.verdicts) for run in real), Counter()),
        days=_count_by_day(real),
        gates={gate: sum(run.blocks_by_gate.get(gate, 0) for run in real) for gate in GATE_NAMES},
        agents=_count_by_agent(real),
        seconds=_average_seconds(real),
        trends=_load_calibrations(store, runs),
        expiries=expiries,
        months=_build_calendar(now.date(), expiries),
        runs=runs[:MAX_LISTED],
    )


def _count_by_day(runs: list[Summary]) -> dict[date, Counter[str]]:
    counts: dict[date, Counter[str]] = defaultdict(Counter)
    for run in runs:
        counts[run.time.date()].update(run.verdicts)
    if not counts:
        return {}
    last = max(counts)
    span = min(MAX_DAYS, max(MIN_DAYS, (last - min(counts)).days + 1))
    return {day: counts[day] for day in (last - timedelta(n) for n in reversed(range(span)))}


def _count_by_agent(runs: list[Summary]) -> dict[str, Counter[str]]:
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for run in runs:
        for agent, verdicts in run.by_agent.items():
            counts[agent].update(verdicts)
    return dict(sorted(counts.items(), key=lambda item: -item[1].total()))


def _average_seconds(runs: list[Summary]) -> dict[str, float]:
    """Return the mean time of each gate. A summary holds a total and a count for each."""
    pairs = {
        gate: [run.seconds[gate] for run in runs if gate in run.seconds] for gate in GATE_NAMES
    }
    return {
        gate: sum(total for total, _ in some) / sum(count for _, count in some)
        for gate, some in pairs.items()
        if some
    }


def _load_calibrations(store: Store, runs: list[Summary]) -> dict[str, list[Calibration]]:
    """Return each repository's latest calibrations, oldest first."""
    trends: dict[str, list[Calibration]] = defaultdict(list)
    for run in runs:
        has_room = run.kind == "calibration" and len(trends[run.repository]) < MAX_CALIBRATIONS
        if has_room and exists(store, "calibration", run.id):
            trends[run.repository].insert(0, load_calibration(store, run.id))
    return {repository: found for repository, found in trends.items() if found}


def _list_expiries(runs: list[Summary]) -> list[dict[str, Any]]:
    """List the quarantined items as each repository's newest run saw them, soonest first."""
    newest = {run.repository: run for run in reversed(runs) if run.kind not in ("backtest", "eval")}
    rows = [
        {**row.model_dump(), "day": date.fromisoformat(row.expires), "repository": repository}
        for repository, run in newest.items()
        for row in run.quarantine
    ]
    return sorted(rows, key=lambda row: row["day"])


def _build_calendar(today: date, expiries: list[dict[str, Any]]) -> dict[date, list[date | None]]:
    """Return the days of each month that matters, in whole weeks. None pads a week."""
    firsts = sorted({day.replace(day=1) for day in (today, *(row["day"] for row in expiries))})
    days = calendar.Calendar().itermonthdays
    return {
        first: [first.replace(day=n) if n else None for n in days(first.year, first.month)]
        for first in firsts[:MAX_MONTHS]
    }
