"""What automations can react to."""

from datetime import date, timedelta
from typing import Any

from prefect.events import emit_event

from patchgate.core.models.calibration import Calibration
from patchgate.core.models.evaluation import Evaluation
from patchgate.core.models.headlines import report_headline
from patchgate.core.models.report import Report
from patchgate.core.text import clipped
from patchgate.flows.progress import is_watched
from patchgate.tasks.report.views.evaluation import tally
from patchgate.tasks.submit.job import JobRef

DRIFT = "patchgate.calibration.drift"
EXPIRING = "patchgate.quarantine.expiring"
WIDTH = 1500


def tell_verdict(report: Report) -> None:
    facts = report.model_dump(include={"run", "batch", "verdict", "repository"})
    text = f"{report.patch.name}: {report.verdict}. {report_headline(report)}"
    _emit(
        f"patchgate.verdict.{report.verdict}", f"run.{report.run}", report.patch.name, text, facts
    )


def tell_calibration(found: Calibration) -> None:
    """Seeds move as the code does, so a shift within noise is not worth anyone's attention."""
    drift, facts = found.drift, found.model_dump(include={"calibration", "verdict", "repository"})
    news = [*found.failures, *(gap.cause for gap in found.gaps)]
    if drift:
        news += [f"The {gate} gate no longer fires." for gate in drift.fell_silent]
        worse = (shift for shift in drift.shifts if shift.worse and shift.beyond_noise)
        news += [f"{shift.what}: was {shift.was}, now {shift.now}." for shift in worse]
    text = f"Calibration {found.calibration} of {found.repository}: {found.verdict}."
    for event in [f"patchgate.calibration.{found.verdict}", *[DRIFT] * bool(news)]:
        _emit(
            event,
            f"calibration.{found.calibration}",
            found.repository,
            " ".join([text, *news]),
            facts,
        )


def tell_evaluation(found: Evaluation) -> None:
    name, facts = found.candidate.source, found.model_dump(include={"evaluation", "verdict"})
    text = f"{name}: {found.verdict}. {tally(found)}."
    _emit(f"patchgate.eval.{found.verdict}", f"eval.{found.evaluation}", name, text, facts)


def tell_expiries(ref: JobRef, days: int) -> None:
    job = ref.load()
    last: date = job.today + timedelta(days)
    rows = sorted(
        (r for r in job.decisions.quarantine if r.expires <= last), key=lambda r: r.expires
    )
    if rows:
        listed = "; ".join(f"{row.item} on {row.expires} ({row.ticket})" for row in rows)
        text = (
            f"Quarantine in {job.repository} ends for {listed}. An expired row blocks every patch."
        )
        _emit(EXPIRING, f"batch.{ref.id}", job.repository, text, {"repository": job.repository})


def _emit(event: str, id: str, name: str, text: str, facts: dict[str, Any]) -> None:
    if is_watched.get():
        resource = {
            "prefect.resource.id": f"patchgate.{id}",
            "prefect.resource.name": clipped(name, 200),
        }
        emit_event(event, resource, payload={**facts, "text": clipped(text, WIDTH)})
