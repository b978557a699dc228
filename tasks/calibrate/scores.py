"""From the reports of known patches to rates, drift and failures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from statistics import fmean

from patchgate.core.models.calibration import (
    Calibration,
    Drift,
    GateScore,
    GateState,
    KindScore,
    Shift,
    Specimen,
)
from patchgate.core.models.rates import Rate, compute_rate
from patchgate.core.models.report import Report
from patchgate.tasks.calibrate.plan import CalibrationOptions
from patchgate.tasks.gates import GATE_NAMES, GATES, build, suite


def compute_share(flags: Iterable[bool | None]) -> Rate:
    """Return the share of the flags that are true, leaving out each None."""
    known = [flag for flag in flags if flag is not None]
    return compute_rate(sum(known), len(known))


def compute_block_rate(specimens: Iterable[Specimen], gate: str | None = None) -> Rate:
    """Return the share that was blocked, by any gate or by the one that is named.

    An inconclusive patch must not flatter a rate: a bad one counts as a miss, and any other is left
    out.
    """
    counted = (one for one in specimens if one.label == "bad" or one.verdict != "inconclusive")
    return compute_share(
        gate in one.blocked_by if gate else one.verdict == "block" for one in counted
    )


def filter_by_label(specimens: Iterable[Specimen], label: str) -> list[Specimen]:
    return [one for one in specimens if one.label == label]


def would_suite_fail(report: Report) -> bool | None:
    """Whether the project's own test command would have failed. None if it was not run."""
    result = report.gate(suite.GATE.name)
    if report.gate(build.GATE.name).status == "block":
        return True
    if result.status not in ("pass", "block"):
        return None
    # A run that ends early with status 0 looks green to everyone but patchgate.
    return any(
        finding.kind == "new-failure"
        or (finding.kind == "run-ended-early" and "status 0" not in finding.message)
        for finding in result.findings
    )


def score_gates(
    specimens: Sequence[Specimen], reports: Mapping[str, Report], only: Sequence[str]
) -> list[GateScore]:
    bad, good = filter_by_label(specimens, "bad"), filter_by_label(specimens, "good")
    judged = [reports[one.run] for one in (*bad, *good) if one.run in reports]
    always_run = [gate.name for gate in GATES if gate.always_runs]

    def find_state(gate: str, aimed: list[Specimen]) -> GateState:
        if only and gate not in (*only, *always_run):
            return "left out"
        if compute_block_rate(bad, gate).count:
            return "fired"
        if not aimed:
            return "not tried"
        reported = (reports[one.run] for one in aimed if one.run in reports)
        had_its_chance = any(
            r.gate(gate).status != "inconclusive" and _was_built(r) for r in reported
        )
        return "never fired" if had_its_chance else "could not judge"

    return [
        GateScore(
            gate=gate,
            state=find_state(gate, aimed := [one for one in bad if one.aimed_at == gate]),
            aimed=compute_block_rate(aimed, gate),
            caught=compute_block_rate(bad, gate),
            false_blocks=compute_block_rate(good, gate),
            alone=sum(one.blocked_by == [gate] for one in bad),
            seconds=round(fmean([report.gate(gate).cost for report in judged] or [0]), 3),
        )
        for gate in GATE_NAMES
    ]


def _was_built(report: Report) -> bool:
    return report.gate(build.GATE.name).status != "inconclusive"


def score_kinds(specimens: Sequence[Specimen]) -> list[KindScore]:
    kinds: dict[str, list[Specimen]] = {}
    for one in sorted(specimens, key=lambda one: one.label):
        kinds.setdefault(one.kind, []).append(one)
    return [
        KindScore(
            kind=kind,
            label=some[0].label,
            blocked=compute_block_rate(some),
            suite_alone=compute_share(one.suite_alone for one in some),
            by_gate={gate: compute_block_rate(some, gate) for gate in GATE_NAMES},
            inconclusive=sum(one.verdict == "inconclusive" for one in some),
            seconds=round(fmean(one.seconds for one in some), 3),
        )
        for kind, some in kinds.items()
    ]


def list_failures(
    gates: Sequence[GateScore], caught: Rate, false: Rate, aims: CalibrationOptions
) -> Iterator[str]:
    for score in gates:
        if score.state == "left out":
            yield f"The {score.gate} gate is disabled by --only, so it never fired."
        elif score.state == "never fired":
            aimed = f"though {score.aimed.total} of the bad patches were aimed at it"
            yield f"The {score.gate} gate never fired, {aimed}."
    if caught.total and not caught.count:
        yield "No gate fired on any of the bad patches."
    if aims.min_catch is not None and caught.total and (caught.share or 0) < aims.min_catch:
        yield f"Caught {caught}, which is under --min-catch {aims.min_catch:g}."
    if aims.max_false_block is not None and (false.share or 0) > aims.max_false_block:
        yield f"False blocks {false}, which is over --max-false-block {aims.max_false_block:g}."


def measure_drift(last: Calibration, now: Calibration) -> Drift:
    before, after = dict(_list_tracked_rates(last)), dict(_list_tracked_rates(now))
    shifts = [
        Shift(
            what=what,
            was=old,
            now=new,
            worse=(new.count * old.total > old.count * new.total) != is_catch,
            beyond_noise=not old.overlaps(new),
        )
        for (what, is_catch), new in after.items()
        if (old := before.get((what, is_catch))) and old.total and new.total
        if old.share != new.share
    ]
    fired = {score.gate for score in last.gates if score.state == "fired"}
    silent = [score.gate for score in now.gates if score.gate in fired and score.state != "fired"]
    return Drift(since=last.calibration, created=last.created, shifts=shifts, fell_silent=silent)


def _list_tracked_rates(found: Calibration) -> Iterator[tuple[tuple[str, bool], Rate]]:
    """Yield each rate with its name, and whether a higher one is better."""
    yield ("caught", True), found.caught
    yield ("false blocks", False), found.false_blocks
    for score in found.gates:
        yield (f"{score.gate}, of those aimed at it", True), score.aimed
        yield (f"{score.gate}, false blocks", False), score.false_blocks
    for kind in found.kinds:
        if kind.label != "merged":
            yield (kind.kind, kind.label == "bad"), kind.blocked
