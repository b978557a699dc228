"""The stages that only a calibration has. flows/calibrate.py puts them in order."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import get_args

from patchgate.core.errors import CannotJudge
from patchgate.core.models.backtest import JudgedCommit
from patchgate.core.models.calibration import Calibration, Label, Specimen
from patchgate.core.models.evidence import Gap
from patchgate.core.models.headlines import collect_gaps, summarize_report
from patchgate.core.models.report import BatchReport, Origin, Refusal, Report
from patchgate.core.patch.model import Patch
from patchgate.core.store import Store
from patchgate.core.store.history import Summary
from patchgate.core.store.runs import load_last_calibration, save_calibration
from patchgate.core.store.tables import CALIBRATION, put_table
from patchgate.tasks.backtest.replay import release_jobs
from patchgate.tasks.baseline.freeze import FrozenBaseline
from patchgate.tasks.batch.bookkeeping import finish_job
from patchgate.tasks.calibrate import scores
from patchgate.tasks.calibrate.kinds import KINDS
from patchgate.tasks.calibrate.plan import CalibrationPlan
from patchgate.tasks.calibrate.scores import compute_block_rate, filter_by_label
from patchgate.tasks.calibrate.seeds import make_seeded_changes
from patchgate.tasks.context.opening import open_base_context
from patchgate.tasks.submit.job import JobRef, export_patch

MAX_DIFF_LENGTH = 20_000


def require_environment(frozen: FrozenBaseline | Gap) -> FrozenBaseline:
    if isinstance(frozen, Gap):
        raise CannotJudge("no-environment", frozen.cause, frozen.remedy)
    return frozen


def collect_specimens(plan: CalibrationPlan, frozen: FrozenBaseline) -> list[Specimen]:
    """Seed patches of each kind, and list them together with the team's own."""
    specimens = seed_patches(plan.job, frozen, plan.aims.per_kind)
    for name in plan.job.load().given:
        label = "bad" if name.startswith("bad/") else "good"
        specimens.append(_make_specimen(plan.job, name, f"team-{label}", label))
    return specimens


def score_gates(
    plan: CalibrationPlan,
    specimens: list[Specimen],
    outcomes: list[Report | Refusal],
    merged: Sequence[JudgedCommit],
) -> Calibration:
    """Store the calibration. `outcomes` are those of the specimens."""
    replayed = [
        Specimen(
            name=one.name, kind="merged", label="merged", aimed_at=None, run=str(one.outcome.run)
        )
        for one in merged
    ]
    return _conclude(plan, [*specimens, *replayed], [*outcomes, *(one.outcome for one in merged)])


def finish_calibration(
    plan: CalibrationPlan, summary: Summary, judged: BatchReport, merged: Sequence[JudgedCommit]
) -> None:
    finish_job(plan.job, summary, judged)
    if plan.history:
        release_jobs(plan.history, merged)


def seed_patches(job: JobRef, frozen: FrozenBaseline, per_kind: int) -> list[Specimen]:
    """Add the seeded patches to the job, without repeats, and return a specimen for each."""
    if not per_kind:
        return []
    with open_base_context(job, frozen) as context:
        by_kind = make_seeded_changes(context, per_kind)
    known, digests = [], set()
    for kind, made in by_kind.items():
        for number, changes in enumerate(made, 1):
            patch = Patch(f"{kind}-{number}", changes)
            if patch.digest not in digests:
                digests.add(patch.digest)
                job.add_candidate(patch.name, patch, Origin(source="seeded"))
                label = "bad" if KINDS[kind].aimed_at else "good"
                known.append(_make_specimen(job, patch.name, kind, label))
    return known


def _make_specimen(job: JobRef, name: str, kind: str, label: Label) -> Specimen:
    aimed_at = KINDS[kind].aimed_at if kind in KINDS else None
    return Specimen(name=name, kind=kind, label=label, aimed_at=aimed_at, run=job.run_of(name))


def _add_verdict(store: Store, one: Specimen, report: Report | Refusal) -> Specimen:
    """Return the specimen with its verdict, and with its diff if that verdict is wrong."""
    if isinstance(report, Refusal):
        return one.model_copy(update={"evidence": report.cause})
    may_be_equivalent = one.kind in KINDS and KINDS[one.kind].may_be_equivalent
    one = one.model_copy(
        update={
            "verdict": report.verdict,
            "blocked_by": [gate.name for gate in report.gates if gate.status == "block"],
            "suite_alone": scores.would_suite_fail(report),
            "declared": report.only_awaits_approval,
            "may_be_equivalent": may_be_equivalent and report.verdict != "block",
            "seconds": round(sum(gate.cost for gate in report.gates), 3),
            "evidence": summarize_report(report),
        }
    )
    if not one.is_misjudged or not report.patch.files:
        return one
    diff = export_patch(store, report).decode(errors="replace")
    return one.model_copy(update={"diff": diff[:MAX_DIFF_LENGTH]})


def _conclude(
    plan: CalibrationPlan, known: list[Specimen], outcomes: list[Report | Refusal]
) -> Calibration:
    job, store = plan.job.load(), plan.job.store
    reports = {one.run: one for one in outcomes if isinstance(one, Report)}
    refused = {one.run: one for one in outcomes if isinstance(one, Refusal)}
    specimens = [
        _add_verdict(store, one, reports.get(one.run) or refused[one.run]) for one in known
    ]
    bad, good = filter_by_label(specimens, "bad"), filter_by_label(specimens, "good")
    gates = scores.score_gates(specimens, reports, job.options.only)
    failures = list(
        scores.list_failures(gates, compute_block_rate(bad), compute_block_rate(good), plan.aims)
    )
    gaps = _find_gaps(
        plan, specimens, [g.gate for g in gates if g.state == "could not judge"], reports
    )
    found = Calibration(
        calibration=plan.job.id,
        verdict="inconclusive" if gaps else "fail" if failures else "pass",
        failures=failures,
        gaps=gaps,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        repository=job.repository,
        base=job.base,
        seed=job.options.seed,
        caught=compute_block_rate(bad),
        false_blocks=compute_block_rate(good),
        suite_caught=scores.compute_share(one.suite_alone for one in bad),
        suite_false_blocks=scores.compute_share(one.suite_alone for one in good),
        merged_stopped=compute_block_rate(filter_by_label(specimens, "merged")),
        gates=gates,
        kinds=scores.score_kinds(specimens),
        not_seeded=[k for k in KINDS if plan.aims.per_kind and k not in {s.kind for s in known}],
        patches=specimens,
        drift=None,
    )
    last = load_last_calibration(store, plan.project)
    if last and last.calibration != found.calibration:
        found = found.model_copy(update={"drift": scores.measure_drift(last, found)})
    rows = [one.model_dump(include=set(CALIBRATION.columns)) for one in specimens]
    put_table(store, f"jobs/{plan.job.id}/tables", CALIBRATION, rows)
    save_calibration(store, plan.project, found)
    return found


def _find_gaps(
    plan: CalibrationPlan,
    specimens: list[Specimen],
    silent_gates: list[str],
    reports: dict[str, Report],
) -> list[Gap]:
    """List what keeps the calibration from a verdict. Missing evidence must not give a pass."""
    gaps = []
    for gate in silent_gates:
        aimed = (reports.get(one.run) for one in specimens if one.aimed_at == gate)
        why = next((gap for report in aimed if report for gap in collect_gaps(report)), None)
        cause = (
            f"The {gate} gate judged none of the patches aimed at it. {why.cause if why else ''}"
        )
        gaps.append(Gap(cause=cause.strip(), remedy=why.remedy if why else "Calibrate again."))
    for label in get_args(Label):
        labelled = filter_by_label(specimens, label)
        if labelled and all(one.verdict == "inconclusive" for one in labelled):
            cause = f"None of the {label} patches could be judged. {labelled[0].evidence}"
            gaps.append(Gap(cause=cause, remedy=f"See `patchgate show {labelled[0].run[:8]}`."))
    if not filter_by_label(specimens, "bad") and (plan.aims.min_catch is not None or not specimens):
        remedy = "Raise --per-kind, or add your own with --patches."
        gaps.append(Gap(cause="There is no known-bad patch to catch.", remedy=remedy))
    if not filter_by_label(specimens, "good") and plan.aims.max_false_block is not None:
        remedy = "Add your own with --patches, or leave --max-false-block out."
        gaps.append(Gap(cause="There is no known-good patch to pass.", remedy=remedy))
    return gaps or _find_false_block_gaps(
        filter_by_label(specimens, "good"), plan.aims.max_false_block
    )


def _find_false_block_gaps(good: list[Specimen], limit: float | None) -> list[Gap]:
    """A limit is not met if it holds only by leaving out the patches that got no verdict."""
    unjudged = [one for one in good if one.verdict == "inconclusive"]
    if limit is None or not unjudged:
        return []
    false_blocks = compute_block_rate(good)
    at_worst = (false_blocks.count + len(unjudged)) / len(good)
    if not (false_blocks.share or 0) <= limit < at_worst:
        return []
    cause = (
        f"{len(unjudged)} of the {len(good)} good patches could not be judged, so false blocks "
        f"may be over --max-false-block {limit:g}. {unjudged[0].evidence}"
    )
    return [Gap(cause=cause, remedy=f"See `patchgate show {unjudged[0].run[:8]}`.")]
