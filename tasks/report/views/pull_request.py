"""A report or a batch as Markdown for a pull request."""

from collections.abc import Iterator

from patchgate.core.models.evidence import Finding, Witness
from patchgate.core.models.headlines import (
    all_gaps,
    batch_gaps,
    leading_findings,
    notes,
    place,
    provenance,
    ranking_rows,
    short,
    tally,
    twin_headlines,
    verdict_reason,
    verdict_rows,
)
from patchgate.core.models.report import BatchReport, Report
from patchgate.core.text import counted
from patchgate.tasks.report.views.quoting import code, fenced, prose, within
from patchgate.tasks.report.views.sections import (
    LINE_WIDTH,
    NAME_WIDTH,
    VALUE_WIDTH,
    bullets,
    folded,
    gap_section,
    joined,
    nested,
    table,
)
from patchgate.tasks.report.views.wording import (
    accept_command,
    capped,
    explain_command,
    isolation,
    says_more,
)

MAX_BYTES = 58_000
"""GitHub refuses a body of more than 65,536 characters, and whoever posts it may add some."""
# Each part has a budget within that limit. The folded details get whatever is left.
FINDINGS_BYTES = 16_000
GATES_BYTES = 12_000
NOTES_BYTES_PER_LABEL = 2400
VERDICTS_BYTES = 38_000
RANKING_BYTES = 8000
MAX_SCRIPT_LENGTH = 6000
MAX_FINDINGS = 20
MAX_DETAILS = 4


def report_markdown(report: Report) -> str:
    leaders, gaps = leading_findings(report), all_gaps(report)
    listed = within(
        FINDINGS_BYTES, (_render_item(report, finding) for finding in leaders[:MAX_FINDINGS])
    )
    patch, base = (code(one.name, NAME_WIDTH) for one in (report.patch, report.base))
    opening = [
        f"## patchgate: {report.verdict.upper()}",
        f"{verdict_reason(report).capitalize()}. Judged {patch} against {base}.",
        bullets(listed, len(leaders)),
        gap_section(gaps),
        table([_build_gate_row(g.name, g.status, g.reason) for g in report.gates], GATES_BYTES),
    ]
    ending = [_render_notes(report), f"Run {code(report.run, NAME_WIDTH)}."]
    room = MAX_BYTES - len(joined([*opening, *ending]).encode())
    folds = filter(None, (_render_fold(report, finding) for finding in leaders[: len(listed)]))
    return joined([*opening, *within(room, folds), *ending])


def batch_markdown(batch: BatchReport) -> str:
    return joined(
        [
            f"## patchgate: {tally(batch)}",
            table(verdict_rows(batch), VERDICTS_BYTES),
            table(ranking_rows(batch), RANKING_BYTES),
            gap_section(batch_gaps(batch)),
            f"Batch {code(batch.batch, NAME_WIDTH)}, against {code(batch.base.name, NAME_WIDTH)}.",
        ]
    )


def _render_item(report: Report, finding: Finding) -> str:
    details = [*provenance(finding), *twin_headlines(report, finding)][:MAX_DETAILS]
    return nested(_render_headline(finding), *(prose(line, VALUE_WIDTH) for line in details))


def _render_headline(finding: Finding) -> str:
    text = prose(finding.message, LINE_WIDTH)
    if witness := finding.witness:
        call, was, now = (code(short(v, VALUE_WIDTH), LINE_WIDTH) for v in _list_values(witness))
        text = f"{call}: was {was}, now {now}"
    return f"{code(place(finding), NAME_WIDTH)} — {text}" if place(finding) else text


def _list_values(witness: Witness) -> tuple[str, str, str]:
    return witness.call, witness.was, witness.now


def _build_gate_row(name: str, status: str, reason: str) -> dict[str, str]:
    word = status if status in ("pass", "skipped") else status.upper()
    return {"gate": name, "status": word, "reason": reason.partition("\n")[0]}


def _render_notes(report: Report) -> str:
    noted = notes(report) | isolation(report)
    sections = []
    for label, texts in noted.items():
        items = within(
            NOTES_BYTES_PER_LABEL, (f"{label}: {prose(text, VALUE_WIDTH)}" for text in texts)
        )
        sections.append(bullets(items, len(texts)))
    total = sum(map(len, noted.values()))
    return folded(counted(total, "note"), ["\n".join(sections)]) if total else ""


def _render_fold(report: Report, finding: Finding) -> str:
    """Render what a reader may unfold: the witness, the whole message, and how to accept."""
    parts = list(_render_witness(report, finding, finding.witness)) if finding.witness else []
    if not finding.witness and ("\n" in finding.message or len(finding.message) > LINE_WIDTH):
        parts += ["In full:", fenced(capped(finding.message))]
    if accept := accept_command(report, finding):
        how = "with the run's store, or with its JSON report's file in place of the run's id"
        parts += [f"If it is intended, run this {how}:", fenced(accept, "sh")]
    if not parts:
        return ""
    # The summary is HTML, where backticks protect nothing, so it holds no text from the patch.
    # The headline is repeated inside for viewers that cannot fold.
    action = "Reproduce" if finding.witness else "Details of"
    where = f" {finding.id}" if finding.id.isalnum() else ""
    return folded(f"{action} finding{where}", [_render_headline(finding), *parts])


def _render_witness(report: Report, finding: Finding, witness: Witness) -> Iterator[str]:
    if says_more(finding):
        yield prose(finding.message, LINE_WIDTH)
    for label, value in zip(("Call:", "Was:", "Now:"), _list_values(witness), strict=True):
        if short(value, VALUE_WIDTH) != value:
            yield from (label, fenced(capped(value)))
    if len(witness.script) > MAX_SCRIPT_LENGTH:
        yield "Its script is too long to show. This prints it:"
        yield fenced(explain_command(report, finding), "sh")
        return
    where = "from the project's root" if witness.in_project else "with the project importable"
    yield f"Run this {where}, before and after the patch. It is not sandboxed."
    yield fenced(witness.script, "python")
    if witness.expected:
        yield from ("On the base it prints:", fenced(capped(witness.expected)))
