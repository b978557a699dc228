"""A backtest as rows, sentences and an HTML page. Only the page is escaped."""

from collections import Counter
from statistics import median

from patchgate.core.models.backtest import Backtest, JudgedCommit
from patchgate.core.models.evidence import Gap
from patchgate.core.models.headlines import (
    collect_gaps,
    list_intended_changes,
    list_leading_findings,
)
from patchgate.core.text import format_count

VERDICT_WORDS = {"pass": "would pass", "block": "would be blocked", "inconclusive": "inconclusive"}


def summarize_backtest(backtest: Backtest) -> str:
    """Return a line such as "20 commits: 17 would pass (85%), 3 would be blocked (15%)"."""
    total = len(backtest.commits)
    counts = Counter(commit.verdict for commit in backtest.commits)
    shares = [
        f"{counts[verdict]} {words} ({counts[verdict] / total:.0%})"
        for verdict, words in VERDICT_WORDS.items()
        if counts[verdict]
    ]
    what = format_count(backtest.planned, "commit")
    if total < backtest.planned:
        what = f"Unfinished, after {total} of {what}"
    return f"{what}: {', '.join(shares)}" if shares else what


def describe_totals(backtest: Backtest) -> list[str]:
    lines = [backtest.shortfall.cause] if backtest.shortfall else []
    if gates := Counter(gate for commit in backtest.commits for gate in commit.blocked_by):
        counts = (f"{gate} {count}" for gate, count in gates.most_common())
        lines.append(f"Commits blocked by each gate: {', '.join(counts)}.")
    if changing := sum(map(_changes_behaviour_on_purpose, backtest.list_commits("pass"))):
        lines.append(f"Of those that pass, {changing} changed behaviour on purpose.")
    if seconds := [commit.seconds for commit in backtest.commits if commit.report]:
        typical, longest = format_duration(median(seconds)), format_duration(max(seconds))
        lines.append(f"A check took {typical} at the median, and {longest} at most.")
    return lines


def build_commit_rows(backtest: Backtest) -> list[dict[str, str]]:
    return [
        {
            "commit": commit.commit[:8],
            "verdict": commit.verdict,
            "time": format_duration(commit.seconds),
            "run": commit.report.run[:8] if commit.report else "",
            "subject": commit.subject,
        }
        for commit in backtest.commits
    ]


def explain_commit(commit: JudgedCommit) -> str:
    """Say why the commit would not have merged. For one that passes, return nothing."""
    if commit.verdict == "pass":
        return ""
    return f"{', '.join(commit.blocked_by)}: {commit.why}" if commit.blocked_by else commit.why


def list_commonest_gaps(backtest: Backtest) -> list[Gap]:
    """Return why commits were inconclusive. One remedy often serves for many of them."""
    gaps = Counter(gap for one in backtest.list_commits("inconclusive") for gap in list_gaps(one))
    return [gap for gap, _ in gaps.most_common()]


def list_gaps(commit: JudgedCommit) -> list[Gap]:
    if commit.refusal:
        return [Gap(cause=commit.refusal.cause, remedy=commit.refusal.remedy)]
    return collect_gaps(commit.report) if commit.report else []


def format_duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest:02} s" if minutes else f"{rest} s"


def render_backtest_html(backtest: Backtest) -> str:
    from patchgate.tasks.report.views.templates import render_page  # Only this view needs Jinja.

    return render_page(
        "backtest.html",
        backtest=backtest,
        summary=summarize_backtest(backtest),
        totals=describe_totals(backtest),
        verdict_words=VERDICT_WORDS,
        list_gaps=list_gaps,
        list_blockers=list_leading_findings,
        list_intended=list_intended_changes,
        format_duration=format_duration,
    )


def _changes_behaviour_on_purpose(commit: JudgedCommit) -> bool:
    return bool(commit.report and list_intended_changes(commit.report))
