"""The flows. A blocked patch is a completed run; only a fault fails one."""

from pathlib import PurePath
from typing import Any

from prefect import flow
from prefect.runtime import flow_run

from patchgate.core.models.calibration import Calibration
from patchgate.core.models.report import BatchReport
from patchgate.core.text import clipped, counted
from patchgate.flows.artifacts import show_batch, show_calibration, show_evaluation
from patchgate.flows.crew import JudgingCrew, TaskCrew, announce
from patchgate.flows.events import tell_calibration, tell_evaluation
from patchgate.flows.hiding import hiding_credentials
from patchgate.flows.stages import as_task
from patchgate.tasks.batch.steps import Crew, run_job
from patchgate.tasks.calibrate.calibrate import run_calibration
from patchgate.tasks.calibrate.plan import Plan
from patchgate.tasks.evaluate.evaluate import evaluate
from patchgate.tasks.evaluate.plan import EvalRef
from patchgate.tasks.submit.job import JobRef


def _run_name() -> str:
    ref = JobRef.model_validate(flow_run.get_parameters()["job"])
    job = ref.load()
    names = [*job.given, *(order.name for order in job.orders)]
    what = names[0] if len(names) == 1 else counted(len(names), "candidate")
    return clipped(f"{PurePath(job.repository).name}: {what} ({ref.id[:8]})", 200)


@flow(name="patchgate-check", flow_run_name=_run_name, result_serializer="json")
def check_flow(job: JobRef) -> dict[str, Any]:
    """Judge one candidate."""
    with hiding_credentials():
        batch = run_job(job, Crew(as_task))
        announce(batch.reports[0])
    return verdicts(batch)


@flow(name="patchgate-batch", flow_run_name=_run_name, result_serializer="json")
def batch_flow(job: JobRef, jobs: int) -> dict[str, Any]:
    """Freeze the baseline once, then generate and judge the candidates, `jobs` at a time."""
    with hiding_credentials():
        batch = run_job(job, JudgingCrew(jobs))
        show_batch(batch)
    return verdicts(batch)


def _calibration_name() -> str:
    ref = Plan.model_validate(flow_run.get_parameters()["plan"]).job
    return clipped(f"{PurePath(ref.load().repository).name}: calibration ({ref.id[:8]})", 200)


@flow(name="patchgate-calibrate", flow_run_name=_calibration_name, result_serializer="json")
def calibrate_flow(plan: Plan, jobs: int) -> dict[str, Any]:
    """Seed patches of known quality, run every gate on each, and score the gates."""
    with hiding_credentials():
        return announce_calibration(run_calibration(plan, JudgingCrew(jobs)))


def announce_calibration(found: Calibration) -> dict[str, Any]:
    """Returns the flow's result."""
    show_calibration(found)
    tell_calibration(found)
    return found.model_dump(include={"calibration", "verdict", "failures"})


def _eval_name() -> str:
    ref = EvalRef.model_validate(flow_run.get_parameters()["ref"])
    sources = " to ".join(arm.source for arm in ref.load().arms.values())
    return f"{clipped(sources, 180)} ({ref.id[:8]})"


@flow(name="patchgate-eval", flow_run_name=_eval_name, result_serializer="json")
def eval_flow(ref: EvalRef, jobs: int) -> dict[str, Any]:
    """Prove that both arms' instructions arrive, then compare their replies, `jobs` at a time."""
    with hiding_credentials():
        found = evaluate(ref, TaskCrew(jobs))
        show_evaluation(found)
        tell_evaluation(found)
    return found.model_dump(include={"evaluation", "verdict"})


def verdicts(batch: BatchReport) -> dict[str, Any]:
    return {"batch": batch.batch, "verdicts": {r.patch.name: r.verdict for r in batch.reports}}
