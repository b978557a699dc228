"""Decides each hunk's final verdict, and whether it blocks, under today's decisions."""

from collections import Counter
from typing import get_args

from patchgate.core.decisions import Policy, lift
from patchgate.core.models.evidence import Evidence, Finding, Gap, finding_id
from patchgate.core.models.report import Coverage, HunkReport

BEST_TO_WORST: tuple[str, ...] = get_args(Coverage)
MAX_NAMED = 8
MAX_GAPS = 3
ONLY_FAILING_TESTS = "only-failing-tests"
MAKE_IT_PASS = (
    "Fix that test, or add what it needs with --with, environment.requirements or "
    "environment.variables. Or add a test that passes."
)
JUMPS = {"exit": "jumps to the exit", "?": "takes one of its branches"}


class HunkRow(HunkReport):
    @property
    def lines_in_doubt(self) -> list[int]:
        lines = [int(item.partition("->")[0]) for item in self.missing]
        return lines or list(range(self.first_line, self.last_line + 1))


def decide(evidence: Evidence, policy: Policy) -> Evidence:
    if not evidence.rows:
        return evidence
    settings = policy.settings.diff_coverage
    unproven = {one.hunk: one for one in evidence.findings if one.kind == ONLY_FAILING_TESTS}
    measured = map(HunkRow.model_validate, evidence.rows)
    judged = [_judge(row, policy, unproven.get(row.hunk)) for row in measured]
    rows = [row for row, _ in judged]
    lowest_blocking = BEST_TO_WORST.index(settings.fail_on.upper())
    too_many_unknown = sum(row.verdict == "UNKNOWN" for row in rows) > settings.max_unknown
    findings, gaps = [], []
    for row, finding in judged:
        if finding:
            blocks = BEST_TO_WORST.index(row.verdict) >= lowest_blocking
            blocks |= row.verdict == "UNKNOWN" and too_many_unknown
            if blocks and finding.kind == ONLY_FAILING_TESTS:
                cause = f"{finding.path}:{finding.line} is {finding.message}."
                gaps.append(Gap(cause=cause, remedy=MAKE_IT_PASS))
                blocks = False
            findings.append(finding.model_copy(update={"blocking": blocks}))
    tables = [row.model_dump() for row in rows]
    update = {"summary": summarize(rows), "findings": findings, "rows": tables}
    return evidence.model_copy(update={**update, "gaps": evidence.gaps + gaps[:MAX_GAPS]})


def _judge(
    row: HunkRow, policy: Policy, unproven: Finding | None
) -> tuple[HunkRow, Finding | None]:
    """`unproven` is the hunk's finding if only failing tests could cover it."""
    all_quarantined = bool(row.tests) and all(map(policy.quarantined, row.tests))
    if all_quarantined and (unproven or row.verdict == "EXECUTED"):
        row, unproven = row.model_copy(update={"verdict": "UNKNOWN"}), None
    elif row.verdict == "EXECUTED":
        return row, None
    finding = unproven or make_finding(row)
    if allowance := policy.allowance(row.path, row.lines_in_doubt, row.hunk):
        why = f"accepted by {allowance.owner}: {allowance.reason}"
        return row.model_copy(update={"verdict": "ALLOWED"}), lift(finding, why)
    return row, finding


def make_finding(row: HunkRow) -> Finding:
    return Finding(
        id=finding_id("diff-coverage", row.hunk),
        kind=row.verdict.lower(),
        message=f"{row.verdict}: {_explain(row)}",
        path=row.path,
        line=row.lines_in_doubt[0],
        symbol=row.symbol or None,
        hunk=row.hunk,
    )


def _explain(row: HunkRow) -> str:
    where = f" in {row.symbol}" if row.symbol else ""
    if row.verdict == "UNKNOWN":
        return f"only quarantined tests reach the change{where}: {_join_briefly(row.tests)}"
    unrun = [item for item in row.missing if "->" not in item]
    jumps = [item.split("->") for item in row.missing if "->" in item]
    # A branch to a line that never ran says the same thing twice.
    parts = [
        f"line {start} never {JUMPS.get(end, f'jumps to line {end}')}"
        for start, end in jumps
        if end not in unrun
    ]
    if unrun:
        noun = "line" if len(unrun) == 1 else "lines"
        parts.insert(0, f"no test runs {noun} {_join_briefly(unrun)}")
    return f"{_join_briefly(parts, '; ')}{where}"


def _join_briefly(items: list[str], separator: str = ", ") -> str:
    more = f" and {len(items) - MAX_NAMED} more" if len(items) > MAX_NAMED else ""
    return separator.join(items[:MAX_NAMED]) + more


def summarize(rows: list[HunkRow]) -> str:
    counts = Counter(row.verdict for row in rows)
    verdicts = ", ".join(
        f"{counts[verdict]} {verdict}" for verdict in BEST_TO_WORST if counts[verdict]
    )
    noun = "hunk" if len(rows) == 1 else "hunks"
    return f"{len(rows)} {noun}: {verdicts}"
