"""Ranks each task's candidates, and groups those that behave alike."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from itertools import zip_longest

from patchgate.core.digest import digest_of
from patchgate.core.models.evidence import NO_CODE_CHANGED
from patchgate.core.models.report import Placing, Report, TaskReport, standing
from patchgate.core.patch.diff.writer import changed_lines
from patchgate.tasks.analysis.witness.scripts import run_script
from patchgate.tasks.context.opening import CandidateRef, open_context
from patchgate.tasks.gates import GATES
from patchgate.tasks.gates.differential.details import Details
from patchgate.tasks.submit.job import JobRef

MAX_SCRIPTS = 60
Script = tuple[str, bool]
"""Its text, and whether it runs behind the guard."""


def by_task(reports: list[Report]) -> dict[str, list[Report]]:
    tasks = defaultdict(list)
    for report in standing(reports):
        if report.origin and report.origin.task:
            tasks[report.origin.task].append(report)
    return tasks


def was_compared(report: Report) -> bool:
    gate = report.gate("differential")
    return gate.status in ("pass", "block") or gate.reason == NO_CODE_CHANGED


def pooled_scripts(rivals: list[CandidateRef]) -> list[Script]:
    """Each rival's first differing input, then each one's second, and so on."""
    in_turn = (script for turn in zip_longest(*map(_scripts, rivals)) for script in turn if script)
    return list(dict.fromkeys(in_turn))[:MAX_SCRIPTS]


def _scripts(ref: CandidateRef) -> list[Script]:
    with open_context(ref, GATES) as context:
        evidence = context.evidence("differential")
    witnesses = [finding.witness for finding in evidence.findings if finding.witness]
    return [(w.script, not w.in_project) for w in witnesses] + [
        (s, True) for s in Details.of(evidence).scripts
    ]


def behaviour(ref: CandidateRef, scripts: list[Script]) -> str:
    """A digest of what the candidate does with the inputs on which it or a rival left the base."""
    with open_context(ref, GATES) as context:
        return context.remember(
            f"behaviour-{digest_of(scripts)[:24]}",
            lambda: digest_of([run_script(context.candidate, *one).stdout for one in scripts]),
        )


def ranked(
    job: JobRef, task: str, reports: list[Report], behaviours: Mapping[str, str | None]
) -> TaskReport:
    """`behaviours` is by the patch's digest."""
    acts = {report.run: _act(report, behaviours.get(report.patch.digest)) for report in reports}
    votes = Counter(filter(None, acts.values()))
    sizes = {
        r.run: changed_lines(job.load_tree(), job.load_patch(job.load_candidate(r.run)).changes)
        for r in reports
    }
    order = sorted(reports, key=lambda r: (*_standing(r), -votes[acts[r.run] or ""], sizes[r.run]))
    groups = list(dict.fromkeys(filter(None, (acts[report.run] for report in order))))
    ranking = [
        Placing(
            candidate=report.patch.name,
            run=report.run,
            verdict=report.verdict,
            changed_lines=sizes[report.run],
            group=groups.index(act) + 1 if (act := acts[report.run]) else None,
        )
        for report in order
    ]
    return TaskReport(task=task, ranking=ranking)


def _act(report: Report, behaviour: str | None) -> str | None:
    unwitnessed = [f.id for f in report.gate("differential").findings if f.intent and not f.witness]
    return behaviour and digest_of(behaviour, unwitnessed)


def _standing(report: Report) -> tuple[int, bool]:
    if report.verdict == "block" and not report.only_awaits_approval:
        # A change in behaviour may be what the task asked for. A failing test never is.
        return 3, any(finding.intent is None for finding in report.blockers)
    return ("pass", "block", "inconclusive").index(report.verdict), False
