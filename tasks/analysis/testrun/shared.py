"""The full runs of the base and of the candidate. Each happens once and is stored."""

from typing import Any

from patchgate.containers.sandbox import GuestLost
from patchgate.core.errors import CannotJudge
from patchgate.core.patch.tree import Tree
from patchgate.core.project.file_types import is_other_code
from patchgate.core.project.members import inner_projects
from patchgate.tasks.analysis.testrun.other_tests import is_test_in_any_language
from patchgate.tasks.analysis.testrun.result import Runner, TestRun
from patchgate.tasks.analysis.testrun.run import run_tests
from patchgate.tasks.context.gate_context import Trial

# A candidate that hangs should not hold a worker for the whole of suite.timeout.
SLOWDOWN_ALLOWED = 10
EXTRA_SECONDS = 60


def base_suite(trial: Trial) -> TestRun:
    """The base's results, and the lines that each test runs."""

    def compute() -> dict[str, Any]:
        run = run_tests(trial.base, trial.settings, coverage=True)
        if cause := _why_unusable(run):
            raise CannotJudge(
                "base-suite-cannot-run",
                f"The test suite does not run on the base: {cause}",
                _inner_project_hint(trial.base.tree)
                + "Add what it needs, or an older release of a dependency, with --with or "
                "environment.requirements; or set environment.variables, suite.command or "
                "suite.timeout.",
            )
        return run.model_dump(mode="json")

    return TestRun.model_validate(trial.baseline.part("suite", suite_inputs(trial), compute))


def candidate_suite(trial: Trial) -> TestRun:
    """The candidate's results, and the branches that it takes in changed source files."""

    def compute() -> dict[str, Any]:
        base = base_suite(trial)
        run = _run_candidate(trial, base, runner=None)
        # One new file can change which runner is detected, and with it which tests are found.
        if run.runner != base.runner and (missing := base.outcomes.keys() - run.outcomes.keys()):
            as_before = _run_candidate(trial, base, base.runner)
            if len(base.outcomes.keys() - as_before.outcomes.keys()) < len(missing):
                run = as_before
        return run.model_dump(mode="json")

    return TestRun.model_validate(trial.remember("suite-run", compute))


def _run_candidate(trial: Trial, base: TestRun, runner: Runner | None) -> TestRun:
    try:
        return run_tests(
            trial.candidate,
            trial.settings,
            branches_of=changed_code(trial) if base.runner == "command" else changed_sources(trial),
            runner=runner,
            timeout=patience(trial, base),
            tolerated=base.tolerated,
        )
    except GuestLost as lost:
        return TestRun(runner=base.runner, output=lost.cause)


def changed_sources(trial: Trial) -> list[str]:
    """By the base's layout, since a patch could otherwise declare its source to be tests."""
    return [
        path
        for path, file in trial.patch.changes.items()
        if file and file.mode != "link" and trial.base.layout.is_source(path)
    ]


def changed_code(trial: Trial) -> list[str]:
    """Source in any language."""
    others = [
        path
        for path, file in trial.patch.changes.items()
        if file
        and is_other_code(path)
        and trial.base.layout.is_product(path)
        and not is_test_in_any_language(trial.base.layout, path)
    ]
    return changed_sources(trial) + others


def patience(trial: Trial, base: TestRun) -> float:
    return min(trial.settings.suite.timeout, EXTRA_SECONDS + SLOWDOWN_ALLOWED * base.seconds)


def suite_inputs(trial: Trial) -> dict[str, Any]:
    settings = trial.settings
    return settings.model_dump(mode="json", include={"suite", "build", "environment", "limits"})


def _inner_project_hint(tree: Tree) -> str:
    folders = " or ".join(inner_projects(tree)[:3])
    return folders and f"If the project is in {folders}, name that folder as REPO. "


def _why_unusable(run: TestRun) -> str | None:
    if any("::" in test for test in run.outcomes) and not run.timed_out:
        return None
    if run.ending:
        return f"it {run.ending}"
    if run.uncollected:
        first = run.uncollected[0]
        return f"{first} cannot be collected: {run.messages.get(first, '')}"
    return None
