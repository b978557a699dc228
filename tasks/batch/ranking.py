"""Ranks each task's candidates, and groups those that behave alike.

To tell which ones behave alike, every candidate is run on the inputs on which any of them differs
from the base. Among candidates with the same standing, the most common behaviour ranks first.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from patchgate.core.digest import digest_of
from patchgate.core.faults import as_user_error
from patchgate.core.interrupt import stop_if_interrupted
from patchgate.core.models.evidence import NO_CODE_CHANGED, Gap
from patchgate.core.models.report import Placing, Report, TaskReport, drop_replaced_tries
from patchgate.core.patch.diff.writer import count_changed_lines
from patchgate.tasks.analysis.witness.scripts import run_script
from patchgate.tasks.baseline.freeze import FrozenBaseline
from patchgate.tasks.context.opening import CandidateRef, open_context
from patchgate.tasks.gates import GATES
from patchgate.tasks.gates.differential.details import Details
from patchgate.tasks.submit.job import JobRef

MAX_SCRIPTS = 60
Script = tuple[str, bool]
"""A script's text, and whether it runs behind the guard against side effects."""


@dataclass(frozen=True)
class Rivals:
    """The candidates that were written for one task."""

    job: JobRef
    task: str
    reports: list[Report]
    comparable: dict[str, CandidateRef]
    """One candidate for each distinct patch whose behaviour can be compared, by its digest."""
    scripts: list[Script]
    """The inputs that could tell them apart. With none, they all behave alike."""

    @property
    def to_observe(self) -> list[CandidateRef]:
        return list(self.comparable.values()) if self.scripts else []


def group_rivals(job: JobRef, frozen: FrozenBaseline | Gap, reports: list[Report]) -> list[Rivals]:
    by_task: dict[str, list[Report]] = defaultdict(list)
    for report in drop_replaced_tries(reports):
        if report.origin and report.origin.task:
            by_task[report.origin.task].append(report)
    return [_prepare_rivals(job, frozen, task, rivals) for task, rivals in by_task.items()]


def observe_behaviour(ref: CandidateRef, scripts: list[Script]) -> str:
    """Return a digest of what the candidate prints for these scripts."""
    with open_context(ref, GATES) as context:
        return context.remember(
            f"behaviour-{digest_of(scripts)[:24]}",
            lambda: digest_of([run_script(context.candidate, *one).stdout for one in scripts]),
        )


def rank(rivals: Rivals, observed: Sequence[str | Exception]) -> TaskReport:
    """Rank the rivals, given what came of `observe_behaviour` for each of `rivals.to_observe`."""
    job, reports = rivals.job, rivals.reports
    by_digest = _match_behaviours(rivals, observed)
    behaviours = {
        r.run: _add_unwitnessed_changes(r, by_digest.get(r.patch.digest)) for r in reports
    }
    votes = Counter(behaviour for behaviour in behaviours.values() if behaviour)
    sizes = {
        r.run: count_changed_lines(
            job.load_tree(), job.load_patch(job.load_candidate(r.run)).changes
        )
        for r in reports
    }

    def sort_key(report: Report) -> tuple[int, int, int]:
        return _rank_verdict(report), -votes[behaviours[report.run] or ""], sizes[report.run]

    groups: dict[str, int] = {}
    ranking = []
    for report in sorted(reports, key=sort_key):
        behaviour = behaviours[report.run]
        placing = Placing(
            candidate=report.patch.name,
            run=report.run,
            verdict=report.verdict,
            changed_lines=sizes[report.run],
            group=groups.setdefault(behaviour, len(groups) + 1) if behaviour else None,
        )
        ranking.append(placing)
    return TaskReport(task=rivals.task, ranking=ranking)


def _prepare_rivals(
    job: JobRef, frozen: FrozenBaseline | Gap, task: str, reports: list[Report]
) -> Rivals:
    comparable = {
        report.patch.digest: CandidateRef(job=job, frozen=frozen, run=_find_judged_run(report))
        for report in reports
        if _was_compared(report)
    }
    try:
        scripts = _pool_scripts(list(comparable.values())) if len(comparable) > 1 else []
    except Exception as error:
        _log_fault(error)
        comparable, scripts = {}, []
    return Rivals(job=job, task=task, reports=reports, comparable=comparable, scripts=scripts)


def _find_judged_run(report: Report) -> str:
    """The evidence for a copied report belongs to the run that it was copied from."""
    return (report.origin and report.origin.same_as) or report.run


def _was_compared(report: Report) -> bool:
    gate = report.gate("differential")
    return gate.status in ("pass", "block") or gate.reason == NO_CODE_CHANGED


def _pool_scripts(rivals: list[CandidateRef]) -> list[Script]:
    """Take each rival's first differing input, then each one's second, and so on."""
    rounds = zip_longest(*map(_load_scripts, rivals))
    in_turn = (script for scripts in rounds for script in scripts if script)
    return list(dict.fromkeys(in_turn))[:MAX_SCRIPTS]


def _load_scripts(ref: CandidateRef) -> list[Script]:
    with open_context(ref, GATES) as context:
        evidence = context.evidence("differential")
    witnesses = [finding.witness for finding in evidence.findings if finding.witness]
    scripts = [(witness.script, not witness.in_project) for witness in witnesses]
    return scripts + [(script, True) for script in Details.of(evidence).scripts]


def _match_behaviours(rivals: Rivals, observed: Sequence[str | Exception]) -> dict[str, str]:
    """Return each patch's behaviour by its digest. One that could not be observed is left out."""
    if not rivals.scripts:
        return dict.fromkeys(rivals.comparable, "alike")
    behaviours = {}
    for digest, outcome in zip(rivals.comparable, observed, strict=True):
        if isinstance(outcome, Exception):
            _log_fault(outcome)
        else:
            behaviours[digest] = outcome
    return behaviours


def _log_fault(error: Exception) -> None:
    """The verdicts stand by now, so a failure to group the candidates must not cost them."""
    stop_if_interrupted()
    as_user_error(error)


def _add_unwitnessed_changes(report: Report, behaviour: str | None) -> str | None:
    """A change that has no witness script still sets a candidate apart from those without it."""
    if behaviour is None:
        return None
    findings = report.gate("differential").findings
    return digest_of(behaviour, [f.id for f in findings if f.intent and not f.witness])


def _rank_verdict(report: Report) -> int:
    """Lower is better."""
    if report.verdict == "pass":
        return 0
    if report.verdict == "inconclusive":
        return 2
    if report.only_awaits_approval:
        return 1
    # A change in behaviour may be what the task asked for. A failing test never is.
    return 4 if any(finding.intent is None for finding in report.blockers) else 3
