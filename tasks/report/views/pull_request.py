"""A report or a batch as Markdown for a pull request."""

from collections.abc import Iterator

from patchgate.core.models.evidence import Finding, Witness
from patchgate.core.models.headlines import (
    build_ranking_rows,
    build_verdict_rows,
    collect_batch_gaps,
    collect_gaps,
    collect_notes,
    describe_provenance,
    describe_related_blockers,
    explain_verdict,
    format_location,
    list_intended_changes,
    list_leading_findings,
    list_sightings,
    name_declaring_tests,
    shorten,
    summarize_batch,
)
from patchgate.core.models.report import BatchReport, Report
from patchgate.core.text import format_count
from patchgate.tasks.report.views.quoting import quote_block, quote_code, quote_prose, take_fitting
from patchgate.tasks.report.views.sections import (
    LINE_WIDTH,
    NAME_WIDTH,
    VALUE_WIDTH,
    join_parts,
    render_bullets,
    render_folded,
    render_gaps,
    render_nested,
    render_table,
)
from patchgate.tasks.report.views.wording import (
    describe_isolation,
    describe_where_to_run,
    format_accept_command,
    format_explain_command,
    limit_length,
    message_adds_something,
)

MAX_BYTES = 58_000
"""GitHub refuses a body of more than 65,536 characters, and whoever posts it may add some."""
# Each part has a budget within that limit. The folded details get whatever is left.
FINDINGS_BYTES = 16_000
INTENDED_BYTES = 6000
GATES_BYTES = 8000
NOTES_BYTES_PER_LABEL = 2400
VERDICTS_BYTES = 38_000
RANKING_BYTES = 8000
MAX_SCRIPT_LENGTH = 6000
MAX_FINDINGS = 20
MAX_DETAILS = 4


def render_markdown(report: Report, max_bytes: int = MAX_BYTES, to_accept: bool = True) -> str:
    """Without `to_accept`, leave out the commands that accept findings in a checkout."""
    leaders, gaps = list_leading_findings(report), collect_gaps(report)
    listed = take_fitting(
        FINDINGS_BYTES, (_render_item(report, finding) for finding in leaders[:MAX_FINDINGS])
    )
    patch, base = (quote_code(one.name, NAME_WIDTH) for one in (report.patch, report.base))
    opening = [
        f"## patchgate: {report.verdict.upper()}",
        f"{explain_verdict(report).capitalize()}. Judged {patch} against {base}.",
        "### What blocks" if leaders else "",
        render_bullets(listed, len(leaders)),
        _render_intended(report),
        render_gaps(gaps),
        "### How the rest was tested" if report.findings else "### How it was tested",
        render_table(
            [_build_gate_row(g.name, g.status, g.reason) for g in report.gates], GATES_BYTES
        ),
    ]
    ending = [_render_notes(report), f"Run {quote_code(report.run, NAME_WIDTH)}."]
    room = max_bytes - len(join_parts([*opening, *ending]).encode())
    folds = (_render_fold(report, finding, to_accept) for finding in leaders[: len(listed)])
    return join_parts([*opening, *take_fitting(room, filter(None, folds)), *ending])


def render_batch_markdown(batch: BatchReport) -> str:
    name, base = quote_code(batch.batch, NAME_WIDTH), quote_code(batch.base.name, NAME_WIDTH)
    return join_parts(
        [
            f"## patchgate: {summarize_batch(batch)}",
            render_table(build_verdict_rows(batch), VERDICTS_BYTES),
            render_table(build_ranking_rows(batch), RANKING_BYTES),
            render_gaps(collect_batch_gaps(batch)),
            f"Batch {name}, against {base}.",
        ]
    )


def _render_intended(report: Report) -> str:
    intended = list_intended_changes(report)
    items = (
        render_nested(_render_headline(one), quote_prose(name_declaring_tests(one), VALUE_WIDTH))
        for one in intended[:MAX_FINDINGS]
    )
    listed = render_bullets(take_fitting(INTENDED_BYTES, items), len(intended))
    return f"### Changed on purpose\n\n{listed}" if intended else ""


def _render_item(report: Report, finding: Finding) -> str:
    details = [*describe_provenance(finding), *describe_related_blockers(report, finding)]
    quoted = [quote_prose(line, VALUE_WIDTH) for line in details[:MAX_DETAILS]]
    return render_nested(_render_headline(finding), *quoted)


def _render_headline(finding: Finding) -> str:
    text = quote_prose(finding.message, LINE_WIDTH)
    if witness := finding.witness:
        call, was, now = (
            quote_code(shorten(v, VALUE_WIDTH), LINE_WIDTH) for v in _list_values(witness)
        )
        text = f"{call}: was {was}, now {now}"
    return (
        f"{quote_code(format_location(finding), NAME_WIDTH)} — {text}"
        if format_location(finding)
        else text
    )


def _list_values(witness: Witness) -> tuple[str, str, str]:
    return witness.call, witness.was, witness.now


def _build_gate_row(name: str, status: str, reason: str) -> dict[str, str]:
    word = status if status in ("pass", "skipped") else status.upper()
    return {"gate": name, "status": word, "reason": reason.partition("\n")[0]}


def _render_notes(report: Report) -> str:
    noted = collect_notes(report) | describe_isolation(report)
    sections = []
    for label, texts in noted.items():
        items = take_fitting(
            NOTES_BYTES_PER_LABEL, (f"{label}: {quote_prose(text, VALUE_WIDTH)}" for text in texts)
        )
        sections.append(render_bullets(items, len(texts)))
    total = sum(map(len, noted.values()))
    return render_folded(format_count(total, "note"), ["\n".join(sections)]) if total else ""


def _render_fold(report: Report, finding: Finding, to_accept: bool) -> str:
    """Render what a reader may unfold: the witness, the whole message, and how to accept."""
    parts = list(_render_witness(report, finding, finding.witness)) if finding.witness else []
    if not finding.witness and ("\n" in finding.message or len(finding.message) > LINE_WIDTH):
        parts += ["In full:", quote_block(limit_length(finding.message))]
    if sightings := list_sightings(finding):
        parts += [
            "The same cause shows in:",
            quote_block(limit_length("\n".join(sightings)), "python"),
        ]
    if to_accept and (accept := format_accept_command(report, finding)):
        how = "with the run's store, or with its JSON report's file in place of the run's id"
        parts += [f"If it is intended, run this {how}:", quote_block(accept, "sh")]
    if not parts:
        return ""
    # The summary is HTML, where backticks protect nothing, so it holds no text from the patch.
    # The headline is repeated inside for viewers that cannot fold.
    action = "Reproduce" if finding.witness else "Details of"
    where = f" {finding.id}" if finding.id.isalnum() else ""
    return render_folded(f"{action} finding{where}", [_render_headline(finding), *parts])


def _render_witness(report: Report, finding: Finding, witness: Witness) -> Iterator[str]:
    if message_adds_something(finding):
        yield quote_prose(finding.message, LINE_WIDTH)
    for label, value in zip(("Call:", "Was:", "Now:"), _list_values(witness), strict=True):
        if shorten(value, VALUE_WIDTH) != value:
            yield from (label, quote_block(limit_length(value)))
    if len(witness.script) > MAX_SCRIPT_LENGTH:
        yield "Its script is too long to show. This prints it:"
        yield quote_block(format_explain_command(report, finding), "sh")
        return
    where = describe_where_to_run(witness)
    yield f"Run this {where}, before and after the patch. It is not sandboxed."
    yield quote_block(witness.script, "python")
    if witness.expected:
        yield from ("On the base it prints:", quote_block(limit_length(witness.expected)))
