"""Runs a job by plain calls, without Prefect. flows/ runs the same stages as Prefect tasks.

`patchgate check` comes here when no server is named, because starting one costs more than most
checks do. `patchgate.check` always does.
"""

from collections.abc import Callable, Iterable
from typing import Any

from patchgate.core.models.report import BatchReport, TaskReport
from patchgate.tasks import pipeline
from patchgate.tasks.baseline.freeze import freeze
from patchgate.tasks.batch import ranking
from patchgate.tasks.batch.bookkeeping import Batch, begin_job, finish_job
from patchgate.tasks.batch.generation import try_to_generate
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


def run_batch(job: JobRef, map_each: Callable[..., Iterable[Any]] = map) -> BatchReport:
    """Generate, judge, repair and rank the job's candidates.

    Pass a thread pool's `map` as `map_each` to take several candidates at once.
    """
    summary = begin_job(job, "batch")
    batch = start_batch(job)
    orders = batch.list_first_orders()
    while orders:
        runs = batch.add_generated(orders, list(map_each(try_to_generate, orders)))
        batch.add_outcomes(runs, list(map_each(pipeline.judge, batch.select_unjudged(runs))))
        orders = batch.list_repair_orders(orders)
    result = batch.conclude([_rank(rivals) for rivals in batch.group_rivals()])
    finish_job(job, summary, result)
    return result


def start_batch(job: JobRef) -> Batch:
    """Freeze the job's baseline, and return a batch with no verdicts yet."""
    try:
        frozen = freeze(job)
    except Exception as error:
        frozen = pipeline.explain_failed_freeze(error)
    return Batch(job, frozen)


def _rank(rivals: ranking.Rivals) -> TaskReport:
    behaviours: list[str | Exception] = []
    for ref in rivals.to_observe:
        try:
            behaviours.append(ranking.observe_behaviour(ref, rivals.scripts))
        except Exception as error:
            behaviours.append(error)
    return ranking.rank(rivals, behaviours)
