"""A batch's verdicts as a table."""

from pathlib import Path

import click

from patchgate.cli.table import format_table
from patchgate.cli.terminal import MAX_FINDINGS, format_fallback, format_gap, join_sections
from patchgate.core.models.headlines import (
    build_ranking_rows,
    build_verdict_rows,
    collect_batch_gaps,
    summarize_batch,
)
from patchgate.core.models.report import BatchReport, drop_replaced_tries
from patchgate.core.text import escape_line, format_command


def print_batch(batch: BatchReport, file: Path | None, store: str | None) -> None:
    sections = (
        format_table(build_verdict_rows(batch)),
        format_table(build_ranking_rows(batch)),
        [line for gap in collect_batch_gaps(batch)[:MAX_FINDINGS] for line in format_gap(gap)],
        [*_describe_reuse(batch), *_describe_tokens(batch), *format_fallback(batch.environment)],
        _summarize(batch, file, store),
    )
    click.echo(join_sections(sections))


def _describe_tokens(batch: BatchReport) -> list[str]:
    origins = [one.origin for one in (*batch.reports, *batch.refused) if one.origin]
    read = sum(origin.input_tokens or 0 for origin in origins)
    written = sum(origin.output_tokens or 0 for origin in origins)
    return [f"Tokens: {read:,} in, {written:,} out."] if read or written else []


def _describe_reuse(batch: BatchReport) -> list[str]:
    if not batch.baseline or not batch.environment:
        return []
    baseline = "reused" if batch.baseline.reused else "frozen"
    built = "reused" if batch.environment.reused else "built"
    noun = "Image" if batch.environment.image else "Local environment"
    return [f"Baseline {batch.baseline.id[:12]} {baseline}. {noun} {built}."]


def _summarize(batch: BatchReport, file: Path | None, store: str | None) -> list[str]:
    summary = f"{summarize_batch(batch)}. Batch {batch.batch}."
    lines = [f"{summary} Report: {escape_line(str(file))}" if file else summary]
    store_flag = ["--store", store] if store else []
    if any(r.origin and r.origin.source in ("agent", "model") for r in batch.reports):
        show = format_command("patchgate", "show", "RUN", "--patch", *store_flag)
        lines.append(f"Take a patch: {show}")
    if any(report.verdict == "block" for report in drop_replaced_tries(batch.reports)):
        review = format_command("patchgate", "review", batch.batch, *store_flag)
        lines.append(f"Review the findings: {review}")
    return lines
