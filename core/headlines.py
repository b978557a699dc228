"""Findings and reports in one line each. The text is raw: escape it for where it is shown."""

from .evidence import Finding, Gap
from .report import BatchReport, Report

VALUE_WIDTH = 100


def place(finding: Finding) -> str:
    return f"{finding.path}:{finding.line}" if finding.line else finding.path or ""


def headline(finding: Finding) -> str:
    said = finding.message
    if witness := finding.witness:
        call, was, now = map(_short, (witness.call, witness.was, witness.now))
        said = f"{call}: was {was}, now {now}"
    return f"{place(finding)}  {said}".strip()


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
        return next(gate.name for gate in report.gates if leaders[0] in gate.findings)
    return next((gate.name for gate in report.gates if gate.gaps), "")


def report_headline(report: Report) -> str:
    if leaders := leading_findings(report):
        more = f" (and {len(leaders) - 1} more)" if len(leaders) > 1 else ""
        return headline(leaders[0]).partition("\n")[0] + more
    if gaps := all_gaps(report):
        return gaps[0].cause.partition("\n")[0]
    strongest_first = (report.gate("differential"), report.gate("suite"))
    return next((gate.reason for gate in strongest_first if gate.status == "pass"), "")


def _short(value: str) -> str:
    value = "; ".join(value.split("\n"))
    if len(value) <= VALUE_WIDTH:
        return value
    return f"{value[: VALUE_WIDTH - 30]} ... {value[-25:]}"
