"""Fans candidates out over a work pool, as flow runs. Prefect queues them, within the limit."""

import threading
import time
from contextlib import suppress
from datetime import UTC, datetime

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.deployments import run_deployment
from prefect.states import Cancelled

from patchgate.core.errors import CannotJudge, PatchgateError
from patchgate.core.interrupt import stop_if_interrupted
from patchgate.core.models.report import Refusal, Report
from patchgate.core.store.runs import holds, load_report
from patchgate.core.text import clipped
from patchgate.flows.crew import JudgingCrew, announce
from patchgate.tasks.context.opening import CandidateRef
from patchgate.tasks.pipeline import judge_from_the_store
from patchgate.tasks.submit.job import refusal

CANDIDATE_FLOW = "patchgate-candidate"
TAKEN_BACK = "No worker was free, so its batch took it back."
TRIES = 3
POLL_SECONDS = 2
UNCLAIMED_SECONDS = 45
"""Workers look for work every ten seconds or so."""


def candidate_tag(pool: str) -> str:
    return f"{pool}-candidate"


class Pool(JudgingCrew):
    def __init__(self, pool: str, limit: int) -> None:
        super().__init__(limit)
        self._pool = pool
        self._helping = threading.Lock()
        self._is_starved = False

    def _judge_one(self, candidate_ref: CandidateRef) -> Report | Refusal:
        # A flow run costs seconds before it does anything. It will meet any obstacle again.
        with suppress(PatchgateError):
            if report := judge_from_the_store(candidate_ref):
                announce(report)
                return report
        return self._on_a_worker(candidate_ref, 1)

    def _on_a_worker(self, candidate_ref: CandidateRef, attempt: int) -> Report | Refusal:
        child = self._finished(candidate_ref, self._start(candidate_ref, attempt))
        if not isinstance(child, FlowRun):
            return child
        if holds(candidate_ref.job.store, "run", candidate_ref.run):
            return load_report(candidate_ref.job.store, candidate_ref.run)
        said = clipped(child.state.message or "", 600) if child.state else ""
        # One that was taken back has no report only if the batch that took it has died.
        if (child.state_type == StateType.CRASHED or said == TAKEN_BACK) and attempt < TRIES:
            return self._on_a_worker(candidate_ref, attempt + 1)
        cause = f"Its flow run ended as {child.state_name}, on try {attempt}. {said}".strip()
        error = CannotJudge("flow-run-failed", cause, f"See the flow run {child.id} in Prefect.")
        return refusal(
            candidate_ref.job, candidate_ref.candidate.name, error, candidate_ref.candidate.origin
        )

    def _start(self, candidate_ref: CandidateRef, attempt: int) -> FlowRun:
        started = run_deployment(
            f"{CANDIDATE_FLOW}/{self._pool}",
            parameters={"candidate_ref": candidate_ref.model_dump(mode="json")},
            flow_run_name=clipped(candidate_ref.candidate.name, 200),
            # A batch that takes over from a dead one finds that one's runs, and starts no others.
            idempotency_key=f"{candidate_ref.run}-{attempt}",
            timeout=0,
        )
        assert isinstance(started, FlowRun)
        return started

    def _finished(self, candidate_ref: CandidateRef, child: FlowRun) -> FlowRun | Report | Refusal:
        """The run once it has ended, or the outcome of judging its candidate here."""
        with get_client(sync_client=True) as client:
            while not (child.state and child.state.is_final()):
                stop_if_interrupted()
                time.sleep(POLL_SECONDS)
                child = client.read_flow_run(child.id)
                if self._nobody_will_come(child, client) and self._helping.acquire(blocking=False):
                    try:
                        client.set_flow_run_state(child.id, Cancelled(message=TAKEN_BACK))
                        return super()._judge_one(candidate_ref)
                    finally:
                        self._helping.release()
        return child

    def _nobody_will_come(self, child: FlowRun, client: SyncPrefectClient) -> bool:
        """Waiting batches may hold every worker's last slot, and would then wait for ever."""
        if child.state_type != StateType.SCHEDULED or child.created is None:
            return False
        waited = (datetime.now(UTC) - child.created).total_seconds()
        if waited < UNCLAIMED_SECONDS and not self._is_starved:
            return False
        at_work = {"type": {"any_": [StateType.PENDING, StateType.RUNNING]}}
        wanted = {"tags": {"all_": [candidate_tag(self._pool)]}, "state": at_work}
        busy = client.read_flow_runs(flow_run_filter=FlowRunFilter(**wanted), limit=1)
        self._is_starved = not busy
        return self._is_starved
