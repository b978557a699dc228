"""The flows that a work pool runs. They need nothing on a worker but patchgate and the store."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from pathlib import Path
from typing import Any

from prefect import flow, get_run_logger
from prefect.runtime import flow_run

from patchgate.core.digest import digest_of
from patchgate.core.errors import CannotJudge, UsageError
from patchgate.core.models.base import Model
from patchgate.core.models.headlines import all_gaps
from patchgate.core.models.report import Refusal
from patchgate.core.repository.clone import cloned, is_url
from patchgate.core.store import store_at
from patchgate.core.store.runs import ID_LENGTH
from patchgate.flows.artifacts import show_batch
from patchgate.flows.crew import judged_or_refused
from patchgate.flows.definitions import announce_calibration, verdicts
from patchgate.flows.deploy.pool import CANDIDATE_FLOW, Pool
from patchgate.flows.deploy.schedules import BatchSchedule, CalibrationSchedule, Schedule
from patchgate.flows.events import tell_expiries
from patchgate.flows.hiding import hiding_credentials
from patchgate.tasks.batch.steps import run_job
from patchgate.tasks.calibrate.calibrate import run_calibration
from patchgate.tasks.calibrate.plan import submit_plan
from patchgate.tasks.context.opening import CandidateRef
from patchgate.tasks.submit.job import JobRef
from patchgate.tasks.submit.resume import revive
from patchgate.tasks.submit.submission import submit

MAX_RUNS = 3


class Site(Model):
    """What a deployment's schedules share."""

    store: str
    pool: str
    limit: int
    quarantine_days: int


def _run_name() -> str:
    given, started = flow_run.get_parameters(), flow_run.get_scheduled_start_time()
    return f"{given['name']} {started:%Y-%m-%d %H:%M}" + " (resumed)" * bool(given.get("resumes"))


@flow(name=CANDIDATE_FLOW, result_serializer="json")
def candidate_flow(candidate_ref: CandidateRef) -> dict[str, Any]:
    """Judge one candidate of a batch or a calibration."""
    outcome = judged_or_refused(candidate_ref)
    if isinstance(outcome, Refusal):
        raise CannotJudge(outcome.error, outcome.cause, outcome.remedy)
    return outcome.model_dump(include={"run", "verdict"})


@flow(name="patchgate-scheduled-batch", flow_run_name=_run_name, result_serializer="json")
def batch_flow(
    name: str, site: Site, schedule: dict[str, Any], resumes: str | None = None
) -> dict[str, Any]:
    """Fetch the repository, freeze its baseline, and fan its candidates out over the pool."""
    wanted = BatchSchedule.model_validate(schedule)
    with hiding_credentials(), _prepared(site, wanted, resumes) as (job, checkout, url):
        try:
            if not revive(job):
                inputs, generator = wanted.sources(checkout).open(checkout, wanted.base)
                submit(job.store, replace(inputs, url=url), wanted.options, (), generator, job.id)
        except UsageError as error:
            if error.slug != "no-patches":
                raise
            get_run_logger().warning("There is nothing to judge. %s", error.cause)
            return {"batch": None, "verdicts": {}}
        tell_expiries(job, site.quarantine_days)
        batch = run_job(job, Pool(site.pool, site.limit))
    show_batch(batch)
    if lost := [one for one in batch.refused if one.error in ("flow-run-failed", "internal-fault")]:
        raise CannotJudge(lost[0].error, f"{lost[0].name}: {lost[0].cause}", lost[0].remedy)
    if batch.environment is None:
        # No candidate could pass, and somebody has to be told.
        why = [gap for report in batch.reports for gap in all_gaps(report)] + batch.refused
        if why:
            raise CannotJudge("no-environment", why[0].cause, why[0].remedy)
    return verdicts(batch)


@flow(name="patchgate-scheduled-calibrate", flow_run_name=_run_name, result_serializer="json")
def calibrate_flow(
    name: str, site: Site, schedule: dict[str, Any], resumes: str | None = None
) -> dict[str, Any]:
    """Fetch the repository, and calibrate the gates on it over the pool."""
    wanted = CalibrationSchedule.model_validate(schedule)
    with hiding_credentials(), _prepared(site, wanted, resumes) as (job, checkout, url):
        # A resumed calibration keeps its own base, even if the branch has moved.
        base = job.load().base.commit if revive(job) else wanted.base
        aims = wanted.aims(checkout)
        plan = submit_plan(job.store, checkout, base, aims, wanted.options, url=url, id=job.id)
        tell_expiries(job, site.quarantine_days)
        found = run_calibration(plan, Pool(site.pool, site.limit))
    return announce_calibration(found)


@contextmanager
def _prepared(
    site: Site, schedule: Schedule, resumes: str | None
) -> Iterator[tuple[JobRef, Path, str | None]]:
    """The job that this flow run is to do, its repository on this machine, and its URL if any."""
    store, own = store_at(site.store), str(flow_run.get_id())
    store.check_format()
    dead = resumes and store.get_record(f"flow-runs/{resumes.rpartition('.')[2]}.json")
    id, runs = (dead["job"], dead["runs"] + 1) if dead else (digest_of(own)[:ID_LENGTH], 1)
    if runs > MAX_RUNS:
        cause = f"The flow run of batch {id} has died {MAX_RUNS} times."
        raise CannotJudge("flow-run-failed", cause, "Check the workers' memory and logs.")
    store.put_record(f"flow-runs/{own}.json", {"job": id, "runs": runs})
    url = schedule.repo if is_url(schedule.repo) else None
    # Named after the job, whose stored paths must still hold when another worker takes over.
    folder = Path(tempfile.gettempdir()).resolve() / f"patchgate-{id}"
    with (
        cloned(url, schedule.base, folder) if url else nullcontext(Path(schedule.repo)) as checkout
    ):
        yield JobRef(store_url=store.url, id=id), checkout, url
