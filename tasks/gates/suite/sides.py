"""Runs tests again on the base or on the candidate, for the rules in `reruns`."""

from collections.abc import Mapping

from patchgate.containers.guest.testing.ids import enclosing
from patchgate.core.patch.tree import Changes
from patchgate.tasks.analysis.testrun import TestRun, run_tests
from patchgate.tasks.analysis.testrun.result import FAILING, Runner
from patchgate.tasks.analysis.testrun.run import NO_CHANGES
from patchgate.tasks.analysis.testrun.shared import patience, suite_inputs
from patchgate.tasks.context.gate_context import GateContext, Side
from patchgate.tasks.gates.suite.findings import function_of
from patchgate.tasks.gates.suite.reruns import Reruns


class Sides:
    def __init__(
        self,
        context: GateContext,
        base: TestRun,
        ancestors: Mapping[str, str],
        runner: Runner,
        overlay: Changes = NO_CHANGES,
    ) -> None:
        """`ancestors` gives the base's id of each test that may be rerun. `runner` and `overlay`
        are for the candidate."""
        self._context, self._base = context, base
        self._runner: Runner = runner
        self._overlay = overlay
        self._base_ids = {test: _selector(old, test) for test, old in ancestors.items()}
        self._candidate_ids = {test: _selector(test, old) for test, old in ancestors.items()}

    def reruns(self) -> Reruns:
        return Reruns(self.fail_on_base, self.fail_on_candidate, self._base.runner != "command")

    def fail_on_base(self, tests: list[str], whole: bool, number: int) -> set[str]:
        """Each round is stored in the baseline, for the next candidate that asks the same."""
        context, ids = self._context, sorted({self._base_ids[test] for test in tests})

        def compute() -> list[str]:
            run = self._run(context.base, self._base.runner, None if whole else ids, NO_CHANGES)
            return sorted(failed_in(run, ids))

        inputs = [suite_inputs(context), ids, whole, number]
        failed = set(context.baseline.part("suite-rerun", inputs, compute))
        return {test for test in tests if self._base_ids[test] in failed}

    def fail_on_candidate(self, tests: list[str], whole: bool, number: int) -> set[str]:
        ids = sorted({self._candidate_ids[test] for test in tests})
        run = self._run(
            self._context.candidate, self._runner, None if whole else ids, self._overlay
        )
        failed = failed_in(run, ids)
        return {test for test in tests if self._candidate_ids[test] in failed}

    def _run(
        self, side: Side, runner: Runner, select: list[str] | None, overlay: Changes
    ) -> TestRun:
        return run_tests(
            side,
            self._context.settings,
            select=select,
            overlay=overlay,
            runner=runner,
            timeout=patience(self._context, self._base),
            tolerated=self._base.tolerated,
        )


def failed_in(run: TestRun, ids: list[str]) -> set[str]:
    """An id fails with any test below it, with its file, and with a run that never finishes it."""
    failing = set(run.tests_that(FAILING))
    holding_a_failure = {whole for test in failing for whole in enclosing(test)}
    return {
        one
        for one in ids
        if one in holding_a_failure
        or not failing.isdisjoint(enclosing(one))
        or (run.ending and one not in run.outcomes)
    }


def _selector(test: str, other_sides_id: str) -> str:
    """A case whose id is made from random values can be found again only by its function."""
    same_case = test.partition("[")[2] == other_sides_id.partition("[")[2]
    return test if same_case else function_of(test)
