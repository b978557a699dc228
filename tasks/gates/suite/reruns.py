"""Asks the base whether a failure is the patch's doing. No rerun ever turns one into a pass."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor

from ...testrun import TestRun, run_tests
from ...testrun.result import FAILING, PASSING, Runner
from ...testrun.shared import patience, suite_inputs
from ...trial import Trial

FIRST_ROUNDS = range(3)
FURTHER_ROUNDS = range(3, 15)
CANDIDATE_ROUNDS = 2
# More failures than this are no accident, and the first few are enough to block.
MOST_TESTS = 20


class Reruns:
    def __init__(self, trial: Trial, base: TestRun) -> None:
        self._trial = trial
        self._runner: Runner = base.runner
        self._timeout = patience(trial, base)

    def flaky(self, failures: Mapping[str, str], again: Callable[[list[str]], TestRun]) -> set[str]:
        """Of failures whose ancestors passed, those whose ancestors turn out to vary.

        A test that passes when `again` repeats it on the candidate earns more tries on the base.
        """
        tests = list(failures)[:MOST_TESTS]
        if not tests:
            return set()
        with ThreadPoolExecutor(1) as pool:
            repeats = pool.submit(lambda: [again(tests) for _ in range(CANDIDATE_ROUNDS)])
            varying = self._varying([failures[test] for test in tests], FIRST_ROUNDS)
        recovered = {test for run in repeats.result() for test in run.tests_that(PASSING)}
        suspects = {failures[test] for test in tests if test in recovered} - varying
        varying |= self._varying(sorted(suspects), FURTHER_ROUNDS)
        return {test for test in tests if failures[test] in varying}

    def failing_alone(self, tests: list[str]) -> set[str]:
        """Those that the base itself fails without the rest of the suite."""
        return {test for test, failed in self._round(tests, 0).items() if failed}

    def _varying(self, tests: list[str], rounds: range) -> set[str]:
        failed: set[str] = set()
        passed: set[str] = set()
        for number in rounds:
            undecided = [test for test in tests if not (test in failed and test in passed)]
            for test, has_failed in self._round(undecided, number).items():
                (failed if has_failed else passed).add(test)
        # A test that always fails alone may just need the ones that run before it.
        needy = sorted(failed - passed)
        with_the_rest = self._round(needy, rounds.start, whole_suite=True)
        return (failed & passed) | {test for test in needy if with_the_rest[test]}

    def _round(self, tests: list[str], number: int, whole_suite: bool = False) -> dict[str, bool]:
        """Whether each test failed in this rerun of the base."""
        trial = self._trial

        def compute(missing: list[str]) -> dict[str, bool]:
            select = None if whole_suite else missing
            run = run_tests(
                trial.base,
                trial.settings,
                select=select,
                runner=self._runner,
                timeout=self._timeout,
            )
            failing = {*run.tests_that(FAILING), run.running}
            return {
                test: not failing.isdisjoint((test, test.partition("::")[0])) for test in missing
            }

        inputs = [suite_inputs(trial), number, whole_suite]
        return trial.baseline.parts("suite-rerun", tests, inputs, compute)
