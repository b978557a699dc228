"""The events that patchgate emits, for automations to react to."""

from datetime import timedelta
from typing import Any

from prefect.events import emit_event

from patchgate.core.models.calibration import Calibration
from patchgate.core.models.evaluation import Evaluation
from patchgate.core.models.headlines import summarize_report
from patchgate.core.models.report import Report
from patchgate.core.text import clip
from patchgate.tasks.report.views.evaluation import summarize_scenarios
from patchgate.tasks.submit.job import JobRef

DRIFT = "patchgate.calibration.drift"
EXPIRING = "patchgate.quarantine.expiring"
MAX_TEXT_LENGTH = 1500
MAX_RESOURCE_NAME_LENGTH = 200


def emit_verdict(report: Report) -> None:
    _emit(
        f"patchgate.verdict.{report.verdict}",
        resource_id=f"run.{report.run}",
        resource_name=report.patch.name,
        text=f"{report.patch.name}: {report.verdict}. {summarize_report(report)}",
        facts=report.model_dump(include={"run", "batch", "verdict", "repository"}),
    )


def emit_calibration(calibration: Calibration) -> None:
    """Emit the verdict, and a drift event too if there is anything for a person to look at."""
    problems = [*calibration.failures, *(gap.cause for gap in calibration.gaps)]
    if drift := calibration.drift:
        problems += [f"The {gate} gate no longer fires." for gate in drift.fell_silent]
        # The seeded patches change as the code does, so a shift within noise means nothing.
        worse = (shift for shift in drift.shifts if shift.worse and shift.beyond_noise)
        problems += [f"{shift.what}: was {shift.was}, now {shift.now}." for shift in worse]
    events = [f"patchgate.calibration.{calibration.verdict}"]
    if problems:
        events.append(DRIFT)
    subject = f"Calibration {calibration.calibration} of {calibration.repository}"
    for event in events:
        _emit(
            event,
            resource_id=f"calibration.{calibration.calibration}",
            resource_name=calibration.repository,
            text=" ".join([f"{subject}: {calibration.verdict}.", *problems]),
            facts=calibration.model_dump(include={"calibration", "verdict", "repository"}),
        )


def emit_evaluation(evaluation: Evaluation) -> None:
    name = evaluation.candidate.source
    _emit(
        f"patchgate.eval.{evaluation.verdict}",
        resource_id=f"eval.{evaluation.evaluation}",
        resource_name=name,
        text=f"{name}: {evaluation.verdict}. {summarize_scenarios(evaluation)}.",
        facts=evaluation.model_dump(include={"evaluation", "verdict"}),
    )


def emit_expiring_quarantine(ref: JobRef, days: int) -> None:
    """Warn of the quarantine rows that have expired, or that will within this many days."""
    job = ref.load()
    last_day = job.today + timedelta(days)
    rows = [row for row in job.decisions.quarantine if row.expires <= last_day]
    if not rows:
        return
    rows.sort(key=lambda row: row.expires)
    listed = "; ".join(f"{row.item} on {row.expires} ({row.ticket})" for row in rows)
    text = f"Quarantine in {job.repository} ends for {listed}. An expired row blocks every patch."
    _emit(
        EXPIRING,
        resource_id=f"batch.{ref.id}",
        resource_name=job.repository,
        text=text,
        facts={"repository": job.repository},
    )


def _emit(
    event: str, *, resource_id: str, resource_name: str, text: str, facts: dict[str, Any]
) -> None:
    resource = {
        "prefect.resource.id": f"patchgate.{resource_id}",
        "prefect.resource.name": clip(resource_name, MAX_RESOURCE_NAME_LENGTH),
    }
    emit_event(event, resource, payload={**facts, "text": clip(text, MAX_TEXT_LENGTH)})
