"""Progress, verdicts and witnesses, as Prefect's UI shows them."""

from typing import Any

from prefect import artifacts

from patchgate.core.models.calibration import Calibration
from patchgate.core.models.evaluation import Evaluation
from patchgate.core.models.headlines import ranking_rows, verdict_rows
from patchgate.core.models.report import BatchReport, Report
from patchgate.core.text import cell
from patchgate.flows.progress import is_watched
from patchgate.tasks.report.views import calibration as views
from patchgate.tasks.report.views.evaluation import evaluation_markdown
from patchgate.tasks.report.views.pull_request import report_markdown

BAR_STEP = 5
"""Percent. The bar of a large batch would otherwise cost a request for each candidate."""


class Bar:
    def __init__(self, description: str) -> None:
        self._description = description
        self._shown = 0
        self._id: Any = is_watched.get() and artifacts.create_progress_artifact(
            0, None, description
        )

    def show(self, done: int, total: int) -> None:
        percent = 100 * done // total
        if self._id and (abs(percent - self._shown) >= BAR_STEP or done == total):
            self._shown = percent
            artifacts.update_progress_artifact(self._id, percent, self._description)


def show_report(report: Report) -> None:
    description = f"{cell(report.patch.name)}: {report.verdict}"
    show_text(report_markdown(report), "patchgate-report", description)


def show_batch(batch: BatchReport) -> None:
    show_table(verdict_rows(batch), "patchgate-verdicts", f"Verdicts of batch {batch.batch}")
    show_table(ranking_rows(batch), "patchgate-ranking", "Each task's candidates, best first")


def show_calibration(found: Calibration) -> None:
    show_table(views.gate_rows(found), "patchgate-gates", "How each gate did")
    show_table(views.kind_rows(found), "patchgate-kinds", "How each kind of patch fared")
    description = f"Calibration {found.calibration}: {found.verdict}"
    show_text(views.calibration_markdown(found), "patchgate-calibration", description)


def show_evaluation(found: Evaluation) -> None:
    description = f"Eval {found.evaluation}: {found.verdict}"
    show_text(evaluation_markdown(found), "patchgate-eval", description)


def show_text(text: str, key: str, description: str) -> None:
    if is_watched.get():
        artifacts.create_markdown_artifact(text, key, description)


def show_table(rows: list[dict[str, str]], key: str, description: str) -> None:
    if rows and is_watched.get():
        # Prefect's older UI renders each cell as Markdown, and its newer one does not.
        cells = [{name: cell(text) for name, text in row.items()} for row in rows]
        artifacts.create_table_artifact(cells, key, description)
