"""Tells a difference that the patch's own tests declare from one that nothing explains."""

import base64
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import cached_property

from patchgate.core.patch.tree import Changes
from patchgate.tasks.analysis.inputs.recorded import observer_options, seed_from
from patchgate.tasks.analysis.inputs.recorded_calls import RecordedCase, parse_case
from patchgate.tasks.analysis.inputs.source import for_guest
from patchgate.tasks.analysis.slice import changed_sources
from patchgate.tasks.analysis.testrun import Observer, run_tests
from patchgate.tasks.analysis.witness.tracepoints import TracePlan
from patchgate.tasks.gates.assertions import touched_tests
from patchgate.tasks.gates.differential.comparing.comparison import are_alike
from patchgate.tasks.gates.differential.comparing.judge import Difference, DifferenceKind
from patchgate.tasks.gates.differential.intent.hunks import Hunk, hunks_between, undone
from patchgate.tasks.gates.differential.replaying.worker import Worker
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.searching.tally import Example

MAX_HUNKS = 12
TEST_SECONDS = 300


class Intent:
    """A declaring test is added or edited by the patch, fails on the base and passes now."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._context = context = session.context
        self.tests, self._recorded = context.once("declaring-tests", self._run_touched_tests)

    def list_examples(self) -> list[Example]:
        """The blocking differences that the declaring tests' own calls show."""
        return [
            Example(difference, [], f"seen in {tests[0]}")
            for difference, tests in self._differences
            if not difference.kind.note
        ]

    def declared_by(self, kind: DifferenceKind) -> list[str]:
        """The tests whose own calls differ in this way, along the same changed path."""
        # A test's own calls may leak a secret too, but no test asks for that.
        if not self.tests or kind.category == "secret":
            return []
        wanted = self._in_needed_hunks(kind.branches)
        # A caller may pass a changed result on as anything; the entry point itself may not.
        alike = {
            test: [
                k.branches
                for k in kinds
                if k.entry != kind.entry or (k.category, k.detail) == (kind.category, kind.detail)
            ]
            for test, kinds in self._pinned.items()
        }
        if not wanted:
            return [t for t, kinds in self._pinned.items() if kind in kinds and not kind.branches]
        exact = [t for t, paths in alike.items() if wanted in map(self._in_needed_hunks, paths)]
        covered = frozenset().union(*(path for paths in alike.values() for path in paths))
        partly = [t for t, paths in alike.items() if any(wanted & path for path in paths)]
        return sorted(exact or (partly if wanted <= covered else []))

    def declared_in_place(self, test: str, reached: Iterable[str]) -> list[str]:
        """With no calls to replay, it must be the same test, and need each hunk it reaches."""
        symbols = filter(None, map(self._session.slice.candidate.find, reached))
        if test not in self.tests or any(
            hunk.path == symbol.path and symbol.line <= hunk.new.start + 1 <= symbol.end
            for symbol in symbols
            for hunk in self._unneeded
        ):
            return []
        return [test]

    def stray(self, examples: list[Example]) -> list[Example]:
        """Those whose new outcome depends on a hunk that no declaring test needs."""
        if not self._unneeded:
            return []
        differences = (example.difference for example in examples)
        batches = [[for_guest(found.calls_so_far)] for found in differences]
        self._reset(undone(self._unneeded, self._context.base.tree, self._context.candidate.tree))
        reduced = self._reduced.run(batches)
        self._reset({})
        whole = self._session.comparison.candidate.worker.run(batches)
        return [
            example
            for example, with_all, without in zip(examples, whole, reduced, strict=True)
            if not all(map(are_alike, with_all, without))
        ]

    def _run_touched_tests(self) -> tuple[list[str], list[RecordedCase]]:
        """Return the declaring tests, and the calls that the added and edited tests make."""
        context, whole = self._context, self._session.slice
        edits_tests = any(map(context.candidate.layout.is_test, context.patch.changes))
        touched = touched_tests(context) if edits_tests else []
        if not touched:
            return [], []
        changed = [c.new.key for c in whole.changes if c.new and c.new.kind == "function"]
        targets = sorted({*changed, *(f.key for focus in whole.foci for f in focus.functions)})
        observer = Observer(
            "recording.recorder",
            observer_options(context.candidate, whole.candidate, targets=targets),
        )
        now = run_tests(
            context.candidate,
            context.settings,
            select=touched,
            observer=observer,
            timeout=TEST_SECONDS,
        )
        tests = {
            p: file
            for p, file in context.patch.changes.items()
            if context.candidate.layout.is_test(p)
        }
        was = run_tests(
            context.base, context.settings, select=touched, overlay=tests, timeout=TEST_SECONDS
        )
        recorded = [parse_case(case) for seen in now.observations for case in seen["cases"]]
        passing = (test for test, outcome in now.outcomes.items() if outcome == "passed")
        declaring = (t for t in passing if was.outcomes.get(t, "error") in ("failed", "error"))
        return sorted(declaring), recorded

    @cached_property
    def _differences(self) -> list[tuple[Difference, list[str]]]:
        """Each of the declaring tests' calls that differs, with the tests that make it."""
        recorded = [c for c in self._recorded if c.direct and set(c.tests).intersection(self.tests)]
        recorded = [case for case in recorded if all(step.whole for step in case.steps)][:200]
        cases = [seed_from(case, self._session.catalog).case for case in recorded]
        differences = self._session.comparison.run_apart(cases) if cases else []
        return [
            (difference, sorted(set(case.tests).intersection(self.tests)))
            for case, difference in zip(recorded, differences, strict=True)
            if difference and difference.kind.note != "message"
        ]

    @cached_property
    def _pinned(self) -> dict[str, set[DifferenceKind]]:
        pinned = defaultdict(set)
        for difference, tests in self._differences:
            for test in tests:
                pinned[test].add(difference.kind._replace(note=""))
        return pinned

    @cached_property
    def _unneeded(self) -> list[Hunk]:
        """Hunks that can all be taken back with the declaring tests still passing."""
        context = self._context
        hunks = list(
            hunks_between(context.base.tree, context.candidate.tree, changed_sources(context))
        )
        if len(hunks) == len(changed_sources(context)) == 1:
            return []
        unneeded: list[Hunk] = []
        # Many hunks are tried in groups, which can only make more of them look needed.
        width = -(-len(hunks) // MAX_HUNKS) or 1
        for start in reversed(range(0, len(hunks), width)):
            trying = [*unneeded, *hunks[start : start + width]]
            overlay = undone(trying, context.base.tree, context.candidate.tree)
            run = run_tests(
                context.candidate,
                context.settings,
                select=self.tests,
                overlay=overlay,
                timeout=TEST_SECONDS,
            )
            if all(run.outcomes.get(test) == "passed" for test in self.tests):
                unneeded = trying
        return unneeded

    def _in_needed_hunks(self, branches: frozenset[str]) -> frozenset[str]:
        return branches - self._unneeded_branches

    @cached_property
    def _unneeded_branches(self) -> set[str]:
        comparison, whole = self._session.comparison, self._session.slice
        found = set()
        for paths, project in (
            (comparison.base.paths, whole.base),
            (comparison.candidate.paths, whole.candidate),
        ):
            for probe in paths.tracepoints:
                symbol = project.find(probe.symbol)
                hunks = [hunk for hunk in self._unneeded if symbol and hunk.path == symbol.path]
                spans = [hunk.old if project is whole.base else hunk.new for hunk in hunks]
                if any(probe.line - 1 in span for span in spans):
                    found.add(paths.label(probe))
        return found

    @cached_property
    def _reduced(self) -> Worker:
        plan = self._session.plan(self._session.slice.candidate)
        return Worker(
            self._context.candidate, "reduced candidate", replace(plan, traced=TracePlan({}))
        )

    def _reset(self, overlay: Changes) -> None:
        files = {
            path: file and base64.b64encode(file.data).decode() for path, file in overlay.items()
        }
        self._context.candidate.call("workspace.fresh", overlay=files)
