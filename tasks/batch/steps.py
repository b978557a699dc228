"""A job from end to end: freeze, generate, judge, repair, rank."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, TypeVar

from patchgate.core.digest import digest_of
from patchgate.core.faults import explained
from patchgate.core.interrupt import stop_if_interrupted
from patchgate.core.models.evidence import Gap
from patchgate.core.models.report import BatchReport, Refusal, Report, TaskReport
from patchgate.core.store.history import Summary, note
from patchgate.core.store.runs import holds, load_report
from patchgate.tasks.baseline.freeze import Frozen
from patchgate.tasks.batch import ranking
from patchgate.tasks.batch.generation import OrderRef, generate
from patchgate.tasks.context.opening import CandidateRef
from patchgate.tasks.pipeline import RunStage, frozen_or_gap, judge
from patchgate.tasks.report.building import conclude, store_copy
from patchgate.tasks.submit.job import JobRef, refusal

T = TypeVar("T")
R = TypeVar("R")


class Crew:
    """Takes candidates through a step one by one. A flow's crew takes several at once."""

    def __init__(self, run: RunStage) -> None:
        self.run = run
        self.flow_run_url: str | None = None

    def each(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        return [*map(work, items)]

    def judge(self, candidate_refs: Sequence[CandidateRef]) -> list[Refusal]:
        """Leaves each one's report in the store, and returns those that it could get none for."""
        self.each(lambda candidate_ref: judge(candidate_ref, self.run), candidate_refs)
        return []


class Batch:
    def __init__(self, job: JobRef, crew: Crew) -> None:
        self.job = job
        self.frozen: Frozen | Gap = frozen_or_gap(job, crew.run)
        self.reports: dict[str, Report] = {}
        self.refused: list[Refusal] = []
        self._crew = crew
        self._first_with: dict[str, str] = {}

    def generate(self, orders: list[OrderRef]) -> list[OrderRef]:
        """Returns those that have a candidate now. A failure costs its own candidate only."""
        generator, run = self.job.load().generator, self._crew.run
        if generator and generator.writes:
            outcomes = self._crew.each(lambda order: _generated(order, run), orders)
        else:
            outcomes = run("generate candidates", lambda: [*map(_generated, orders)])
        self.refused += filter(None, outcomes)
        return [order for order, refused in zip(orders, outcomes, strict=True) if not refused]

    def judge(self, runs: list[str]) -> None:
        """Identical patches are judged once."""
        first = {run: self._twin_of(run) for run in runs}
        # A job that is run again keeps the verdicts that it has.
        wanted = [
            run for run in runs if first[run] == run and not holds(self.job.store, "run", run)
        ]
        self.refused += self._crew.judge([*map(self._refer_to, wanted)])
        unjudged = {refused.run: refused for refused in self.refused}
        for run in runs:
            if run in unjudged:
                continue
            if refused := unjudged.get(first[run]):
                candidate = self.job.load_candidate(run)
                own = {"name": candidate.name, "run": run, "origin": candidate.origin}
                self.refused.append(refused.model_copy(update=own))
            elif first[run] == run:
                self.reports[run] = load_report(self.job.store, run)
            else:
                self.reports[run] = store_copy(self._refer_to(run), self.reports[first[run]])

    def conclude(self) -> BatchReport:
        reports = list(self.reports.values())
        tasks = [self._ranked(task, rivals) for task, rivals in ranking.by_task(reports).items()]
        return self._crew.run(
            "record tables", lambda: conclude(self.job, self.frozen, reports, self.refused, tasks)
        )

    def _ranked(self, task: str, rivals: list[Report]) -> TaskReport:
        compared = {
            r.patch.digest: self._refer_to(_judged_run(r))
            for r in rivals
            if ranking.was_compared(r)
        }
        candidate_refs = list(compared.values())
        scripts = (
            _or_none(ranking.pooled_scripts, candidate_refs) if len(candidate_refs) > 1 else []
        )

        def behaviour(candidate_ref: CandidateRef) -> str | None:
            name = f"{candidate_ref.candidate.name}: behaviour"
            return _or_none(self._crew.run, name, ranking.behaviour, candidate_ref, scripts)

        unasked = [None if scripts is None else "alike"] * len(candidate_refs)
        behaviours = self._crew.each(behaviour, candidate_refs) if scripts else unasked
        return ranking.ranked(self.job, task, rivals, dict(zip(compared, behaviours, strict=True)))

    def _twin_of(self, run: str) -> str:
        """The run that is judged in this one's place, which may be itself."""
        candidate = self.job.load_candidate(run)
        first = self._first_with.setdefault(candidate.digest, run)
        is_blocked = first in self.reports and self.reports[first].verdict == "block"
        if is_blocked or not (candidate.origin and candidate.origin.repair):
            return first
        # Another's pass says nothing of the further inputs that a repair must meet.
        demands = (candidate.origin.fresh_seed, [finding.id for finding in candidate.earlier])
        return self._first_with.setdefault(digest_of(candidate.digest, demands), run)

    def _refer_to(self, run: str) -> CandidateRef:
        return CandidateRef(job=self.job, frozen=self.frozen, run=run)


def run_job(ref: JobRef, crew: Crew) -> BatchReport:
    begun = begin_job(ref, "check" if ref.load().given else "batch", crew)
    batch = judge_everything(ref, crew)
    finish_job(ref, begun, batch)
    return batch


def begin_job(ref: JobRef, kind: Literal["check", "batch", "calibration"], crew: Crew) -> Summary:
    """The history shows the job as unfinished, until `finish_job`."""
    summary = ref.summary(kind).model_copy(update={"flow_run_url": crew.flow_run_url})
    note(ref.store, summary)
    return summary


def finish_job(ref: JobRef, begun: Summary, batch: BatchReport) -> None:
    note(ref.store, begun.with_results(batch).model_copy(update={"finished": True}))
    ref.release()


def judge_everything(ref: JobRef, crew: Crew) -> BatchReport:
    job, batch = ref.load(), Batch(ref, crew)
    batch.judge([ref.run_of(name) for name in job.given])
    orders = [OrderRef(job=ref, frozen=batch.frozen, index=n) for n in range(len(job.orders))]
    repairs = getattr(job.generator, "repair", 0)
    while orders:
        made = batch.generate(orders)
        batch.judge([order.run for order in made])
        orders = [
            order.shifted(1)
            for order in made
            if order.repair < repairs and _can_be_repaired(batch.reports.get(order.run))
        ]
    return batch.conclude()


def _judged_run(report: Report) -> str:
    return (report.origin and report.origin.same_as) or report.run


def _or_none(work: Callable[..., T], *arguments: Any) -> T | None:
    """For what is done once the verdicts stand, and must not cost them."""
    try:
        return work(*arguments)
    except Exception as error:
        stop_if_interrupted()
        explained(error)  # Logs a fault.
        return None


def _can_be_repaired(report: Report | None) -> bool:
    """A declared change waits for a person. Sent back, it could only be undone."""
    return bool(report and report.verdict == "block" and not report.only_awaits_approval)


def _generated(order: OrderRef, run: RunStage | None = None) -> Refusal | None:
    try:
        return run(f"{order.name}: generate", generate, order) if run else generate(order)
    except Exception as error:
        stop_if_interrupted()
        return refusal(order.job, order.name, explained(error), order.origin())
