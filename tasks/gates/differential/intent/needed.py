"""Finds the hunks that the declaring tests do not need, and the differences that come from them.

A patch could hide a second change beside the one that it tests. So hunks are taken back for as long
as the declaring tests still pass, and a difference that depends on such a hunk is not declared.
"""

import math
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from patchgate.containers.guest.testing.ids import files_of
from patchgate.core.models.evidence import Witness
from patchgate.core.patch.tree import Changes
from patchgate.tasks.analysis.doctest_edits import give_doctests
from patchgate.tasks.analysis.inputs.recorded import sample_evenly
from patchgate.tasks.analysis.inputs.source import write_for_guest
from patchgate.tasks.analysis.replay.results import CaseResult
from patchgate.tasks.analysis.replay.worker import Worker
from patchgate.tasks.analysis.slice import list_changed_sources
from patchgate.tasks.analysis.testrun import TestRun, get_base_suite, run_tests
from patchgate.tasks.analysis.witness.scripts import reset_tree, run_witness
from patchgate.tasks.analysis.witness.tracepoints import TracePlan
from patchgate.tasks.gates.differential.intent.dependence import have_a_part
from patchgate.tasks.gates.differential.intent.hunks import SourceHunk, find_hunks, undo_hunks
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.searching.tally import Example

MAX_TEST_RUNS = 12
MAX_OLD_TESTS = 60
MAX_EXAMPLES = 150
MAX_TEST_SECONDS = 300
SPARE_SECONDS = 10
SLOWER_WITHOUT_A_HUNK = 5
# Half of a rename, of a change to a signature or of a push and its pop fails with one of these.
BROKEN_BY_UNDOING = (
    *("NameError", "UnboundLocalError", "AttributeError", "TypeError", "ImportError"),
    "IndexError",
)


class UnneededHunks:
    def __init__(self, session: Session, tests: list[str]) -> None:
        self._session = session
        self._context = session.context
        self._tests = tests

    @property
    def were_tried_apart(self) -> bool:
        """If not, a hunk may look needed only because its neighbour is."""
        return len(self._hunks) <= MAX_TEST_RUNS

    def lie_in(self, symbols: Iterable[str]) -> bool:
        """Tell whether one of the hunks is in a symbol with one of these keys."""
        return any(
            hunk.path == symbol.path and symbol.line <= hunk.new.start + 1 <= symbol.end
            for symbol in filter(None, map(self._session.slice.candidate.find, symbols))
            for hunk in self._unneeded_hunks
        )

    def have_a_part_in(self, witness: Witness) -> bool:
        """Tell whether its script prints something else once the hunks are taken back."""
        candidate = self._context.candidate
        reset_tree(self._context.candidate, self._undo(self._unneeded_hunks))
        without = run_witness(candidate, witness)
        reset_tree(self._context.candidate, {})
        return without != run_witness(candidate, witness)

    def list_dependent(self, examples: list[Example]) -> list[Example]:
        """Return the examples whose new outcome depends on one of the hunks."""
        if not (examples and self._unneeded_hunks):
            return []
        examples = sample_evenly(examples, MAX_EXAMPLES)
        batches = [[write_for_guest(example.difference.calls_so_far)] for example in examples]
        reset_tree(self._context.candidate, self._undo(self._unneeded_hunks))
        reduced = self._reduced_candidate.run(batches)
        reset_tree(self._context.candidate, {})
        whole = self._session.comparison.candidate.worker.run(batches)
        base = self._session.comparison.base.worker.run(batches)
        return [
            example
            for example, was, with_all, without in zip(examples, base, whole, reduced, strict=True)
            if any(map(have_a_part, was, with_all, without))
            if not any(_is_broken(result, example) for result in without)
            if not any(_is_taken_anyway(result, example) for result in without)
            if self._is_more_than_noise(example, was[0], with_all[0], without[0])
        ]

    def _is_more_than_noise(
        self, example: Example, base: CaseResult, whole: CaseResult, without: CaseResult
    ) -> bool:
        noise = self._session.comparison.find_noise_apart(example.difference.calls_so_far, base)
        return noise.covers_everything or have_a_part(base, whole, without, noise)

    @cached_property
    def _hunks(self) -> list[SourceHunk]:
        context = self._context
        sources = list_changed_sources(context)
        return list(find_hunks(context.base.tree, context.candidate.tree, sources))

    @cached_property
    def _unneeded_hunks(self) -> list[SourceHunk]:
        """The hunks that can all be taken back with the tests still passing."""
        context, hunks = self._context, self._hunks
        if len(hunks) == len(list_changed_sources(context)) == 1:
            return []
        unneeded: list[SourceHunk] = []
        # Many hunks are tried in groups, which can only make more of them look needed.
        width = max(1, math.ceil(len(hunks) / MAX_TEST_RUNS))
        for start in reversed(range(0, len(hunks), width)):
            trying = [*unneeded, *hunks[start : start + width]]
            run = self._run_tests(self._undo(trying))
            if any(run.outcomes.get(test) != "passed" for test in self._tests):
                continue
            failing = {test for test in self._old_tests if run.outcomes.get(test) == "failed"}
            if not failing or failing <= self._failing_anyway:
                unneeded = trying
        return unneeded

    def _run_tests(self, overlay: Changes) -> TestRun:
        """A test may hang without a hunk, so it gets only a few times its usual time."""
        context, tests = self._context, [*self._tests, *self._old_tests]
        base = get_base_suite(context)
        slow = sum(base.slow_tests.get(test, 0) for test in self._old_tests)
        usual = self._session.patch_tests.now.seconds + slow
        seconds = min(MAX_TEST_SECONDS, SPARE_SECONDS + SLOWER_WITHOUT_A_HUNK * usual)
        overlay = self._keep_doctests(overlay)
        return run_tests(
            context.candidate, context.settings, select=tests, overlay=overlay, timeout=seconds
        )

    def _keep_doctests(self, overlay: Changes) -> Changes:
        """A declaring example is a hunk of its source file too, but must not be taken back."""
        context, with_tests = self._context, files_of(self._tests)
        return dict(overlay) | {
            path: kept
            for path, file in overlay.items()
            if file and path in with_tests
            if (kept := give_doctests(context, path, context.candidate.tree[path], file))
        }

    @cached_property
    def _failing_anyway(self) -> set[str]:
        """An old test that depends on another, or that the patch breaks, needs no hunk."""
        return set(self._run_tests({}).tests_that(("failed",)))

    @cached_property
    def _old_tests(self) -> list[str]:
        """Some unedited tests of the changed code. A hunk may be there to keep those passing."""
        edited = (change.old for change in self._session.slice.changes)
        functions = (symbol for symbol in edited if symbol and symbol.kind == "function")
        return sample_evenly(self._session.list_unedited_tests(functions), MAX_OLD_TESTS)

    @cached_property
    def branches(self) -> set[str]:
        """The labels of the statements and branches in those hunks, on both sides."""
        comparison, patch_slice = self._session.comparison, self._session.slice
        labels = set()
        for side, project in (
            (comparison.base, patch_slice.base),
            (comparison.candidate, patch_slice.candidate),
        ):
            for point in side.paths.tracepoints:
                symbol = project.find(point.symbol)
                hunks = [h for h in self._unneeded_hunks if symbol and h.path == symbol.path]
                spans = [hunk.old if project is patch_slice.base else hunk.new for hunk in hunks]
                if any(point.line - 1 in span for span in spans):
                    labels.add(side.paths.label(point))
        return labels

    @cached_property
    def _reduced_candidate(self) -> Worker:
        """A worker without the unneeded hunks. First use it while the tree lacks them too."""
        plan = self._session.plan(self._session.slice.candidate)
        untraced = replace(plan, traced=TracePlan({}))
        return Worker(self._context.candidate, "reduced candidate", untraced)

    def _undo(self, hunks: list[SourceHunk]) -> Changes:
        return undo_hunks(hunks, self._context.base.tree, self._context.candidate.tree)


def _is_broken(result: CaseResult, example: Example) -> bool:
    """Tell whether undoing the hunks has left code that works on neither side."""
    on_a_side = {
        step.raises
        for side in (example.difference.was, example.difference.now)
        for step in side.steps
    }
    # The sides agree on the calls before the one that differs, so a hunk only keeps those working.
    earlier = {step.raises for step in result.steps[: example.difference.place.step]}
    broken = {step.raises for step in result.steps if step.raises in BROKEN_BY_UNDOING}
    return bool((earlier | broken) - on_a_side - {None})


def _is_taken_anyway(result: CaseResult, example: Example) -> bool:
    """Tell whether the base refused the call, and the tested hunks alone make it work.

    The other hunks then shape only new behaviour, and take nothing from an old caller.
    """
    difference = example.difference
    ran_all = len(result.steps) > difference.place.step and not result.abnormal_end
    is_taken = ran_all and not result.step(difference.place.step).raises
    return is_taken and bool(difference.old.raises) and not difference.new.raises
