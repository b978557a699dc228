"""Follows each of the base's tests to those of the candidate that carry it on.

A *function* is a test's id without parameters, and a *case* is a full id, such as `test_fee[10]`
or, from a decorator that gives each row a name, `test_fee_2_weekend`.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from patchgate.containers.guest.testing.ids import list_enclosing_ids
from patchgate.tasks.analysis.testrun import TestRun
from patchgate.tasks.analysis.testrun.result import EXCUSED


@dataclass(frozen=True)
class LostCases:
    """Cases of one test function that counted on the base and no longer do."""

    function: str
    cases: list[str]
    how: str


class Lineage:
    def __init__(self, base: TestRun, run: TestRun, successors: Mapping[str, list[str]]) -> None:
        """`successors` holds what the assertions gate found for tests that are gone or edited."""
        self._base, self._run = base, run
        self._before, self._after = _group_by_function(base), _group_by_function(run)
        self._successors = {**self._find_unseen_moves(successors), **successors}
        self._ancestors: dict[str, str] = {}
        for old, cases in self._before.items():
            was = [case for case in cases if case not in run.outcomes]
            for successor in (old, *self._successors.get(old, [])):
                now = [case for case in self._after.get(successor, []) if case not in base.outcomes]
                # Ids made from random values differ in every run, but cases keep their places.
                if len(was) == len(now):
                    self._ancestors.update(zip(now, was, strict=True))
                else:
                    self._ancestors.update(self._pair_failures(now, was))

    def find_ancestor(self, test_id: str) -> str | None:
        """Return the base's id for the same case, if it had one."""
        return test_id if test_id in self._base.outcomes else self._ancestors.get(test_id)

    def find_losses(self) -> list[LostCases]:
        return list(filter(None, map(self._find_loss, self._before)))

    def _pair_failures(self, now: list[str], was: list[str]) -> Iterator[tuple[str, str]]:
        """An id that holds a line number moves with its case, which still fails as it did."""
        by_message: dict[str, list[str]] = defaultdict(list)
        for case in was:
            if message := self._base.messages.get(case):
                by_message[message].append(case)
        for case in now:
            if alike := by_message.get(self._run.messages.get(case, "")):
                yield case, alike.pop(0)

    def _find_loss(self, function: str) -> LostCases | None:
        base, run = self._base.outcomes, self._run.outcomes
        if any(run.get(whole) == "error" for whole in (*list_enclosing_ids(function)[1:], ".")):
            return None  # The error that kept it from being collected is the finding.
        counted = [case for case in self._before[function] if base[case] not in EXCUSED]
        if excused := [case for case in counted if run.get(case) in EXCUSED]:
            how = "is now skipped" if run[excused[0]] == "skipped" else "is now expected to fail"
            return LostCases(function, excused, how)
        gone = [case for case in counted if case not in run]
        # The assertions gate compares what cases check. Here it is enough that something runs in
        # their place: as many new cases, a successor's new cases, or a test it was merged into.
        if len(gone) <= len(self._list_new_cases(function)):
            return None
        if any(map(self._list_new_cases, set(self._successors.get(function, [])) - {function})):
            return None
        if not self._after.get(function) and self._continues_in_an_old_test(function):
            return None
        skipped_whole = any(run.get(whole) == "skipped" for whole in list_enclosing_ids(function))
        return LostCases(function, gone, "is now skipped" if skipped_whole else "no longer runs")

    def _list_new_cases(self, function: str) -> list[str]:
        return [
            case for case in self._list_counting_cases(function) if case not in self._base.outcomes
        ]

    def _continues_in_an_old_test(self, function: str) -> bool:
        return any(map(self._list_counting_cases, self._successors.get(function, [])))

    def _list_counting_cases(self, function: str) -> list[str]:
        """Return the candidate's cases that are neither skipped nor expected to fail."""
        cases = self._after.get(function, [])
        return [case for case in cases if self._run.outcomes[case] not in EXCUSED]

    def _find_unseen_moves(self, seen: Mapping[str, list[str]]) -> dict[str, list[str]]:
        """Guess the successors of tests that the assertions gate cannot see in the test files.

        These are doctests, and inherited or generated tests. Such a test has moved if it keeps its
        name, or is renamed along with the test that it inherits. Any doctest can succeed another,
        since the assertions gate compares their examples.
        """
        renames = {_get_name(old): _get_name(found[0]) for old, found in seen.items() if found}
        arrivals: dict[str, list[str]] = {}
        for function in self._after:
            if function not in self._before:
                arrivals.setdefault(_get_name(function), []).append(function)
        moves = {}
        for function in self._before:
            if function not in self._after and function not in seen:
                name = _get_name(function)
                if found := arrivals.get(name) or arrivals.get(renames.get(name, name)):
                    moves[function] = [found.pop(0)]
        return moves


def _group_by_function(run: TestRun) -> dict[str, list[str]]:
    functions: dict[str, list[str]] = {}
    for test_id in run.outcomes:
        if "::" in test_id:
            functions.setdefault(run.get_function(test_id), []).append(test_id)
    return functions


def _get_name(function: str) -> str:
    name = function.rpartition("::")[2]
    return "<doctest>" if "." in name else name
