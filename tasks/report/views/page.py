"""A report and its patch as one HTML page. The template escapes every text, and loads nothing."""

import base64
import hashlib
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from jinja2 import Environment, StrictUndefined

from patchgate.core.models.evidence import Finding
from patchgate.core.models.headlines import (
    all_gaps,
    leading_findings,
    notes,
    place,
    provenance,
    short,
    twin_headlines,
    verdict_reason,
)
from patchgate.core.models.report import Report
from patchgate.core.text import block, counted
from patchgate.tasks.report.views.diff_rows import Change
from patchgate.tasks.report.views.panels import lay_out
from patchgate.tasks.report.views.wording import (
    accept_command,
    capped,
    explain_command,
    isolation,
    says_more,
)

MAX_FINDINGS = 200
MAX_LISTED = 20
LONGEST_SCRIPT = 20_000
QUOTED_CODE = re.compile(r"(?<= )`([^`]+)`(?=[,.;:]?(?: |$))")
COVERAGE = {
    "EXECUTED": "Every statement ran, and every branch was taken.",
    "ALLOWED": "An allowance covers what is missing.",
    "UNKNOWN": "Only quarantined tests reach it.",
    "PARTIAL": "A statement did not run, or a branch was not taken.",
    "SILENT": "No test runs any of it.",
}


def report_html(report: Report, changes: Sequence[Change], no_diff: str = "") -> str:
    """`no_diff` says why there are no changes to show."""
    leaders = leading_findings(report)
    findings = [*leaders, *(f for f in report.findings if not f.blocking)]
    shown = findings[:MAX_FINDINGS]
    sheets = lay_out(changes, report.gate("diff-coverage").hunks, shown)
    paths = {sheet.change.path for sheet in sheets}
    anchors = {id(finding): f"finding-{number}" for number, finding in enumerate(shown, 1)}
    gates = {id(finding): gate.name for gate in report.gates for finding in gate.findings}
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: block(value) if type(value) is str else value,
    )
    environment.filters.update(capped=capped, counted=counted, place=place, short=short)
    environment.filters["split_at_code"] = QUOTED_CODE.split
    style = _beside("page.css")
    return environment.from_string(_beside("page.html")).render(
        style=style,
        style_digest=base64.b64encode(hashlib.sha256(style.encode()).digest()).decode(),
        report=report,
        reason=verdict_reason(report).capitalize(),
        leaders=leaders,
        gaps=all_gaps(report),
        notes=_remarks(report),
        sheets=sheets,
        no_diff=no_diff,
        files_left_out=len(changes) - len(sheets),
        findings_left_out=len(findings) - len(shown),
        elsewhere=[finding for finding in shown if finding.path not in paths],
        coverage=report.gate("diff-coverage"),
        meanings=COVERAGE,
        most=MAX_LISTED,
        longest_script=LONGEST_SCRIPT,
        anchor=lambda finding: anchors[id(finding)],
        gate_of=lambda finding: gates[id(finding)],
        says_more=says_more,
        details=partial(_details, report),
        accept=partial(accept_command, report),
        explain=partial(explain_command, report),
    )


def _beside(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")


def _details(report: Report, finding: Finding) -> list[str]:
    lifted = [finding.lifted] if finding.lifted else []
    return [*lifted, *provenance(finding), *twin_headlines(report, finding)][:MAX_LISTED]


def _remarks(report: Report) -> dict[str, list[str]]:
    """Without the findings that block nothing, which have cards of their own."""
    noted = notes(report) | isolation(report)
    return {label: texts for label, texts in noted.items() if label not in ("Allowed", "Note")}
