"""Decides which differences the patch's own tests declare.

A declaring test is one that the patch adds or edits, and that fails on the base and passes now. It
declares a difference if its own calls differ in the same way, along the same changed lines.

A patch could hide a second change beside the one that it tests. So hunks are taken back for as long
as the declaring tests still pass, and a difference that depends on such a hunk is not declared.
"""

import base64
import math
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from patchgate.containers.protocol.workspace import ResetTree
from patchgate.core.patch.tree import Changes
from patchgate.tasks.analysis.inputs.seeds import make_seed
from patchgate.tasks.analysis.inputs.source import write_for_guest
from patchgate.tasks.analysis.slice import list_changed_sources
from patchgate.tasks.analysis.testrun import run_tests
from patchgate.tasks.analysis.witness.tracepoints import TracePlan
from patchgate.tasks.gates.differential.comparing.comparison import are_alike
from patchgate.tasks.gates.differential.comparing.judge import Difference, DifferenceKind
from patchgate.tasks.gates.differential.intent.hunks import SourceHunk, find_hunks, undo_hunks
from patchgate.tasks.gates.differential.replaying.worker import Worker
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.searching.tally import Example

MAX_TEST_RUNS = 12
MAX_REPLAYED_CASES = 200
TEST_SECONDS = 300


class Intent:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._context = session.context
        self.tests = session.patch_tests.declaring

    def list_examples(self) -> list[Example]:
        """Return the blocking differences that the declaring tests' own calls show."""
        return [
            Example(difference, history=[], origin=f"seen in {tests[0]}")
            for difference, tests in self._differences
            if not difference.kind.note
        ]

    def find_declaring_tests(self, kind: DifferenceKind) -> list[str]:
        """Return the tests whose own calls differ in this way, along the same changed path."""
        # A test's own calls may leak a secret too, but no test asks for that.
        if not self.tests or kind.category == "secret":
            return []
        wanted = kind.branches - self._unneeded_branches
        if not kind.branches:
            return [test for test, kinds in self._kinds_by_test.items() if kind in kinds]
        if not wanted:
            return []
        paths_by_test = {
            test: [other.branches for other in kinds if _can_declare(other, kind)]
            for test, kinds in self._kinds_by_test.items()
        }
        on_the_same_path = [
            test
            for test, paths in paths_by_test.items()
            if any(path - self._unneeded_branches == wanted for path in paths)
        ]
        if on_the_same_path:
            return sorted(on_the_same_path)
        # Several tests may each take a part of the path, as long as together they take all of it.
        taken = {branch for paths in paths_by_test.values() for path in paths for branch in path}
        if not wanted <= taken:
            return []
        return sorted(
            test for test, paths in paths_by_test.items() if any(wanted & path for path in paths)
        )

    def find_tests_declaring_in_place(self, test: str, reached: Iterable[str]) -> list[str]:
        """With no calls to replay, it must be the same test, and need each hunk that it reaches."""
        if test not in self.tests:
            return []
        reaches_unneeded_hunk = any(
            hunk.path == symbol.path and symbol.line <= hunk.new.start + 1 <= symbol.end
            for symbol in filter(None, map(self._session.slice.candidate.find, reached))
            for hunk in self._unneeded_hunks
        )
        return [] if reaches_unneeded_hunk else [test]

    def find_undeclared_examples(self, examples: list[Example]) -> list[Example]:
        """Return those whose new outcome depends on a hunk that no declaring test needs."""
        if not self._unneeded_hunks:
            return []
        batches = [[write_for_guest(example.difference.calls_so_far)] for example in examples]
        self._reset_candidate(self._undo(self._unneeded_hunks))
        reduced = self._reduced_candidate.run(batches)
        self._reset_candidate({})
        whole = self._session.comparison.candidate.worker.run(batches)
        return [
            example
            for example, with_all, without in zip(examples, whole, reduced, strict=True)
            if not all(map(are_alike, with_all, without))
        ]

    @cached_property
    def _differences(self) -> list[tuple[Difference, list[str]]]:
        """Each of the declaring tests' calls that differs, with the tests that make it."""
        recorded = [
            case
            for case in self._session.patch_tests.cases
            if case.direct and set(case.tests).intersection(self.tests)
            if all(step.whole for step in case.steps)
        ][:MAX_REPLAYED_CASES]
        seeds = [make_seed(case, self._session.catalog) for case in recorded]
        seeds = [seed for seed in seeds if seed.case]
        cases = [seed.case for seed in seeds]
        differences = self._session.comparison.run_apart(cases) if cases else []
        return [
            (difference, sorted(set(seed.tests).intersection(self.tests)))
            for seed, difference in zip(seeds, differences, strict=True)
            if difference and difference.kind.note != "message"
        ]

    @cached_property
    def _kinds_by_test(self) -> dict[str, set[DifferenceKind]]:
        kinds = defaultdict(set)
        for difference, tests in self._differences:
            for test in tests:
                kinds[test].add(difference.kind._replace(note=""))
        return kinds

    @cached_property
    def _unneeded_hunks(self) -> list[SourceHunk]:
        """The hunks that can all be taken back with the declaring tests still passing."""
        context, sources = self._context, list_changed_sources(self._context)
        hunks = list(find_hunks(context.base.tree, context.candidate.tree, sources))
        if len(hunks) == len(sources) == 1:
            return []
        unneeded: list[SourceHunk] = []
        # Many hunks are tried in groups, which can only make more of them look needed.
        width = max(1, math.ceil(len(hunks) / MAX_TEST_RUNS))
        for start in reversed(range(0, len(hunks), width)):
            trying = [*unneeded, *hunks[start : start + width]]
            run = run_tests(
                context.candidate,
                context.settings,
                select=self.tests,
                overlay=self._undo(trying),
                timeout=TEST_SECONDS,
            )
            if all(run.outcomes.get(test) == "passed" for test in self.tests):
                unneeded = trying
        return unneeded

    @cached_property
    def _unneeded_branches(self) -> set[str]:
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

    def _reset_candidate(self, overlay: Changes) -> None:
        files = {
            path: base64.b64encode(file.data).decode() if file else None
            for path, file in overlay.items()
        }
        self._context.candidate.call(ResetTree(overlay=files))


def _can_declare(tested: DifferenceKind, kind: DifferenceKind) -> bool:
    """A caller may pass a changed result on as anything. The entry point itself may not."""
    differs_alike = (tested.category, tested.detail) == (kind.category, kind.detail)
    return tested.entry != kind.entry or differs_alike
