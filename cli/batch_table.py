"""A batch's verdicts as a table."""

from pathlib import Path

import click

from patchgate.cli.table import format_table
from patchgate.cli.terminal import MAX_FINDINGS, format_fallback, format_gap, join_sections
from patchgate.core.models.headlines import (
    collect_batch_gaps,
    ranking_rows,
    summarize_batch,
    verdict_rows,
)
from patchgate.core.models.report import BatchReport, standing
from patchgate.core.text import command, plain


def print_batch(batch: BatchReport, file: Path | None, store: str | None) -> None:
    sections = (
        format_table(verdict_rows(batch)),
        format_table(ranking_rows(batch)),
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
    lines = [f"{summary} Report: {plain(str(file))}" if file else summary]
    store_flag = ["--store", store] if store else []
    if any(r.origin and r.origin.source in ("agent", "model") for r in batch.reports):
        show = command("patchgate", "show", "RUN", "--patch", *store_flag)
        lines.append(f"Take a patch: {show}")
    if any(report.verdict == "block" for report in standing(batch.reports)):
        review = command("patchgate", "review", batch.batch, *store_flag)
        lines.append(f"Review the findings: {review}")
    return lines
