"""A report as Markdown."""

from .headlines import all_gaps, headline, leading_findings
from .report import Report
from .text import clipped, markdown

MOST_ITEMS = 50
LINE_WIDTH = 500


def report_markdown(report: Report) -> str:
    gates = [f"| {g.name} | {g.status} | {_inline(g.reason)} |" for g in report.gates]
    environment = report.environment
    sections = [
        f"# {report.verdict.upper()}: {_inline(report.patch.name)}",
        "\n".join(["| Gate | Status | Reason |", "|---|---|---|", *gates]),
        _list("Findings", [f"{headline(f)} (finding {f.id})" for f in leading_findings(report)]),
        _list("Could not judge", [f"{gap.cause} {gap.remedy}" for gap in all_gaps(report)]),
        _list("Not judged", [what for gate in report.gates for what in gate.not_judged]),
        _list("Repairs to the patch", report.patch.repairs),
        _list("Isolation missing", environment.isolation_missing if environment else []),
        f"Run {report.run}, against {_inline(report.base.name)}.",
    ]
    return "\n\n".join(filter(None, sections)) + "\n"


def _inline(text: str) -> str:
    return markdown(clipped(text, LINE_WIDTH))


def _list(title: str, items: list[str]) -> str:
    lines = [f"- {_inline(item)}" for item in items[:MOST_ITEMS]]
    if len(items) > MOST_ITEMS:
        lines.append(f"- and {len(items) - MOST_ITEMS} more in the JSON report")
    return "\n".join([f"## {title}", "", *lines]) if items else ""
