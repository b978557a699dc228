"""Runs tests again on the base or on the candidate, for the rules in `reruns`."""

from collections.abc import Mapping

from patchgate.containers.guest.testing.ids import list_enclosing_ids
from patchgate.core.patch.tree import Changes
from patchgate.tasks.analysis.testrun import TestRun, run_tests
from patchgate.tasks.analysis.testrun.result import FAILING, Runner, strip_parameters
from patchgate.tasks.analysis.testrun.run import NO_CHANGES
from patchgate.tasks.analysis.testrun.shared import compute_time_limit, get_suite_settings
from patchgate.tasks.context.gate_context import GateContext, Side
from patchgate.tasks.gates.suite.reruns import RerunJudge


class Rerunner:
    def __init__(
        self,
        context: GateContext,
        base: TestRun,
        ancestors: Mapping[str, str],
        runner: Runner,
        overlay: Changes = NO_CHANGES,
    ) -> None:
        """`ancestors` maps each test that may be rerun to its id on the base.

        `runner` and `overlay` apply to the candidate only.
        """
        self._context, self._base = context, base
        self._runner: Runner = runner
        self._overlay = overlay
        self._base_ids = {test: _choose_selector(old, test) for test, old in ancestors.items()}
        self._candidate_ids = {test: _choose_selector(test, old) for test, old in ancestors.items()}

    def make_judge(self) -> RerunJudge:
        can_select = self._base.runner != "command"
        return RerunJudge(self.run_on_base, self.run_on_candidate, can_select=can_select)

    def run_on_base(self, tests: list[str], whole: bool, number: int) -> set[str]:
        """Return the tests that fail. Each round is stored, for other candidates to reuse."""
        context, ids = self._context, sorted({self._base_ids[test] for test in tests})

        def compute() -> list[str]:
            run = self._run(context.base, self._base.runner, None if whole else ids, NO_CHANGES)
            return sorted(find_failed(run, ids))

        inputs = [get_suite_settings(context), ids, whole, number]
        failed = set(context.baseline.part("suite-rerun", inputs, compute))
        return {test for test in tests if self._base_ids[test] in failed}

    def run_on_candidate(self, tests: list[str], whole: bool, number: int) -> set[str]:
        """Return the tests that fail. Nothing is stored, so the round's number is not used."""
        ids = sorted({self._candidate_ids[test] for test in tests})
        run = self._run(
            self._context.candidate, self._runner, None if whole else ids, self._overlay
        )
        failed = find_failed(run, ids)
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
            timeout=compute_time_limit(self._context, self._base),
            tolerated=self._base.tolerated,
        )


def find_failed(run: TestRun, ids: list[str]) -> set[str]:
    """An id fails with any test below it, with its file, or with a run that never finishes it."""
    failing = set(run.tests_that(FAILING))
    holding_a_failure = {whole for test in failing for whole in list_enclosing_ids(test)}
    return {
        one
        for one in ids
        if one in holding_a_failure
        or not failing.isdisjoint(list_enclosing_ids(one))
        or (run.ending and one not in run.outcomes)
    }


def _choose_selector(test: str, other_sides_id: str) -> str:
    """A case whose id is made from random values can be found again only by its function."""
    same_case = test.partition("[")[2] == other_sides_id.partition("[")[2]
    return test if same_case else strip_parameters(test)
