"""Compares the Python functions that a patch changes. `_compare_once` has the steps in order."""

from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import suppress

from patchgate.containers.protocol.replay import StopWorkers
from patchgate.core.models.evidence import NO_CODE_CHANGED, Evidence, Gap, skipped
from patchgate.core.project.file_types import is_other_code
from patchgate.core.time_limit import OutOfTime
from patchgate.tasks.analysis.patch_tests import list_new_failing_tests
from patchgate.tasks.analysis.replay.worker import WorkerLost
from patchgate.tasks.analysis.slice import (
    Impact,
    Slice,
    get_slice,
    list_changed_sources,
    list_other_changes,
)
from patchgate.tasks.analysis.witness.scripts import Confirmer
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.differential.commands import find_changes_reached_by_fixtures
from patchgate.tasks.gates.differential.findings.collector import FindingCollector
from patchgate.tasks.gates.differential.findings.error_parents import find_lost_parents
from patchgate.tasks.gates.differential.findings.growth import find_slowdowns
from patchgate.tasks.gates.differential.findings.importing import (
    ImportFails,
    find_broken_import,
    require_import,
)
from patchgate.tasks.gates.differential.findings.in_tests import TestFindings
from patchgate.tasks.gates.differential.findings.ledger import Ledger
from patchgate.tasks.gates.differential.findings.main_blocks import compare_main_blocks
from patchgate.tasks.gates.differential.findings.renamed import (
    join_comparisons,
    plan_second_comparison,
)
from patchgate.tasks.gates.differential.findings.stale_uses import find_stale_uses
from patchgate.tasks.gates.differential.findings.strength import Measured, measure_strength
from patchgate.tasks.gates.differential.findings.subclasses import find_broken_subclasses
from patchgate.tasks.gates.differential.findings.sufficiency import (
    cannot_run_here,
    could_not_run_before,
    find_gap,
    needs_evidence,
)
from patchgate.tasks.gates.differential.findings.summary import (
    Searched,
    describe_unused,
    write_evidence,
)
from patchgate.tasks.gates.differential.intent.declarations import Declaration, Intent
from patchgate.tasks.gates.differential.scripts.writer import WitnessText
from patchgate.tasks.gates.differential.searching.names import check_names
from patchgate.tasks.gates.differential.searching.private_code import PrivateDifferences
from patchgate.tasks.gates.differential.searching.search import StopReason
from patchgate.tasks.gates.differential.searching.session import Session

FOR_ELSEWHERE = "changed only for another platform or Python version"
NO_OLD_BEHAVIOUR = "has no old behaviour, since its module could not be imported on the base"
NOT_IMPORTED = "the candidate cannot be imported"


def compare_functions(context: GateContext) -> Evidence:
    patch_slice = get_slice(context)
    if not (patch_slice.impacts or _affects_importing(context, patch_slice)):
        if unseen := _list_unseen_code(context, patch_slice):
            remedy = "Set command.run, or name the functions that use it in differential.symbols."
            return Evidence(gaps=[Gap(cause=f"{unseen[0]}.", remedy=remedy)])
        return skipped(
            "only new code, with nothing to compare" if patch_slice.changes else NO_CODE_CHANGED
        )
    threads = ThreadPoolExecutor(2)
    try:
        evidence = _compare(context, patch_slice, threads)
    finally:
        threads.shutdown(wait=False, cancel_futures=True)
    with suppress(OutOfTime):
        for side in (context.base, context.candidate):
            side.call(StopWorkers())
    return evidence


def _compare(context: GateContext, patch_slice: Slice, threads: Executor) -> Evidence:
    try:
        searched = _compare_once(context, patch_slice, threads)
    except ImportFails as failure:
        return Evidence(summary=NOT_IMPORTED, findings=[failure.finding])
    except WorkerLost:
        # A worker also dies if the patch breaks an import. That is a finding, and not a gap.
        if not (finding := find_broken_import(patch_slice, Confirmer(context, threads))):
            raise
        return Evidence(summary=NOT_IMPORTED, findings=[finding])
    # The base's calls cannot find renamed code. Compare again with its old names given back.
    if renamed := plan_second_comparison(context, patch_slice, searched):
        try:
            second = _compare_once(context, renamed.slice, threads, renamed.aliases)
            searched = join_comparisons(searched, second, renamed)
        except OutOfTime as error:
            cause = f"Renamed code was not compared with its old self. {error.cause}"
            searched.gaps.append(Gap(cause=cause, remedy=error.remedy))
    return write_evidence(searched, context.settings.differential.unreached == "note")


def _list_unseen_code(context: GateContext, patch_slice: Slice) -> list[str]:
    if context.settings.command.run:
        return []
    followed = {impact.change.symbol.path for impact in patch_slice.impacts}
    paths = (path for path in list_other_changes(context) if path not in followed)
    return [f"{path} is code in another language" for path in paths if is_other_code(path)]


def _affects_importing(context: GateContext, patch_slice: Slice) -> bool:
    """Code outside functions can break a module as it is imported, or take a name from it."""
    edited = (
        change
        for change in patch_slice.changes
        if (change.symbol.kind != "function" or change.symbol.facts["runs"])
        and change.symbol.path in patch_slice.base.modules
    )
    deleted = (path for path in list_changed_sources(context) if path not in context.candidate.tree)
    return any(edited) or any(deleted)


def _compare_once(
    context: GateContext, patch_slice: Slice, threads: Executor, aliases: str = ""
) -> Searched:
    """Make one comparison. `aliases` is source that gives renamed code its old names back."""
    session = Session(context, patch_slice, threads, aliases)
    failing_tests = list_new_failing_tests(context, session.patch_tests)
    ledger = Ledger(patch_slice, failing_tests, session.surface.new_members.tests)
    intent, confirmer = Intent(session), Confirmer(context, threads)
    if not aliases:
        require_import(session, confirmer)
    replayed = FindingCollector(session, confirmer, intent, ledger)
    in_tests = TestFindings(session, threads, intent, ledger)
    private = PrivateDifferences(session)
    impacts = [impact for impact in patch_slice.impacts if not session.is_version_bump(impact)]

    def list_without_finding() -> list[Impact]:
        return [impact for impact in impacts if not ledger.by_impact[impact]]

    cut_short: dict[Impact, StopReason] = {}
    measured = Measured()
    try:
        # Gather examples of differences, from every source that can be replayed.
        cut_short = session.search()
        for example in intent.list_examples():
            session.tally.examples[example.difference.kind].append(example)
        private.try_through_callers()
        check_names(session)
        # Tests run in processes of their own, where renamed code has only its new name. So a
        # second comparison leaves out every step that runs them.
        if not aliases:
            in_tests.learn_what_is_declared()
        replayed.confirm_differences()

        unexplored = [] if aliases else list_without_finding()
        if not aliases:
            in_tests.report_what_is_declared()
            in_tests.compare_in_place(unexplored)
            # A difference that is already known may well be meant, and must not hide another.
            in_tests.search_by_varying(impacts)
            for impact in in_tests.list_cut_short():
                cut_short.setdefault(impact, StopReason.CALLS_TOO_SLOW)
        private.block_the_unsafe(ledger.unexplained.union(filter(ledger.by_impact.get, unexplored)))
        replayed.confirm_differences()

        unwitnessed = list_without_finding()
        for kind, impact, witness in find_slowdowns(session, unwitnessed, confirmer):
            ledger.add(kind, witness, Declaration([]), [impact.change.symbol.key])
        if not aliases:
            for kind, impact, witness in compare_main_blocks(session, unwitnessed, confirmer):
                if kind.note:
                    ledger.add_note(kind, WitnessText(witness.call, witness.was, witness.now))
                else:
                    ledger.add(kind, witness, Declaration([]), [impact.change.symbol.key])
            replayed.check_signatures()
            for find in (find_stale_uses, find_lost_parents, find_broken_subclasses):
                ledger.found |= {one.id: one for one in find(session, confirmer)}
        if not (aliases or ledger.unexplained):
            measured = measure_strength(session, list_without_finding(), in_tests)
    except OutOfTime as error:
        # What has been confirmed so far still blocks.
        ledger.gaps.append(
            Gap(cause=f"The comparison is unfinished. {error.cause}", remedy=error.remedy)
        )
    replayed.report_other_declared()
    replayed.add_notes()
    return _sum_up(session, ledger, replayed.write_more_scripts(), intent, cut_short, measured)


def _sum_up(
    session: Session,
    findings: Ledger,
    scripts: list[str],
    intent: Intent,
    cut_short: dict[Impact, StopReason],
    measured: Measured,
) -> Searched:
    context, patch_slice, tally = session.context, session.slice, session.tally
    gaps = {
        impact: gap
        for impact in patch_slice.impacts
        if not findings.by_impact[impact] and (gap := find_gap(impact, session))
    }
    has_time = bool(context.time_limit.seconds_left)
    elsewhere = [impact for impact in gaps if has_time and cannot_run_here(impact, context)]
    repaired = [impact for impact in gaps if could_not_run_before(impact, session)]
    gaps = {impact: gap for impact, gap in gaps.items() if impact not in (*elsewhere, *repaired)}
    blind = {one: gap for one, gap in measured.blind_spots.items() if not findings.by_impact[one]}
    gaps = blind | gaps
    by_fixtures = find_changes_reached_by_fixtures(context, list(gaps)) if gaps else []
    unused = [
        impact.change.symbol
        for impact in patch_slice.impacts
        if impact.change.old and not (needs_evidence(impact) or tally.reached[impact])
    ]
    return Searched(
        findings=list(findings.found.values()),
        scripts=scripts,
        gaps=findings.gaps,
        unjudged={
            impact.change.symbol: gap for impact, gap in gaps.items() if impact not in by_fixtures
        },
        vouched_for={impact.change.symbol for impact in (*tally.reached_publicly, *by_fixtures)},
        cut_short={impact.change.symbol: why for impact, why in cut_short.items()},
        calls=tally.calls,
        strength=measured.strength,
        reached={impact.change.symbol: tally.reached[impact] for impact in patch_slice.impacts},
        declaring_tests=intent.tests,
        not_judged=[
            *map(describe_unused, unused),
            *(f"{one.change.symbol.name} {FOR_ELSEWHERE}" for one in elsewhere),
            *(f"{one.change.symbol.name} {NO_OLD_BEHAVIOUR}" for one in repaired),
            *_list_unseen_code(context, patch_slice),
            *patch_slice.blind_spots(),
        ],
        rows=[
            {
                "symbol": impact.change.symbol.name,
                "path": impact.change.symbol.path,
                "line": impact.change.line,
                "change": impact.change.symbol.kind,
                "how": impact.change.how,
                "compared": tally.calls,
                "reached": tally.reached[impact],
                "differences": findings.by_impact[impact],
            }
            for impact in patch_slice.impacts
        ],
    )
