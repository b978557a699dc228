"""Verdicts and witnesses, as Prefect's UI shows them."""

from prefect.artifacts import create_markdown_artifact, create_table_artifact

from ..core.headlines import verdict_rows
from ..core.markdown import report_markdown
from ..core.report import BatchReport, Report
from ..core.text import markdown


def show_report(report: Report) -> None:
    description = f"{markdown(report.patch.name)}: {report.verdict}"
    create_markdown_artifact(report_markdown(report), "patchgate-report", description)


def show_batch(batch: BatchReport) -> None:
    # The UI renders each cell as Markdown.
    rows = [{name: markdown(cell) for name, cell in row.items()} for row in verdict_rows(batch)]
    create_table_artifact(rows, "patchgate-verdicts", f"Verdicts of batch {batch.batch}")
