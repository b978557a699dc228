"""Sentences that several views share. The text is raw: escape it for where it is shown."""

from patchgate.core.models.evidence import Finding, Gap
from patchgate.core.models.headlines import provenance
from patchgate.core.models.report import Report
from patchgate.core.text import command

LONGEST_PART = 2000


def explain_command(report: Report, finding: Finding) -> str:
    return command("patchgate", "explain", report.run[:8], finding.id)


def accept_command(report: Report, finding: Finding) -> str | None:
    if finding.id not in (report.acceptable or ()):
        return None
    return f'{command("patchgate", "accept", report.run[:8], finding.id)} --reason "..."'


def says_more(finding: Finding) -> bool:
    """Whether its message holds something that its witness does not."""
    seen = finding.witness
    return not seen or finding.message != f"{seen.call}: was {seen.was}, now {seen.now}"


def finding_story(report: Report, finding: Finding) -> list[str]:
    """What is wrong and what to do, for a view that has only plain text."""
    lines = [capped(finding.message)]
    if witness := finding.witness:
        call, was, now = map(capped, (witness.call, witness.was, witness.now))
        lines = [f"{call}: was {was}, now {now}", *(lines if says_more(finding) else ())]
    lines += map(capped, provenance(finding))
    if finding.lifted:
        lines.append(f"Allowed: {capped(finding.lifted)}")
    if finding.witness:
        lines.append(f"Reproduce: {explain_command(report, finding)}")
    if accept := accept_command(report, finding):
        lines.append(f"Intended? {accept}")
    return lines


def gap_story(gap: Gap) -> list[str]:
    return [f"Could not judge: {capped(gap.cause)}", capped(gap.remedy)]


def isolation(report: Report) -> dict[str, list[str]]:
    missing = report.environment.isolation_missing if report.environment else []
    return {"Isolation missing": missing} if missing else {}


def capped(text: str) -> str:
    return text if len(text) <= LONGEST_PART else f"{text[:LONGEST_PART]} ... (cut short)"
