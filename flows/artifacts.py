"""Verdicts and witnesses, as Prefect's UI shows them."""

from prefect.artifacts import create_markdown_artifact, create_table_artifact

from ..core import calibration_rows as views
from ..core.calibration import Calibration
from ..core.headlines import ranking_rows, verdict_rows
from ..core.markdown import calibration_markdown, report_markdown
from ..core.report import BatchReport, Report
from ..core.text import markdown


def show_report(report: Report) -> None:
    description = f"{markdown(report.patch.name)}: {report.verdict}"
    create_markdown_artifact(report_markdown(report), "patchgate-report", description)


def show_batch(batch: BatchReport) -> None:
    _show_table(verdict_rows(batch), "patchgate-verdicts", f"Verdicts of batch {batch.batch}")
    _show_table(ranking_rows(batch), "patchgate-ranking", "Each task's candidates, best first")


def show_calibration(found: Calibration) -> None:
    _show_table(views.gate_rows(found), "patchgate-gates", "How each gate did")
    _show_table(views.kind_rows(found), "patchgate-kinds", "How each kind of patch fared")
    description = f"Calibration {found.calibration}: {found.verdict}"
    create_markdown_artifact(calibration_markdown(found), "patchgate-calibration", description)


def _show_table(rows: list[dict[str, str]], key: str, description: str) -> None:
    # The UI renders each cell as Markdown.
    if cells := [{name: markdown(cell) for name, cell in row.items()} for row in rows]:
        create_table_artifact(cells, key, description)
