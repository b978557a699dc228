"""A blocked try's findings, in words for whoever wrote it."""

from patchgate.core.models.headlines import format_location, list_leading_findings
from patchgate.core.models.report import Report
from patchgate.core.text import clip

MAX_FINDINGS = 10
MAX_FINDING_LENGTH = 1200
OPENING = "Your earlier patch for this task was blocked from merging, because:"
CLOSING = (
    "Correct the cause. The next check uses other inputs too, so special-casing these will fail. "
    "If the task asks for one of these changes in behaviour, keep it and add a test that pins it. "
    "Do not weaken any test."
)


def describe_findings_for_author(report: Report) -> str:
    findings = [
        finding for finding in list_leading_findings(report) if finding.intent != "declared"
    ]
    lines = [
        f"- {clip(f'{format_location(f)} {f.message}'.strip(), MAX_FINDING_LENGTH)}"
        for f in findings
    ]
    return "\n".join([OPENING, "", *lines[:MAX_FINDINGS], "", CLOSING])
