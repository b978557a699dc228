"""Compares what cannot be replayed, by running the base's tests on both sides."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from patchgate.core.models.evidence import Witness
from patchgate.tasks.analysis.inputs.recipes import Node, Step
from patchgate.tasks.analysis.inputs.recorded import observer_options, spread
from patchgate.tasks.analysis.slice import Focus
from patchgate.tasks.analysis.slice.project import Project
from patchgate.tasks.analysis.testrun import Observer, base_suite, run_tests
from patchgate.tasks.analysis.witness.frameworks import one_test_source
from patchgate.tasks.analysis.witness.values import Field, Mismatch, Noise, mismatches
from patchgate.tasks.context.gate_context import Side
from patchgate.tasks.gates.differential.channels import (
    WORDING,
    leak_mismatches,
    outcome_mismatches,
    warned_by_both,
)
from patchgate.tasks.gates.differential.in_place_script import observe_in_place, write_script
from patchgate.tasks.gates.differential.session import Session
from patchgate.tasks.gates.differential.witness import Confirmer

MAX_TESTS = 30
MAX_CONFIRMED = 8
MAX_CALLS_IN_FULL = 8
Call = dict[str, Any]
Calls = dict[str, list[Call]]


@dataclass(frozen=True)
class Pair:
    """One call on both sides. `field` is its first difference outside noise, or empty."""

    test: str
    was: Call
    now: Call
    field: Field
    is_hidden: bool
    is_amid_noise: bool
    digests_differ: bool
    """Long values differ in their digests, so the call has to be compared in full."""

    @property
    def reached(self) -> set[str]:
        return {*self.was["reached"], *self.now["reached"]}


class InPlace:
    def __init__(self, session: Session, foci: list[Focus]) -> None:
        self._session = session
        self._context = session.context
        self._foci = foci
        self._in_full: list[tuple[str, str, int]] = []
        self._tests = sorted({test for focus in foci for test in self._tests_for(focus)})

    def _tests_for(self, focus: Focus) -> list[str]:
        """Those that run the changed lines come first: most of a function's tests may not."""
        tests, path = self._session.unreplayed_tests(focus), focus.change.symbol.path
        if len(tests) <= MAX_TESTS:
            return tests
        suite = base_suite(self._context)
        spans = ((statement.line, statement.end) for statement in focus.change.removed)
        running = {test for span in spans for test in suite.tests_covering(path, *span)}
        near = spread([test for test in tests if test in running], MAX_TESTS)
        return near + spread([test for test in tests if test not in running], MAX_TESTS - len(near))

    def witnesses(self, confirmer: Confirmer) -> Iterator[tuple[Pair, Witness]]:
        """Also adds the calls that it compares to the tally."""
        if not self._tests:
            return
        context, whole = self._context, self._session.slice
        inputs = [self._tests, self._lines(whole.base), context.settings.suite.model_dump()]
        before = context.baseline.part(
            "in-place", inputs, lambda: self._run(context.base, whole.base)
        )
        after = self._run(context.candidate, whole.candidate)
        compared = self._compared(before, after, before)
        if abridged := _calls_to_compare_in_full(compared):
            self._in_full = abridged
            for side in (context.base, context.candidate):
                side.call("workspace.renew")
            before = self._run(context.base, whole.base)
            after = self._run(context.candidate, whole.candidate)
            compared = self._compared(before, after, before)
        if any(one.field for pairs in compared.values() for one in pairs):
            # The stored run may be days old. What moved since then is noise, not the patch.
            context.base.call("workspace.renew")
            compared = self._compared(before, after, self._run(context.base, whole.base))
        self._count([one for pairs in compared.values() for one in pairs])
        seen = [one for pairs in compared.values() for one in _differences(pairs)]
        by_function = {one.was["function"]: one for one in reversed(seen)}
        for one in list(by_function.values())[:MAX_CONFIRMED]:
            observation = observe_in_place(
                one.field, one.was, one.now, whole.base.packages, one.is_amid_noise
            )
            script = self._script(one, observation.code)
            if expected := confirmer.output_if_telling(script, more_seeds=2, guarded=False):
                yield (
                    one,
                    Witness(
                        call=f"{observation.label} in {one.test}",
                        was=observation.was,
                        now=observation.now,
                        script=script,
                        expected=expected,
                        origin="compared in place: run the script from the project's root",
                        in_project=True,
                    ),
                )

    def _run(self, side: Side, project: Project) -> Calls:
        base = self._context.base
        edited = [path for path in self._context.patch.changes if base.layout.is_test(path)]
        overlay = {path: base.tree.get(path) for path in edited}
        lines = self._lines(project)
        options = observer_options(side, project, lines=lines, in_full=self._in_full)
        observer = Observer("recording.in_place", options)
        run = run_tests(
            side, self._context.settings, select=self._tests, overlay=overlay, observer=observer
        )
        # Only the test's own process: the order in which its children report is not fixed.
        return max(run.observations, key=len, default={})

    def _lines(self, project: Project) -> dict[str, list[int]]:
        lines: dict[str, list[int]] = {}
        is_base = project is self._session.slice.base
        for change, readers in ((focus.change, focus.readers) for focus in self._foci):
            for statement in change.removed if is_base else change.added:
                lines.setdefault(change.symbol.key, []).extend(
                    range(statement.line, statement.end + 1)
                )
            for reader in filter(None, (project.find(reader.key) for reader in readers)):
                if change.symbol.kind != "function" or change.old is None:
                    lines.setdefault(reader.key, []).extend(range(reader.line, reader.end + 1))
        return lines

    def _paired(self, *runs: list[Call]) -> Iterator[tuple[Call, ...]]:
        """The public calls of one test, for as long as every run makes the same ones."""
        catalog = self._session.catalog
        public = [
            [
                call
                for call in run
                if not _member(call).startswith("_") or _member(call).endswith("__")
            ]
            for run in runs
        ]
        for calls in zip(*public, strict=False):
            if len(set(map(_member, calls))) > 1:
                return
            if catalog.is_public((Step("", "", Node("name", calls[0]["function"])),)):
                yield calls

    def _compared(self, before: Calls, after: Calls, again: Calls) -> dict[str, list[Pair]]:
        tolerance = self._context.settings.differential.float_tolerance

        def pairs(test: str) -> Iterator[Pair]:
            warned: set[str] = set()
            runs = (before[test], after.get(test, []), again.get(test, []))
            for was, now, other in self._paired(*runs):
                noise = [found.field for found in _call_mismatches(was, other, 0, warned)]
                masks = Noise(noise)
                found = list(_call_mismatches(was, now, tolerance, warned))
                abridged = [one for one in found if one.involves_digest and "in_full" not in was]
                telling = [one for one in found if not masks.hides(one.field)]
                field = next((one.field for one in telling if one not in abridged), ())
                is_unresolved = not field and bool(telling)
                is_hidden = ("value",) in noise or ("raises",) in noise or is_unresolved
                # A generator's items are seen as they come, but a returned iterator's are not.
                if was.get("yields") != now.get("yields") and field[:1] == ("value",):
                    field, is_hidden = (), True
                yield Pair(
                    test, was, now, field, is_hidden, bool(noise), bool(abridged) and not field
                )
                warned |= warned_by_both(was, now)

        return {test: list(pairs(test)) for test in before}

    def _count(self, pairs: list[Pair]) -> None:
        tally = self._session.tally
        tally.calls += sum(1 for one in pairs if one.reached and not one.is_hidden)
        for focus in self._foci:
            keys = {focus.change.symbol.key, *(reader.key for reader in focus.readers)}
            reaching = [one for one in pairs if keys & one.reached]
            if any(one.is_hidden for one in reaching):
                tally.noisy.add(focus)
            tally.differing_in.update((focus, one.test) for one in reaching if one.field)
            # A call that differs is either a finding or unexplained, and vouches for nothing.
            if agreeing := sum(not (one.field or one.is_hidden) for one in reaching):
                tally.reached[focus] += agreeing
                tally.reached_publicly.add(focus)

    def _script(self, one: Pair, code: str) -> str:
        symbol = self._session.slice.base.find(one.was["function"])
        place = (symbol.path, symbol.owner) if symbol else ("", "")
        run = one_test_source(self._context, one.test)
        return write_script(
            one.field[0], one.was, code, place, run, self._session.slice.base.packages
        )


def _differences(pairs: list[Pair]) -> Iterator[Pair]:
    """Those among one test's calls that the patch can have caused."""
    has_reached = has_differed = False
    for one in pairs:
        has_reached = has_reached or bool(one.reached)
        if not one.field:
            continue
        # Other arguments going in explain any result: an earlier call is the cause.
        if not has_reached or one.field[0] == "given":
            return
        # After the first, a call to unchanged code only repeats the news.
        if one.reached or not has_differed:
            yield one
        has_differed = True


def _member(call: Call) -> str:
    return call["function"].replace(":", ".").rpartition(".")[2]


def _calls_to_compare_in_full(compared: dict[str, list[Pair]]) -> list[tuple[str, str, int]]:
    abridged = [one for pairs in compared.values() for one in pairs if one.digests_differ]
    chosen = spread([one for one in abridged if one.reached] or abridged, MAX_CALLS_IN_FULL)
    return [(one.test, one.was["function"], one.was["entry"]) for one in chosen]


def _call_mismatches(
    was: Call, now: Call, tolerance: float, warned_earlier: set[str]
) -> Iterator[Mismatch]:
    for name, old in was["given"].items():
        found = mismatches(old, now["given"].get(name, old), tolerance, ("given", name))
        yield from (mismatch for mismatch in found if not mismatch.involves_digest)
    yield from leak_mismatches(was, now)
    if was.get("raises") != now.get("raises"):
        yield Mismatch(("raises",), None, None)
    else:
        found = outcome_mismatches(was, now, tolerance, warned_earlier)
        yield from (mismatch for mismatch in found if mismatch.field[0] not in WORDING)
