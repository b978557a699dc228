"""Chooses where a job runs: in this process, on the user's Prefect server, or on a private one."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, chdir, closing, contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

from patchgate.core.errors import UsageError
from patchgate.core.models.calibration import Calibration
from patchgate.core.models.evaluation import Evaluation
from patchgate.core.models.report import BatchReport, Report
from patchgate.core.redaction import without_credentials
from patchgate.core.store.runs import load_batch, load_calibration, load_evaluation
from patchgate.flows.deploy.schedules import Deployment
from patchgate.flows.progress import Progress, is_watched, progress
from patchgate.flows.server import QUIET, PrivateServer, named_server
from patchgate.tasks.batch.steps import Crew, run_job
from patchgate.tasks.calibrate.plan import Plan
from patchgate.tasks.submit.job import JobRef

if TYPE_CHECKING:  # A check should not wait for these to load.
    from patchgate.tasks.evaluate.plan import EvalRef
    from patchgate.tasks.land.approval import Ask
    from patchgate.tasks.land.request import Landing

T = TypeVar("T")


def run_check(job: JobRef, listener: Progress) -> Report:
    progress.set(listener)
    if not named_server():
        return run_job(job, Crew(_in_process)).reports[0]
    with _prefect_ready(job):
        from patchgate.flows.definitions import check_flow

        check_flow(job)
    return load_batch(job.store, job.id).reports[0]


def run_batch(job: JobRef, jobs: int, listener: Progress) -> BatchReport:
    progress.set(listener)
    with _prefect_ready(job):
        from patchgate.flows.definitions import batch_flow

        batch_flow(job, jobs)
    return load_batch(job.store, job.id)


def run_calibration(plan: Plan, jobs: int, listener: Progress) -> Calibration:
    progress.set(listener)
    with _prefect_ready(plan.job):
        from patchgate.flows.definitions import calibrate_flow

        calibrate_flow(plan, jobs)
    return load_calibration(plan.job.store, plan.job.id)


def run_eval(ref: "EvalRef", jobs: int, listener: Progress) -> Evaluation:
    progress.set(listener)
    with _prefect_ready(None):
        from patchgate.flows.definitions import eval_flow

        eval_flow(ref, jobs)
    return load_evaluation(ref.store, ref.id)


def run_landing(landing: "Landing", ask: "Ask | None", listener: Progress) -> dict[str, Any]:
    """With nobody to `ask`, the flow run pauses."""
    progress.set(listener)
    with _prefect_ready(None):
        from patchgate.flows.landing import asker, land_flow

        if ask:
            asker.set(ask)
        return land_flow(landing)


def run_deploy(wanted: Deployment) -> Iterator[str]:
    if not named_server():
        raise UsageError(
            "no-server",
            "Schedules need a Prefect server that stays, and none is named.",
            "Set PREFECT_API_URL. `patchgate up` starts a server, and infra/ has a whole stack.",
        )
    with _prefect_ready(None):
        from patchgate.flows.deploy.deployments import deploy

        yield from deploy(wanted)


def describe_server() -> str:
    """Raises if the one that is named does not answer."""
    if not (url := named_server()):
        return "none named: a check needs none, and a batch starts its own"
    with _prefect_ready(None):
        return without_credentials(url)


def _in_process(name: str, stage: Callable[..., T], /, *arguments: Any) -> T:
    progress.get().stage(name)
    return stage(*arguments)


@contextmanager
def _prefect_ready(job: JobRef | None) -> Iterator[None]:
    """Prefect reads its settings when it is imported, so import it only inside this block."""
    from patchgate.tasks.batch.head_start import give_head_start

    with ExitStack() as stack:
        url = named_server()
        private = None if url else stack.enter_context(closing(PrivateServer()))
        is_watched.set(private is None)
        os.environ.update(QUIET)
        # At INFO, each task would also send a line to say what its state says.
        os.environ.setdefault("PREFECT_LOGGING_LEVEL", "WARNING")
        os.environ.update(private.client_environment if private else {"PREFECT_API_URL": url or ""})
        # Prefect takes settings from .env and *.toml in the current folder, which a patch may own.
        stack.enter_context(chdir(stack.enter_context(tempfile.TemporaryDirectory())))
        progress.get().stage("starting a private Prefect server" if private else "loading Prefect")
        head_start = give_head_start(job) if private and job else None
        from patchgate.flows.connection import connected

        if private:
            private.wait()
        with connected():
            yield
        if head_start:
            head_start.join()
