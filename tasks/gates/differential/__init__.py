"""The differential gate: old and new code get the same inputs, and must behave the same."""

from concurrent.futures import ThreadPoolExecutor

from ....core.decisions import Policy, lift
from ....core.evidence import Evidence, Finding, Gap, skipped
from ...slice import Slice, changed_sources, other_changes, slice_of
from ...slice.files import is_other_code
from ...trial import Trial
from .bench import Bench
from .findings import Findings
from .importing import broken_import
from .names import check_names
from .replay import WorkerLost
from .sufficiency import gap_for, needs_evidence
from .witness import Confirmer


def examine(trial: Trial) -> Evidence:
    by_hand = trial.settings.differential.symbols
    if not (changed_sources(trial) or other_changes(trial) or by_hand):
        return skipped("no code changed")
    whole = slice_of(trial)
    if not (whole.foci or _changes_importing(trial, whole)):
        if unseen := _unseen_code(trial, whole):
            remedy = "Name the Python functions that use it in differential.symbols."
            return Evidence(gaps=[Gap(cause=f"{unseen[0]}.", remedy=remedy)])
        return skipped(
            "only new code, with nothing to compare" if whole.changes else "no code changed"
        )
    threads = ThreadPoolExecutor(2)
    confirmer = Confirmer(trial, whole.base.packages, threads)
    try:
        bench = Bench(trial, whole, threads)
        evidence = _evidence(bench, Findings(bench, confirmer))
    except WorkerLost:
        if not (finding := broken_import(whole, confirmer)):
            raise
        evidence = Evidence(summary="the candidate cannot be imported", findings=[finding])
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    for side in (trial.base, trial.candidate):
        side.call("replay.session.stop_all")
    return evidence


def decide(evidence: Evidence, policy: Policy) -> Evidence:
    def decided(finding: Finding) -> Finding:
        if finding.blocking and (reason := policy.accepted(finding)):
            return lift(finding, f"accepted: {reason}")
        if finding.blocking and finding.intent == "declared" and policy.allow_declared:
            return lift(finding, f"declared by {', '.join(finding.declared_by[:3])}")
        return finding

    return evidence.model_copy(update={"findings": [*map(decided, evidence.findings)]})


def _unseen_code(trial: Trial, whole: Slice) -> list[str]:
    followed = {focus.change.symbol.path for focus in whole.foci}
    paths = (path for path in other_changes(trial) if path not in followed)
    return [f"{path} is code in another language" for path in paths if is_other_code(path)]


def _changes_importing(trial: Trial, whole: Slice) -> bool:
    """Code outside functions can break a module as it is imported, or take a name from it."""
    edited = (
        c
        for c in whole.changes
        if (c.symbol.kind != "function" or c.symbol.facts["runs"])
        and c.symbol.path in whole.base.modules
    )
    deleted = (path for path in changed_sources(trial) if path not in trial.candidate.tree)
    return any(edited) or any(deleted)


def _evidence(bench: Bench, findings: Findings) -> Evidence:
    whole, tally = bench.slice, bench.tally
    cut_short = bench.search()
    check_names(bench)
    findings.confirm_differences()
    findings.compare_in_place([focus for focus in whole.foci if not findings.by_focus[focus]])
    counted = f"{len(findings.found) or 'no'} behaviour change{'s' * (len(findings.found) > 1)}"
    findings.add_notes()
    gaps = [gap for f in whole.foci if not findings.by_focus[f] and (gap := gap_for(f, bench))]
    only_noted = bench.trial.settings.differential.unreached == "note"
    unused = [
        f.change for f in whole.foci if f.change.old and not (needs_evidence(f) or tally.reached[f])
    ]
    return Evidence(
        summary=f"{counted} in {tally.calls:,} compared calls",
        findings=list(findings.found.values()),
        gaps=[*findings.gaps, *([] if only_noted else gaps)],
        not_judged=[
            *(gap.cause for gap in gaps if only_noted),
            *(f"{c.symbol.path}: no function uses {c.symbol.name}" for c in unused),
            *(f"the search around {f.change.symbol.name} ran out of time" for f in cut_short),
            *_unseen_code(bench.trial, whole),
            *whole.blind_spots(),
        ],
        rows=[
            {
                "symbol": focus.change.symbol.name,
                "path": focus.change.symbol.path,
                "line": focus.change.line,
                "change": focus.change.symbol.kind,
                "how": focus.change.how,
                "compared": tally.calls,
                "reached": tally.reached[focus],
                "differences": findings.by_focus[focus],
            }
            for focus in whole.foci
        ],
    )
