"""Sentences that several views share. The text is raw, so escape it for where it is shown."""

from patchgate.containers.protocol.replay import ROOT_VARIABLE
from patchgate.core.models.evidence import Finding, Gap, Witness
from patchgate.core.models.headlines import ACCEPTED, describe_provenance, explain_acceptance
from patchgate.core.models.report import Report
from patchgate.core.text import format_command

MAX_PART_LENGTH = 2000


def format_explain_command(report: Report, finding: Finding) -> str:
    return format_command("patchgate", "explain", report.run[:8], finding.id)


def format_accept_command(report: Report, finding: Finding) -> str | None:
    """Return the command that accepts the finding, or None if it cannot be accepted."""
    if finding.id not in report.acceptable:
        return None
    return f'{format_command("patchgate", "accept", report.run[:8], finding.id)} --reason "..."'


def message_adds_something(finding: Finding) -> bool:
    """Return whether the finding's message says something that its witness does not."""
    seen = finding.witness
    return not seen or finding.message != f"{seen.call}: was {seen.was}, now {seen.now}"


def describe_where_to_run(witness: Witness) -> str:
    """A script that names a file of the project looks for it from the current folder."""
    needs_root = witness.in_project or ROOT_VARIABLE in witness.script
    return "from the project's root" if needs_root else "with the project importable"


def describe_finding(report: Report, finding: Finding) -> list[str]:
    """Say what is wrong and what to do, for a view that has only plain text."""
    lines = []
    if witness := finding.witness:
        call, was, now = map(limit_length, (witness.call, witness.was, witness.now))
        lines.append(f"{call}: was {was}, now {now}")
    if message_adds_something(finding):
        lines.append(limit_length(finding.message))
    lines += map(limit_length, describe_provenance(finding))
    if finding.lifted:
        lines.append(f"{ACCEPTED}: {limit_length(explain_acceptance(finding))}")
    if finding.witness:
        lines.append(f"Reproduce: {format_explain_command(report, finding)}")
    if accept := format_accept_command(report, finding):
        lines.append(f"Intended? {accept}")
    return lines


def describe_gap(gap: Gap) -> list[str]:
    return [f"Could not judge: {limit_length(gap.cause)}", limit_length(gap.remedy)]


def describe_isolation(report: Report) -> dict[str, list[str]]:
    """Return a labelled note on the isolation that the sandbox lacked, if it lacked any."""
    missing = report.environment.isolation_missing if report.environment else []
    return {"Isolation missing": missing} if missing else {}


def limit_length(text: str) -> str:
    if len(text) <= MAX_PART_LENGTH:
        return text
    return f"{text[:MAX_PART_LENGTH]} ... (cut short)"
