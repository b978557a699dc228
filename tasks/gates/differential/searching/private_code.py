"""Settles the differences that the search saw only by calling private code.

A private helper may change as it likes, as long as its callers do not show it. So the arguments
on which it differs are first given to those callers, which finds a public witness if there is one.
Failing that, the difference stays a note only if something shows that the callers are safe.
"""

from dataclasses import replace
from itertools import chain, islice

from patchgate.tasks.analysis.inputs.plausibility import Fit
from patchgate.tasks.analysis.inputs.source import measure_case
from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.gates.differential.comparing.demotion import (
    BUG_ERRORS,
    refuses_the_form_of_call,
)
from patchgate.tasks.gates.differential.comparing.judge import Difference, DifferenceKind
from patchgate.tasks.gates.differential.replaying.paths import symbols_on
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.searching.shrink import shrink
from patchgate.tasks.gates.differential.searching.swaps import (
    Swap,
    are_passed_on,
    swap_recorded_values,
    swap_similar_values,
)
from patchgate.tasks.gates.differential.searching.tally import Example

MAX_KINDS_TRIED = 8
MAX_CALLS_PER_KIND = 400
CALLS_PER_BATCH = 50
# A caller passes these on. It may well own an argument that the helper now modifies.
PASSED_ON = ("result", "exception", "hang")
ORIGIN = "found in a private helper, and then given to its caller"


class PrivateDifferences:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._tally = session.tally
        self._demotion = session.comparison.judge.demotion
        self._turned_away: set[DifferenceKind] = set()
        """The kinds whose arguments the callers were given, and did not pass on."""

    def try_through_callers(self) -> None:
        """Add to the tally what the callers do when they are given the same arguments."""
        tried: set[DifferenceKind] = set()
        # A caller may be private too, and its own difference is then tried in turn.
        while len(tried) < MAX_KINDS_TRIED:
            waiting = [k for k in self._list_open_kinds(publicly=True) if k not in tried]
            if not waiting:
                return
            # The simplest arguments are the likeliest to fit into a caller's own.
            entries = [kind.entry for kind in tried]
            kind = min(waiting, key=lambda k: (entries.count(k.entry), self._measure(k)))
            tried.add(kind)
            self._try_kind(kind)

    def _measure(self, kind: DifferenceKind) -> int:
        return measure_case(self._list_plausible_examples(kind)[0].difference.case)

    def block_the_unsafe(self, shown_in_place: set[Impact]) -> None:
        """Turn into blocks the differences for which nothing shows that the callers are safe."""
        for kind in self._list_open_kinds():
            impacts = self._find_impacts(kind)
            examples = list(filter(self._is_of_a_working_call, self._list_plausible_examples(kind)))
            if examples and not (
                shown_in_place.intersection(impacts) or self._is_safe(kind, impacts)
            ):
                self._demotion.expose(kind.entry)
                blocking = kind._replace(note="")
                self._tally.examples[blocking] = [
                    replace(example, difference=replace(example.difference, kind=blocking))
                    for example in examples
                ]
                del self._tally.examples[kind]

    def _is_of_a_working_call(self, example: Example) -> bool:
        """A caller that passed arguments on which the base crashes would have crashed too."""
        difference = example.difference
        has_crashed = self._demotion.is_crash(difference.calls_so_far[-1], difference.old)
        return not has_crashed or difference.new.path.swallows

    def _list_open_kinds(self, publicly: bool = False) -> list[DifferenceKind]:
        """Return the private differences that a caller could pass on, and none has shown.

        With `publicly`, it does not count that another private function has shown one.
        """
        return [
            kind
            for kind in self._tally.examples
            if kind.note == "private" and kind.category in PASSED_ON
            if self._list_plausible_examples(kind)
            and not self._is_shown_by_a_caller(kind, publicly)
        ]

    def _list_plausible_examples(self, kind: DifferenceKind) -> list[Example]:
        """Return those whose arguments a caller could pass, and that hit no bug on the base."""
        return [
            example
            for example in self._tally.best_first(kind)
            if example.difference.old.raises not in BUG_ERRORS
            if all(self._demotion.inputs.rate(s) >= Fit.UNKNOWN for s in example.difference.case)
        ]

    def _find_impacts(self, kind: DifferenceKind) -> list[Impact]:
        symbols = symbols_on(kind.branches)
        return [
            impact
            for impact in self._session.slice.impacts
            if symbols.intersection(s.key for s in (impact.change.symbol, *impact.readers))
        ]

    def _is_shown_by_a_caller(self, kind: DifferenceKind, publicly: bool) -> bool:
        base = self._session.slice.base
        helper = base.find(kind.entry)
        callers = {user.key for user in base.users([helper])} if helper and not publicly else set()
        new_error = kind.detail.rpartition(" ")[2]
        return any(
            symbols_on(other.branches) & symbols_on(kind.branches)
            and other.detail.endswith(new_error)
            for other in self._tally.examples
            if not other.note or (other.note == "private" and other.entry in callers)
            if other.category in PASSED_ON or not other.note
        )

    def _is_safe(self, kind: DifferenceKind, impacts: list[Impact]) -> bool:
        """Tell whether anything shows that the helper's callers are not affected."""
        # The tests' own calls differ inside, and the public calls around them still agree.
        # Or the helper refuses a form of call, and none of its callers fails for using it.
        is_absorbed = self._tally.reached_publicly.issuperset(impacts) and any(
            example.origin.startswith("seen") or refuses_the_form_of_call(example.difference.new)
            for example in self._tally.examples[kind]
        )
        return is_absorbed or kind in self._turned_away or not self._has_unchanged_caller(kind)

    def _has_unchanged_caller(self, kind: DifferenceKind) -> bool:
        """Tell whether public code leads to the helper through an unchanged caller."""
        patch_slice = self._session.slice
        helper = patch_slice.base.find(kind.entry)
        changed = {change.old for change in patch_slice.changes}
        callers = patch_slice.base.function_readers(helper) if helper else []
        if helper and helper.kind == "class":
            callers = [caller for caller in callers if patch_slice.base.owner(caller) is not helper]
        unchanged = [caller for caller in callers if caller not in changed]
        return any(
            map(patch_slice.base.public_name, chain(unchanged, patch_slice.base.users(unchanged)))
        )

    def _try_kind(self, kind: DifferenceKind) -> None:
        comparison = self._session.comparison
        example = self._list_plausible_examples(kind)[0].difference
        carriers = [
            case
            for impact in self._find_impacts(kind)
            for target, cases in self._tally.carriers[impact].items()
            if target != kind.entry
            for case in cases
        ]
        carriers.sort(key=lambda case: not self._session.catalog.is_public(case))
        if not carriers:
            return
        # The shrunk value is the likeliest to get through, and the other the most like real use.
        differences = (
            [example] if kind.category == "hang" else [shrink(example, comparison), example]
        )
        swaps = [self._list_swaps(difference) for difference in differences]
        exact = (case for some in swaps for case in swap_recorded_values(carriers, some))
        guessed = (case for some in swaps for case in swap_similar_values(carriers, some))
        distinct = {repr(case): case for case in islice(chain(exact, guessed), MAX_CALLS_PER_KIND)}
        cases = list(distinct.values())
        while batch := cases[:CALLS_PER_BATCH]:
            compared = comparison.run_some(batch, self._tally.needs_examples)
            self._tally.add(compared, [ORIGIN] * len(compared))
            if len(compared) < len(batch) and any(one.ended_abnormally for one in compared):
                return  # Too many of the calls stall.
            cases = cases[max(1, len(compared)) :]
        if any(are_passed_on(carriers, some) for some in swaps):
            self._turned_away.add(kind)

    def _list_swaps(self, difference: Difference) -> list[Swap]:
        """Pair each argument that the tests never gave the helper with those that they did."""
        return [
            (recorded, value)
            for step in difference.calls_so_far
            for parameter, value in self._session.catalog[step.target].bind(step)
            for recorded in [self._session.pool.get_passed(step.target, parameter.name)]
            if not value.contains("variable") and value not in recorded
        ]
