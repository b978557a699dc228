"""Runs a check by plain calls, without Prefect. flows/ runs the same stages as Prefect tasks.

`patchgate check` comes here when no server is named, because starting one costs more than most
checks do. `patchgate.check` always does.
"""

from patchgate.core.models.report import BatchReport
from patchgate.tasks import pipeline
from patchgate.tasks.batch.bookkeeping import Batch, begin_job, finish_job
from patchgate.tasks.batch.freezing import freeze
from patchgate.tasks.submit.job import JobRef


def run_check(job: JobRef, on_stage: pipeline.OnStage = pipeline.ignore_stage) -> BatchReport:
    """Judge the one candidate that came with the job."""
    summary = begin_job(job, "check")
    on_stage("freeze baseline")
    batch = start_batch(job)
    runs = batch.given_runs
    batch.add_outcomes(runs, [pipeline.judge(ref, on_stage) for ref in batch.select_unjudged(runs)])
    on_stage("record tables")
    result = batch.conclude([])
    finish_job(job, summary, result)
    return result


def start_batch(job: JobRef) -> Batch:
    """Freeze the job's baseline, and return a batch with no verdicts yet."""
    try:
        frozen = freeze(job)
    except Exception as error:
        frozen = pipeline.explain_failed_freeze(error)
    return Batch(job, frozen)
