"""Compares the Python functions in the slice."""

from concurrent.futures import ThreadPoolExecutor

from ....core.evidence import NO_CODE_CHANGED, Evidence, Gap, skipped
from ...slice import Slice, changed_sources, other_changes, slice_of
from ...slice.files import is_other_code
from ...trial import Trial
from .bench import Bench
from .commands import reached_by_fixtures
from .findings import Findings
from .importing import broken_import
from .names import check_names
from .replay import WorkerLost
from .sufficiency import gap_for, needs_evidence
from .witness import Confirmer


def compare_functions(trial: Trial) -> Evidence:
    whole = slice_of(trial)
    if not (whole.foci or _changes_importing(trial, whole)):
        if unseen := _unseen_code(trial, whole):
            remedy = "Set command.run, or name the functions that use it in differential.symbols."
            return Evidence(gaps=[Gap(cause=f"{unseen[0]}.", remedy=remedy)])
        return skipped(
            "only new code, with nothing to compare" if whole.changes else NO_CODE_CHANGED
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


def _unseen_code(trial: Trial, whole: Slice) -> list[str]:
    if trial.settings.command.run:
        return []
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
    short = {f: gap for f in whole.foci if not findings.by_focus[f] and (gap := gap_for(f, bench))}
    vouched_for = reached_by_fixtures(bench.trial, list(short)) if short else []
    gaps = [gap for focus, gap in short.items() if focus not in vouched_for]
    only_noted = bench.trial.settings.differential.unreached == "note"
    unused = [
        f.change for f in whole.foci if f.change.old and not (needs_evidence(f) or tally.reached[f])
    ]
    return Evidence(
        summary=f"{counted} in {tally.calls:,} compared calls",
        findings=list(findings.found.values()),
        scripts=findings.more_scripts(),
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
