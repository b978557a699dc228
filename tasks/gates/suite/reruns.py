"""Decides from reruns whether a failure is the patch's doing. No rerun turns one into a pass.

A test that passed on the base and failed on the candidate goes through up to three stages:

1. A few reruns of the test alone, on both sides. Failing always on the candidate and never on the
   base blames the patch. Failing sometimes on the base shows that the test is flaky.
2. If it never fails alone, or the base cannot pass it alone, a few reruns of the whole suite, since
   it may depend on the other tests.
3. If it fails only sometimes, a long series, to tell a race that the patch added from chance.

The run that showed the failure is never counted, since the test was picked for failing in it.
"""

import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from patchgate.tasks.analysis.testrun.blame import FAILURES_TO_BLAME, FIRST_ROUNDS, SERIES_ROUNDS

MAX_SERIES_SECONDS = 600

Rerun = Callable[[list[str], bool, int], set[str]]
"""Runs one side again, and returns which of the tests failed. It is given the tests, whether to
run the whole suite around them, and the round's number."""


@dataclass(frozen=True)
class Ruling:
    blames_patch: bool
    detail: str = ""


REPEATED = Ruling(blames_patch=True)
ONLY_WITH_THE_REST = Ruling(blames_patch=True, detail="only when the other tests run too")
VARIES_ON_THE_BASE = Ruling(blames_patch=False, detail="it varies on the base too")


class RerunJudge:
    def __init__(self, base: Rerun, candidate: Rerun, can_select: bool) -> None:
        """A custom command cannot select tests, so each of its reruns is whole."""
        self._base, self._candidate = base, candidate
        self._can_select = can_select

    def judge_new_failures(self, tests: list[str]) -> dict[str, Ruling]:
        """Rule on tests that passed on the base and failed on the candidate."""
        on_base, on_candidate = self._run_first_rounds(tests, whole=not self._can_select)
        rulings: dict[str, Ruling] = {}
        for test in tests:
            if 0 < on_base[test] < FIRST_ROUNDS or (on_base[test] and not self._can_select):
                rulings[test] = VARIES_ON_THE_BASE
            elif on_base[test] == 0 and on_candidate[test] == FIRST_ROUNDS:
                rulings[test] = REPEATED
        open_tests = [test for test in tests if test not in rulings]
        if not self._can_select:
            return rulings | self._judge_by_series(open_tests, whole=True)
        need_the_rest = {test for test in open_tests if on_base[test]}
        may_depend_on_order = [t for t in open_tests if t in need_the_rest or not on_candidate[t]]
        rulings |= self._judge_in_the_whole_suite(may_depend_on_order, need_the_rest)
        return rulings | self._judge_by_series(
            [test for test in tests if test not in rulings], whole=False
        )

    def judge_shared_failures(self, tests: list[str]) -> dict[str, Ruling]:
        """Rule on tests that failed on both sides, in case the base failed only by chance.

        A test that fails on the base again gets no ruling.
        """
        always_failing = self._base(tests, False, 0) if tests else set()
        recovered = [test for test in tests if test not in always_failing]
        on_base, on_candidate = self._run_first_rounds(recovered, whole=False)
        return {
            test: VARIES_ON_THE_BASE if on_base[test] else REPEATED
            for test in recovered
            if on_base[test] or on_candidate[test] == FIRST_ROUNDS
        }

    def _run_first_rounds(self, tests: list[str], whole: bool) -> tuple[Counter[str], Counter[str]]:
        """Return how often each test failed on the base, and on the candidate."""
        on_base, on_candidate = Counter[str](), Counter[str]()
        for number in range(FIRST_ROUNDS if tests else 0):
            failed_before, failed_now = self._run_both_sides(tests, whole, number)
            on_base.update(failed_before)
            on_candidate.update(failed_now)
        return on_base, on_candidate

    def _judge_in_the_whole_suite(
        self, tests: list[str], need_the_rest: set[str]
    ) -> dict[str, Ruling]:
        """Tests that run well alone, and do not fail in the suite again, get no ruling."""
        still_failing, failed_again = tests, set[str]()
        for number in range(FIRST_ROUNDS):
            if still_failing:
                still_failing = sorted(self._candidate(still_failing, True, number))
                failed_again.update(still_failing)
        varying: set[str] = set()
        for number in range(FIRST_ROUNDS if still_failing else 0):
            varying |= self._base(still_failing, True, number)
        rulings = dict.fromkeys(varying, VARIES_ON_THE_BASE)
        for test in set(still_failing) - varying:
            rulings[test] = REPEATED if test in need_the_rest else ONLY_WITH_THE_REST
        intermittent = (failed_again | need_the_rest) - set(still_failing)
        return rulings | self._judge_by_series(sorted(intermittent), whole=True)

    def _judge_by_series(self, tests: list[str], whole: bool) -> dict[str, Ruling]:
        """Rule on tests that fail only sometimes on the candidate."""
        rulings: dict[str, Ruling] = {}
        failures, rounds, open_tests = Counter[str](), 0, tests
        deadline = time.monotonic() + MAX_SERIES_SECONDS
        while open_tests and rounds < SERIES_ROUNDS and time.monotonic() < deadline:
            failed_before, failed_now = self._run_both_sides(
                open_tests, whole, FIRST_ROUNDS + rounds
            )
            rounds += 1
            failures.update(failed_now)
            rulings |= dict.fromkeys(failed_before, VARIES_ON_THE_BASE)
            open_tests = [test for test in open_tests if test not in failed_before]
            most = max((failures[test] for test in open_tests), default=0)
            if most + SERIES_ROUNDS - rounds < FAILURES_TO_BLAME:
                break  # The remaining rounds could not put the blame on the patch.
        for test in open_tests:
            counts = f"in {failures[test]} of {rounds} reruns, against none on the base"
            if rounds == SERIES_ROUNDS and failures[test] >= FAILURES_TO_BLAME:
                rulings[test] = Ruling(blames_patch=True, detail=counts)
            else:
                detail = f"too seldom to blame the patch: {counts}"
                rulings[test] = Ruling(blames_patch=False, detail=detail)
        return rulings

    def _run_both_sides(
        self, tests: list[str], whole: bool, number: int
    ) -> tuple[set[str], set[str]]:
        with ThreadPoolExecutor(1) as pool:
            on_candidate = pool.submit(self._candidate, tests, whole, number)
            return self._base(tests, whole, number), on_candidate.result()
