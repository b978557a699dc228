"""Takes a flow's candidates through a step, several at once."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from threading import Lock
from typing import TypeVar

from prefect.runtime import flow_run
from prefect.utilities.urls import url_for

from patchgate.containers.cleanup import close_all
from patchgate.core.faults import explained
from patchgate.core.interrupt import interrupted
from patchgate.core.models.report import Refusal, Report
from patchgate.core.redaction import without_credentials
from patchgate.flows.artifacts import Bar, show_report
from patchgate.flows.events import tell_verdict
from patchgate.flows.progress import is_watched, progress
from patchgate.flows.stages import as_task, run_task
from patchgate.tasks.batch.steps import Crew
from patchgate.tasks.context.opening import CandidateRef
from patchgate.tasks.pipeline import judge
from patchgate.tasks.submit.job import refusal

T = TypeVar("T")
R = TypeVar("R")


class TaskCrew(Crew):
    """Runs stages as tasks, `jobs` at a time."""

    def __init__(self, jobs: int) -> None:
        super().__init__(as_task)
        self._jobs = jobs
        if is_watched.get():
            url = url_for("flow-run", obj_id=flow_run.get_id())
            self.flow_run_url = url and without_credentials(url)
            progress.get().flow_run(self.flow_run_url or "")

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        with ThreadPoolExecutor(self._jobs) as threads:
            try:
                # The context tells Prefect which flow run a task belongs to.
                futures = [threads.submit(copy_context().run, work, item) for item in items]
                return [future.result() for future in futures]
            except BaseException:
                # The pool waits for its threads, and they for their sandboxes.
                interrupted.set()
                threads.shutdown(wait=False, cancel_futures=True)
                close_all()
                raise


class JudgingCrew(TaskCrew):
    """Judges candidates too, and counts them."""

    def __init__(self, jobs: int) -> None:
        super().__init__(jobs)
        self._bar = Bar("Candidates judged")
        self._counting = Lock()
        self._done = self._total = 0

    def judge(self, candidate_refs: Sequence[CandidateRef]) -> list[Refusal]:
        self._total += len(candidate_refs)
        return [refused for refused in self.each(self._counted, candidate_refs) if refused]

    def _counted(self, candidate_ref: CandidateRef) -> Refusal | None:
        outcome = self._judge_one(candidate_ref)
        with self._counting:
            self._done += 1
            progress.get().judged(outcome, self._done, self._total)
            self._bar.show(self._done, self._total)
        return outcome if isinstance(outcome, Refusal) else None

    def _judge_one(self, candidate_ref: CandidateRef) -> Report | Refusal:
        return run_task("candidate", candidate_ref.candidate.name, judged_or_refused, candidate_ref)


def judged_or_refused(candidate_ref: CandidateRef) -> Report | Refusal:
    """Whatever goes wrong here costs this candidate only."""
    candidate = candidate_ref.candidate
    try:
        report = judge(candidate_ref, as_task)
    except Exception as error:
        return refusal(candidate_ref.job, candidate.name, explained(error), candidate.origin)
    announce(report)
    return report


def announce(report: Report) -> None:
    show_report(report)
    tell_verdict(report)
