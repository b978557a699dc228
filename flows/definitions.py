"""The flows. A blocked patch is a completed run; only a fault fails one."""

from pathlib import PurePath
from typing import Any

from prefect import flow
from prefect.artifacts import create_progress_artifact, update_progress_artifact
from prefect.futures import PrefectFuture, as_completed
from prefect.runtime import flow_run
from prefect.settings import get_current_settings
from prefect.task_runners import ThreadPoolTaskRunner

from ..containers.cleanup import close_all
from ..core.faults import explained
from ..core.interrupt import interrupted
from ..core.report import BatchReport, Refusal, Report
from ..core.text import clipped, counted
from ..tasks.examine import TrialRef
from ..tasks.job import JobRef, refusal
from ..tasks.pipeline import judge, run_job
from .artifacts import show_batch, show_report
from .progress import progress
from .stages import as_task, named_task


def _run_name() -> str:
    ref = JobRef.model_validate(flow_run.get_parameters()["job"])
    job = ref.load()
    names = [candidate.name for candidate in job.candidates]
    what = names[0] if len(names) == 1 else counted(len(names), "candidate")
    return clipped(f"{PurePath(job.repository).name}: {what} ({ref.id[:8]})", 200)


@flow(name="patchgate-check", flow_run_name=_run_name, result_serializer="json")
def check_flow(job: JobRef) -> dict[str, Any]:
    """Judge one candidate."""
    batch = run_job(job, as_task)
    show_report(batch.reports[0])
    return _verdicts(batch)


@flow(name="patchgate-batch", flow_run_name=_run_name, result_serializer="json")
def batch_flow(job: JobRef, jobs: int) -> dict[str, Any]:
    """Freeze the baseline once, then judge the candidates, `jobs` at a time."""
    if get_current_settings().server.ui.enabled:
        progress.get().flow_run(flow_run.get_flow_run_ui_url() or "")
    batch = run_job(job, as_task, lambda trials: _judge_together(trials, jobs))
    show_batch(batch)
    return _verdicts(batch)


def _judge_together(trials: list[TrialRef], jobs: int) -> list[Refusal]:
    bar: Any = create_progress_artifact(0, description="Candidates judged")
    refused = []
    with ThreadPoolTaskRunner(max_workers=jobs) as runner:
        try:
            futures: list[PrefectFuture[Report | Refusal]] = [
                runner.submit(named_task("candidate", t.candidate.name, _judge), {"trial": t})
                for t in trials
            ]
            for done, future in enumerate(as_completed(futures), 1):
                outcome = future.result()
                if isinstance(outcome, Refusal):
                    refused.append(outcome)
                progress.get().judged(outcome, done, len(trials))
                update_progress_artifact(bar, 100 * done / len(trials), "Candidates judged")
        except BaseException:
            # The runner waits for its threads, and they for their sandboxes.
            interrupted.set()
            close_all()
            raise
    return sorted(refused, key=lambda item: item.name)


def _judge(trial: TrialRef) -> Report | Refusal:
    """Whatever goes wrong here costs this candidate only."""
    try:
        report = judge(trial, as_task)
    except Exception as error:
        return refusal(trial.candidate.name, explained(error))
    show_report(report)
    return report


def _verdicts(batch: BatchReport) -> dict[str, Any]:
    return {"batch": batch.batch, "verdicts": {r.patch.name: r.verdict for r in batch.reports}}
