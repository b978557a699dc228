"""A report and its patch as one HTML page."""

from collections.abc import Sequence
from functools import partial

from patchgate.core.models.evidence import Finding
from patchgate.core.models.headlines import (
    ACCEPTED,
    NOTE,
    collect_gaps,
    collect_notes,
    describe_provenance,
    describe_related_blockers,
    explain_acceptance,
    explain_verdict,
    list_intended_changes,
    list_leading_findings,
    list_sightings,
)
from patchgate.core.models.report import Report
from patchgate.tasks.gates import diff_coverage
from patchgate.tasks.report.views.diff_rows import ChangedFile
from patchgate.tasks.report.views.panels import lay_out
from patchgate.tasks.report.views.templates import MAX_LISTED, render_page
from patchgate.tasks.report.views.wording import (
    describe_isolation,
    describe_where_to_run,
    format_accept_command,
    format_explain_command,
    message_adds_something,
)

MAX_FINDINGS = 200
MAX_SCRIPT_LENGTH = 20_000
COVERAGE_MEANINGS = {
    "EXECUTED": "Every statement ran, and every branch was taken.",
    "ALLOWED": "What is missing has been accepted.",
    "UNKNOWN": "Only quarantined tests reach it.",
    "PARTIAL": "A statement did not run, or a branch was not taken.",
    "SILENT": "No test runs any of it.",
}


def render_html(report: Report, changes: Sequence[ChangedFile], no_diff: str = "") -> str:
    """Render the page. If there are no changes to show, `no_diff` says why."""
    leaders = list_leading_findings(report)
    findings = [*leaders, *(f for f in report.findings if not f.blocking)]
    shown = findings[:MAX_FINDINGS]
    files = lay_out(changes, [hunk for gate in report.gates for hunk in gate.hunks], shown)
    paths = {file.change.path for file in files}
    # Two findings can be equal, so these tables go by identity.
    anchors = {id(finding): f"finding-{number}" for number, finding in enumerate(shown, 1)}
    gates = {id(finding): gate.name for gate in report.gates for finding in gate.findings}
    return render_page(
        "page.html",
        report=report,
        reason=explain_verdict(report).capitalize(),
        leaders=leaders,
        intended=[one for one in list_intended_changes(report) if id(one) in anchors],
        sightings=list_sightings,
        gaps=collect_gaps(report),
        remarks=_collect_remarks(report),
        files=files,
        no_diff=no_diff,
        files_left_out=len(changes) - len(files),
        findings_left_out=len(findings) - len(shown),
        elsewhere=[finding for finding in shown if finding.path not in paths],
        coverage=report.gate(diff_coverage.GATE.name),
        meanings=COVERAGE_MEANINGS,
        max_script_length=MAX_SCRIPT_LENGTH,
        anchor=lambda finding: anchors[id(finding)],
        gate_name=lambda finding: gates[id(finding)],
        message_adds_something=message_adds_something,
        where_to_run=describe_where_to_run,
        details=partial(_list_details, report),
        accept=partial(format_accept_command, report),
        explain=partial(format_explain_command, report),
    )


def _list_details(report: Report, finding: Finding) -> list[str]:
    lifted = (
        [explain_acceptance(finding)] if finding.lifted and not finding.passes_as_declared else []
    )
    return [*lifted, *describe_provenance(finding), *describe_related_blockers(report, finding)][
        :MAX_LISTED
    ]


def _collect_remarks(report: Report) -> dict[str, list[str]]:
    """Return the notes, apart from the findings among them, which have cards of their own."""
    noted = collect_notes(report) | describe_isolation(report)
    return {label: texts for label, texts in noted.items() if label not in (ACCEPTED, NOTE)}
