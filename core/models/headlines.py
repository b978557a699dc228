"""Findings and reports in one line each. The text is raw: escape it for where it is shown."""

from collections import Counter

from patchgate.core.models.evidence import UNTOUCHED, Finding, Gap
from patchgate.core.models.report import BatchReport, Report
from patchgate.core.text import counted

VALUE_WIDTH = 100


def place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.line else finding.path or ""


def headline(finding: Finding, value_width: int = VALUE_WIDTH) -> str:
    said = finding.message
    if witness := finding.witness:
        call, was, now = (short(v, value_width) for v in (witness.call, witness.was, witness.now))
        said = f"{call}: was {was}, now {now}"
    return f"{place(finding)}  {said}".strip()


def provenance(finding: Finding) -> list[str]:
    """Where its witness came from, and whether the patch owns up to the change."""
    lines = [finding.witness.origin] if finding.witness and finding.witness.origin else []
    if finding.intent == "declared":
        lines.append(f"declared by {', '.join(finding.declared_by)}")
    elif finding.intent:
        lines.append("unexplained: no new test pins this change")
    return lines


def gate_of(report: Report, finding: Finding) -> str:
    return next(gate.name for gate in report.gates if finding in gate.findings)


def twins(report: Report, finding: Finding) -> list[Finding]:
    """The other blocking findings that this one speaks for."""
    return [f for f in report.blockers if f.id in finding.related] if finding.related else []


def twin_headlines(report: Report, finding: Finding) -> list[str]:
    return [placed_message(twin) for twin in twins(report, finding)]


def placed_message(finding: Finding) -> str:
    return f"{place(finding)}  {finding.message}".strip()


def verdict_reason(report: Report) -> str:
    return {
        "pass": "nothing blocks",
        "block": counted(len(leading_findings(report)), "finding"),
        "inconclusive": "nothing blocks, but not everything could be judged",
    }[report.verdict]


def notes(report: Report) -> dict[str, list[str]]:
    """What is worth knowing and blocks nothing, by its label."""
    others = [finding for finding in report.findings if not finding.blocking]
    labelled = {
        "Repaired": report.patch.repairs,
        "Allowed": [f"{headline(f)} ({f.lifted})" for f in others if f.lifted],
        "Note": [placed_message(f) for f in others if not f.lifted],
        "Not judged": [what for gate in report.gates for what in gate.not_judged],
    }
    return {label: list(dict.fromkeys(texts)) for label, texts in labelled.items() if texts}


def leading_findings(report: Report) -> list[Finding]:
    """The blocking findings, unexplained first, less those that another one speaks for."""
    changes = {f.id for f in report.gate("differential").findings if f.blocking}
    leaders = [f for f in report.blockers if not changes.intersection(f.related)]
    return sorted(leaders, key=lambda finding: finding.intent != "unexplained")


def all_gaps(report: Report) -> list[Gap]:
    return list(dict.fromkeys([*report.gaps, *(g for gate in report.gates for g in gate.gaps)]))


def verdict_rows(batch: BatchReport) -> list[dict[str, str]]:
    rows = [
        (r.patch.name, r.verdict, r.run[:8], _deciding_gate(r), report_headline(r))
        for r in batch.reports
    ]
    rows += [
        (r.name, "refused", (r.run or "")[:8], "", r.cause.partition("\n")[0])
        for r in batch.refused
    ]
    columns = ("patch", "verdict", "run", "gate", "evidence")
    return [dict(zip(columns, row, strict=True)) for row in sorted(rows)]


def tally(batch: BatchReport) -> str:
    verdicts = Counter([*(r.verdict for r in batch.reports), *("refused" for _ in batch.refused)])
    counts = ", ".join(f"{count} {verdict}" for verdict, count in sorted(verdicts.items()))
    return f"{counted(verdicts.total(), 'candidate')}: {counts or 'every branch is merged'}"


def batch_gaps(batch: BatchReport) -> list[Gap]:
    refusals = (Gap(cause=r.cause, remedy=r.remedy) for r in batch.refused)
    return list(dict.fromkeys([*refusals, *(g for r in batch.reports for g in all_gaps(r))]))


def ranking_rows(batch: BatchReport) -> list[dict[str, str]]:
    """For the tasks that had a choice of candidates."""
    return [
        {
            "task": task.task,
            "rank": str(rank),
            "candidate": placing.candidate,
            "verdict": placing.verdict,
            "lines": str(placing.changed_lines),
            "behaviour": f"group {placing.group}" if placing.group else "not compared",
        }
        for task in batch.tasks
        for rank, placing in enumerate(task.ranking, 1)
        if len(task.ranking) > 1
    ]


def _deciding_gate(report: Report) -> str:
    """The gate behind the report's headline; empty for a pass."""
    if leaders := leading_findings(report):
        return gate_of(report, leaders[0])
    return next((gate.name for gate in report.gates if gate.gaps), "")


def report_headline(report: Report) -> str:
    if leaders := leading_findings(report):
        more = f" (and {len(leaders) - 1} more)" if len(leaders) > 1 else ""
        return headline(leaders[0]).partition("\n")[0] + more
    if gaps := all_gaps(report):
        return gaps[0].cause.partition("\n")[0]
    strongest_first = (report.gate("differential"), report.gate("suite"))
    return next(
        (
            gate.reason
            for gate in strongest_first
            if gate.status == "pass" or gate.reason == UNTOUCHED
        ),
        "",
    )


def short(value: str, width: int) -> str:
    """On one line, and without its middle if it is too long."""
    value = "; ".join(value.split("\n"))
    if len(value) <= width:
        return value
    tail = width // 4
    return f"{value[: width - tail - 5]} ... {value[-tail:]}"
