"""Decides which differences the patch's own tests declare.

A declaring test is one that the patch adds or edits, and that fails on the base and passes now. It
declares a difference if its own calls differ in the same way, along the same changed lines.
`needed.py` has the second signal: whether the tests need the hunk that causes the difference.
`new_inputs.py` has a third: whether it takes an input that those tests introduce.
"""

from collections import defaultdict
from dataclasses import replace
from functools import cached_property
from typing import NamedTuple

from patchgate.core.models.evidence import Witness
from patchgate.tasks.analysis.inputs.recipes import Case, is_complete
from patchgate.tasks.analysis.inputs.recorded import sample_evenly
from patchgate.tasks.analysis.inputs.seeds import make_seed
from patchgate.tasks.gates.differential.comparing.demotion import BUG_ERRORS
from patchgate.tasks.gates.differential.comparing.judge import Difference, DifferenceKind
from patchgate.tasks.gates.differential.comparing.new_members import NEW_MEMBER
from patchgate.tasks.gates.differential.comparing.turns import ACCEPTS, CRASHES, REFUSES
from patchgate.tasks.gates.differential.intent.branches import accounts_for
from patchgate.tasks.gates.differential.intent.constants import (
    builds_only_constants,
    find_readers_of_each_constant,
    follows_from_settings,
    get_constants_read,
    is_needed_constant,
)
from patchgate.tasks.gates.differential.intent.needed import UnneededHunks
from patchgate.tasks.gates.differential.intent.new_inputs import NewInputs
from patchgate.tasks.gates.differential.replaying.paths import select_new_lines, symbols_on
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.searching.tally import Example

MAX_REPLAYED_CASES = 200
MAX_DIFFERENCES_PER_CASE = 4
ANSWERS = ("result", "exception", "state", "response", "exit-status", "database")
"""One change to what a call answers shows in any of these. Other effects need their own test."""
UNSEEN = "unseen"
"""The category for a declaring test in which no difference was seen, as when it asks a mock."""

OTHER_LINES = "it runs changed lines in which the patch's tests show no change"
NOT_NEEDED = "it depends on an edit that none of the patch's tests needs"
OTHER_WAYS = {
    REFUSES: "it is now refused, and the patch's tests show no such input being refused",
    ACCEPTS: "it used to be refused, and the patch's tests show no such input being accepted",
    "": "the patch's tests show another kind of change on these lines",
}
NEW_CRASH = "none of the patch's tests expects this error"


class Declaration(NamedTuple):
    """What the patch's tests say of one kind of difference."""

    tests: list[str]
    """Those that declare it."""
    unlike: str | None = None
    """If none does though the patch declares something, a clause on what sets this apart."""


class Intent:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.tests = session.patch_tests.declaring
        self.unneeded = UnneededHunks(session, self.tests)

    def list_examples(self) -> list[Example]:
        """Return the differences that the declaring tests' own calls show, but for mere notes."""
        return [
            Example(difference, history=[], origin=f"seen in {tests[0]}")
            for difference, tests in self._differences
            if difference.kind.note in ("", NEW_MEMBER)
        ]

    def list_tests_not_replayed(self) -> list[str]:
        """Return the declaring tests of old code in which replay shows no public difference."""
        shown = {
            test
            for difference, tests in self._differences
            if difference.kind.note in ("", "message", "version", NEW_MEMBER)
            for test in tests
        }
        is_new = self._session.patch_tests.needs_new_code
        return [test for test in self.tests if test not in shown and not is_new(test)]

    def list_tests_to_vary(self) -> list[str]:
        """Leave out a test whose error on the base is replayed, since the search starts from it."""
        crashing = {t for one, tests in self._differences if one.old.raises for t in tests}
        return [test for test in self.list_tests_not_replayed() if test not in crashing]

    def add_tested_kind(self, test: str, kind: DifferenceKind) -> None:
        """Add a difference that a declaring test showed when it was run in place."""
        self._kinds_by_test[test].add(kind)

    def lifts_a_failure(self, test: str) -> bool:
        """Tell whether the test shows that a call or a command which failed now works."""
        return any(kind.turn == ACCEPTS for kind in self._kinds_by_test.get(test, ()))

    def look_up(self, kind: DifferenceKind) -> Declaration:
        """Find the tests whose own calls differ in this way, along the same changed path."""
        at_import = (
            [builds_only_constants]
            if kind.branches
            else [is_needed_constant, follows_from_settings]
        )
        if self.tests and any(rule(kind, self._session, self.unneeded) for rule in at_import):
            return Declaration(self.tests)
        if not self._kinds_by_test or kind.is_never_meant:
            return Declaration([])
        if not kind.branches:
            return Declaration(
                [test for test, kinds in self._kinds_by_test.items() if kind in kinds]
            )
        if self._goes_both_ways(kind):
            return self.look_up(kind._replace(category="result", detail="", turn=""))
        wanted = self._select_telling(kind.branches) - self.unneeded.branches
        if not wanted:
            return Declaration([], NOT_NEEDED)
        if relying := self._find_tests_that_rely_on(kind, wanted):
            return Declaration(relying)
        if sharing := self._find_tests_of_other_readers(kind, wanted):
            return Declaration(sharing)
        near = [
            (test, tested)
            for test, kinds in self._kinds_by_test.items()
            for tested in kinds
            if tested.branches & wanted
        ]
        if lifting := sorted({test for test, tested in near if _lifts_the_error_of(tested, kind)}):
            return Declaration(lifting)
        # A test of the entry point itself says more than one of some other caller.
        near_entry = [pair for pair in near if pair[1].entry == kind.entry] or near
        near_entry += [pair for pair in near if _turns_alike(pair[1], kind)]
        if near and not any(_can_declare(tested, kind) for _, tested in near_entry):
            return Declaration([], OTHER_WAYS.get(kind.turn, NEW_CRASH))
        alike = [(test, tested) for test, tested in near if _can_declare(tested, kind)]
        same = {
            test
            for test, tested in alike
            if self._select_telling(tested.branches) - self.unneeded.branches == wanted
        }
        # Several tests may each take a part of the path, as long as together they take all of it.
        taken = {branch for _, tested in alike for branch in tested.branches}
        is_covered = wanted <= taken or self._reads_only_tested_constants(wanted, taken)
        is_covered = is_covered or self._only_adds_new_code(kind, wanted, alike)
        if is_covered or self._is_accounted_for(kind, [tested for _, tested in alike]):
            return Declaration(sorted(same or {test for test, _ in alike}))
        return Declaration([], OTHER_LINES)

    def look_up_in_place(
        self, test: str, kind: DifferenceKind, reached: set[str], witness: Witness
    ) -> Declaration:
        """A call compared in place has no path, so the functions that it reached stand for one."""
        if not self.tests or kind.is_never_meant:
            return Declaration([])
        if self.unneeded.lie_in(reached) and self.unneeded.have_a_part_in(witness):
            return Declaration([], NOT_NEEDED)
        if test in self.tests:
            return Declaration([test])
        return Declaration(
            [
                declaring
                for declaring, kinds in self._kinds_by_test.items()
                if any(
                    reached <= symbols_on(one.branches) and _can_declare(one, kind) for one in kinds
                )
            ]
        )

    def _select_telling(self, branches: frozenset[str]) -> frozenset[str]:
        """A new special method marks all of its class, but its own lines tell where it ran."""
        sides = self._session.comparison.base, self._session.comparison.candidate
        return branches.difference(*(s.paths.uses_of_special_methods for s in sides)) or branches

    def _find_tests_that_rely_on(self, kind: DifferenceKind, wanted: frozenset[str]) -> list[str]:
        """A declaring test may lead the project to look up a new row of a table, in unedited code.

        Edited code might take any input now, and such a test does not ask for that.
        """
        is_lifted = kind.turn == ACCEPTS and kind.category == "exception"
        if not (is_lifted and wanted <= get_constants_read(self._session).keys()):
            return []
        cases = (repr(one.difference.case) for one in self._session.tally.examples.get(kind, ()))
        return sorted({test for case in cases for test in self._tests_by_case.get(case, ())})

    @cached_property
    def _tests_by_case(self) -> dict[str, set[str]]:
        """The calls that worked inside the declaring tests, though those did not make them."""
        return {
            repr(make_seed(case, self._session.catalog).case): tests
            for case in self._session.patch_cases
            if not (case.direct or any(step.raised for step in case.steps))
            if (tests := set(case.tests).intersection(self.tests))
        }

    def _find_tests_of_other_readers(
        self, kind: DifferenceKind, wanted: frozenset[str]
    ) -> list[str]:
        """A fix to a shared pattern or limit is the same fix in the other code that reads it."""
        readers = find_readers_of_each_constant(wanted, self._session)
        return sorted(
            {
                test
                for test, kinds in self._kinds_by_test.items()
                for tested in kinds
                if readers and all(tested.branches & some for some in readers)
                if not tested.branches & wanted and _can_declare(tested, kind)
            }
        )

    def _reads_only_tested_constants(self, wanted: frozenset[str], taken: set[str]) -> bool:
        """A call may read a tested constant where the tests do, and in other places too."""
        readers = find_readers_of_each_constant(wanted, self._session)
        return bool(readers) and all(taken & some for some in readers)

    def _only_adds_new_code(
        self, kind: DifferenceKind, wanted: frozenset[str], alike: list[tuple[str, DifferenceKind]]
    ) -> bool:
        """Tell whether the base refused it as it did a tested call, and new functions now answer.

        Their branches have no old behaviour, so diff-coverage and mutation judge them.
        """
        paths = [one.branches for _, one in alike if _lifts_the_same_error(one, kind)]
        changes = self._session.slice.changes
        added = {change.symbol.key for change in changes if change.how == "added"}
        in_old_code = frozenset(one for one in wanted if not symbols_on(frozenset([one])) & added)
        taken = set[str]().union(*paths)
        untested = in_old_code - taken
        return bool(paths) and (not untested or self._reads_only_tested_constants(untested, taken))

    def _goes_both_ways(self, kind: DifferenceKind) -> bool:
        """Tell whether one path now refuses some inputs and takes others, with the same error.

        If the tests show a new value on that path, an old check further on judges that value.
        If they only show an input being taken, the inputs that are now refused are a regression.
        """
        reverse = _reverse(kind)
        return bool(reverse and self._session.tally.examples.get(reverse)) and any(
            not tested.turn and tested.category != UNSEEN and tested.branches & kind.branches
            for kinds in self._kinds_by_test.values()
            for tested in kinds
        )

    def _is_accounted_for(self, kind: DifferenceKind, alike: list[DifferenceKind]) -> bool:
        tally = self._session.tally
        paths = (tested.branches for kinds in self._kinds_by_test.values() for tested in kinds)
        known = tally.ordinary_branches.union(*paths)
        return any(accounts_for(tested, kind, tally, known) for tested in alike)

    @cached_property
    def new_inputs(self) -> NewInputs:
        return NewInputs(self._session, self._differences)

    @cached_property
    def _differences(self) -> list[tuple[Difference, list[str]]]:
        """Each of the declaring tests' calls that differs, with the tests that make it."""
        recorded = [
            case
            for case in self._session.patch_cases
            if case.direct and set(case.tests).intersection(self.tests)
            if all(step.whole for step in case.steps)
        ]
        chosen = sample_evenly(recorded, MAX_REPLAYED_CASES)
        seeds = [seed for case in chosen if (seed := make_seed(case, self._session.catalog)).case]
        seeds = [seed for seed in seeds if repr(seed.case) not in self._session.comparison.endless]
        found = []
        for _ in range(MAX_DIFFERENCES_PER_CASE):
            cases = [seed.case for seed in seeds]
            differences = self._session.comparison.run_apart(cases) if cases else []
            differing = [(d.pack(), seed) for d, seed in zip(differences, seeds, strict=True) if d]
            found += [(d, sorted(set(seed.tests) & set(self.tests))) for d, seed in differing]
            # A comparison ends at its first difference, and the test's later calls declare too.
            seeds = [replace(seed, case=rest) for d, seed in differing if (rest := _skip_past(d))]
        return found

    @cached_property
    def _kinds_by_test(self) -> dict[str, set[DifferenceKind]]:
        kinds = defaultdict(set)
        for difference, tests in self._differences:
            for test in tests if difference.kind.note not in ("message", "version") else ():
                kinds[test].add(kind := difference.kind._replace(note=""))
                answer = self._session.comparison.judge.find_answer_behind(difference)
                if answer and not answer.kind.note:
                    kinds[test].add(answer.kind)
                old_error = difference.old.once_drained.raises
                if old_error and self._lacks_the_file_of(test, kind):
                    kinds[test].add(kind._replace(detail=f"{old_error} None", turn=ACCEPTS))
        return kinds

    def _lacks_the_file_of(self, test: str, kind: DifferenceKind) -> bool:
        """Tell whether a call that worked in the test fails in replay, for want of its file."""
        return kind.new_error == "FileNotFoundError" and not any(
            step.raised
            for case in self._session.patch_cases
            if test in case.tests
            for step in case.steps
        )


def _skip_past(difference: Difference) -> Case:
    """Return the case without the call that differs, if later calls follow that can do without."""
    case, at = difference.case, difference.place.step
    rest = case[:at] + case[at + 1 :]
    return rest if at < len(case) - 1 and is_complete(rest) else ()


def _reverse(kind: DifferenceKind) -> DifferenceKind | None:
    """Return the kind in which the same error comes where it went, or goes where it came."""
    other_turn = {ACCEPTS: REFUSES, REFUSES: ACCEPTS}.get(kind.turn)
    if not other_turn or kind.category != "exception":
        return None
    return kind._replace(turn=other_turn, detail=" ".join(reversed(kind.detail.split())))


def _lifts_the_error_of(tested: DifferenceKind, kind: DifferenceKind) -> bool:
    """Tell whether the input failed with the error that the tests do away with, and still fails.

    Code that starts to take a new form of input gets further with a wrong one too. A test of a
    caller may have seen the base's crash as another error, such as a command's exit.
    """
    old_error = kind.detail.partition(" ")[0]
    is_a_caller = tested.entry != kind.entry and kind.entry in symbols_on(tested.branches)
    is_mended = old_error in BUG_ERRORS and select_new_lines(kind.branches) <= tested.branches
    is_seen_by_a_caller = is_a_caller and is_mended
    is_same_error = tested.detail == f"{old_error} None" or is_seen_by_a_caller
    return bool(kind.new_error) and tested.turn == ACCEPTS and is_same_error


def _lifts_the_same_error(tested: DifferenceKind, kind: DifferenceKind) -> bool:
    return kind.turn == ACCEPTS and kind.category == "exception" and tested.detail == kind.detail


def _turns_alike(tested: DifferenceKind, kind: DifferenceKind) -> bool:
    """Tell whether both take an input that was refused alike, or both raise the same new error."""
    is_telling = kind.turn == ACCEPTS or (kind.category == "exception" and bool(kind.turn))
    return is_telling and (tested.turn, tested.detail) == (kind.turn, kind.detail)


def _can_declare(tested: DifferenceKind, kind: DifferenceKind) -> bool:
    """A caller may pass a change on as anything but a crash, or as the reverse of that change."""
    if kind.turn.startswith(CRASHES):
        # A function with new parameters refuses its old call before any of its lines runs.
        is_of_the_form = tested.new_error == "TypeError" and not select_new_lines(tested.branches)
        return tested.turn == kind.turn and not (is_of_the_form and tested.entry != kind.entry)
    if kind.category == "hang":
        return tested.category == "hang"
    if tested.category == UNSEEN:
        # Had the test asked for a call that worked to raise an error, that would have been seen.
        return not (kind.turn == REFUSES and kind.new_error)
    if tested.entry != kind.entry:
        reverse = _reverse(tested)
        return not reverse or (reverse.turn, reverse.detail) != (kind.turn, kind.detail)
    if kind.turn:
        return tested.turn == kind.turn
    is_same_effect = (tested.category, tested.detail) == (kind.category, kind.detail)
    return is_same_effect or (tested.category in ANSWERS and kind.category in ANSWERS)
