"""The order of a candidate's gates, written once. The caller says how a stage is run."""

import time
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeVar

from patchgate.core.errors import UsageError
from patchgate.core.faults import explained
from patchgate.core.interrupt import stop_if_interrupted
from patchgate.core.models.evidence import (
    GATES,
    NO_CODE_CHANGED,
    REWRITTEN,
    UNTOUCHED,
    Evidence,
    Gap,
    skipped,
)
from patchgate.core.models.report import Report
from patchgate.core.store import Damaged
from patchgate.tasks.baseline.freeze import Frozen, freeze
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.context.opening import CandidateRef, examine, open_context
from patchgate.tasks.decide.link_findings import linked
from patchgate.tasks.gates import RUN_CODE, gate_module
from patchgate.tasks.report.building import build_report, gate_report, store_report
from patchgate.tasks.submit.job import JobRef, Options

T = TypeVar("T")


class RunStage(Protocol):
    def __call__(self, name: str, stage: Callable[..., T], /, *arguments: Any) -> T: ...


def in_process(name: str, stage: Callable[..., T], /, *arguments: Any) -> T:
    return stage(*arguments)


class _NotStored(BaseException):
    """No Exception, which would be taken for a fault of the gate."""


def judge_from_the_store(ref: CandidateRef) -> Report | None:
    """None if any gate would have to run."""

    def run(name: str, stage: Callable[..., T], /, *arguments: Any) -> T:
        if stage is examine:
            with open_context(ref) as context:
                if not context.is_stored(arguments[1]):
                    raise _NotStored
        return stage(*arguments)

    try:
        return judge(ref, run)
    except _NotStored:
        return None


def judge(ref: CandidateRef, run: RunStage) -> Report:
    """Take one candidate through the gates. The verdict is worked out anew every time."""
    options = ref.job.load().options
    decided: dict[str, Evidence] = {}
    seconds: dict[str, float] = {}
    with open_context(ref) as context:
        for gate in GATES:
            started = time.monotonic()
            reason = _reason_to_skip(gate, context, options, linked(decided))
            decided[gate] = skipped(reason) if reason else _decide(gate, ref, context, run)
            seconds[gate] = time.monotonic() - started
        for gate, error in context.save().items():
            decided[gate] = Evidence(gaps=[_gap(error)])
    gates = [
        gate_report(gate, evidence, seconds[gate], gate in context.reused)
        for gate, evidence in linked(decided).items()
    ]
    report = build_report(ref, gates, _nothing_judged(context, options, decided))
    return run(f"{ref.candidate.name}: report", store_report, ref.job, report)


def frozen_or_gap(job: JobRef, run: RunStage) -> Frozen | Gap:
    try:
        return run("freeze baseline", freeze, job)
    except (Damaged, UsageError):
        raise
    except Exception as error:
        return _gap(error)


def _decide(gate: str, ref: CandidateRef, context: GateContext, run: RunStage) -> Evidence:
    stop_if_interrupted()
    try:
        if gap := run(f"{ref.candidate.name}: {gate}", examine, ref, gate):
            return Evidence(gaps=[gap])
        evidence = context.evidence(gate)
        decide = getattr(gate_module(gate), "decide", None)
        return decide(evidence, ref.job.load().policy) if decide else evidence
    except UsageError:
        raise
    except Exception as error:
        return Evidence(gaps=[_gap(error)])


def _gap(error: Exception) -> Gap:
    stop_if_interrupted()
    obstacle = explained(error)
    return Gap(cause=obstacle.cause, remedy=obstacle.remedy)


def _reason_to_skip(
    gate: str, context: GateContext, options: Options, earlier: Mapping[str, Evidence]
) -> str | None:
    # Ownership reports some of a patch's defects, so it must be heard even if not asked for.
    needed = ("ownership", "build") if context.patch.defects else ("build",)
    # Only ownership looks at the repository's CI files around a project in a subfolder.
    changes_project = context.patch.changes or context.patch.defects
    if context.patch.is_empty or not (changes_project or gate == "ownership"):
        return UNTOUCHED
    if options.only and gate not in (*options.only, *needed):
        return "not in --only"
    if not options.keep_going and any(map(_stops, earlier.values())):
        return "already blocked"
    if context.patch.defects and gate not in needed:
        return "the patch does not apply"
    if gate in RUN_CODE and earlier["build"].status in ("block", "inconclusive"):
        return "the build did not pass"
    return None


def _stops(evidence: Evidence) -> bool:
    """A rewritten expected value waits for the differential gate to supply its witness."""
    return any(f.blocking and f.kind != REWRITTEN for f in evidence.findings)


def _nothing_judged(
    context: GateContext, options: Options, decided: Mapping[str, Evidence]
) -> list[Gap]:
    """No evidence is no pass: skipped gates alone must not let changed code through."""
    if any(evidence.status in ("block", "inconclusive") for evidence in decided.values()):
        return []
    asked = [gate for gate in RUN_CODE if gate in (options.only or GATES)]
    # The differential gate skips only when it has found that no code changed.
    if not asked or "differential" in asked or any(not decided[gate].skipped for gate in asked):
        return []
    if any(decided[gate].summary == NO_CODE_CHANGED for gate in asked):
        return []
    sides = (context.base, context.candidate)
    if not any(side.layout.is_source(path) for side in sides for path in context.patch.changes):
        return []
    reasons = "; ".join(f"{gate}: {decided[gate].summary}" for gate in asked)
    return [
        Gap(
            cause=f"No gate judged the changed code ({reasons}).",
            remedy="Add differential to --only, or leave --only out.",
        )
    ]
