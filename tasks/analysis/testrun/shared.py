"""The full runs of the base and of the candidate. Each happens once and is stored."""

from typing import Any

from patchgate.containers.sandbox import GuestLost
from patchgate.core.errors import CannotJudge
from patchgate.core.patch.tree import Tree
from patchgate.core.project.file_types import is_other_code
from patchgate.core.project.members import list_inner_projects
from patchgate.tasks.analysis.testrun.other_tests import is_test_in_any_language
from patchgate.tasks.analysis.testrun.result import Runner, TestRun
from patchgate.tasks.analysis.testrun.run import run_tests
from patchgate.tasks.context.gate_context import GateContext

# A candidate that hangs should not hold a worker for the whole of suite.timeout.
MAX_SLOWDOWN = 10
EXTRA_SECONDS = 60


class SuiteTooSlow(CannotJudge):
    """The base's tests were still running after `suite.timeout`."""


def get_base_suite(context: GateContext) -> TestRun:
    """Return the base's results, with the lines that each test runs."""

    def compute() -> dict[str, Any]:
        run = run_tests(context.base, context.settings, coverage=True)
        if cause := _explain_unusable_run(run):
            cause = f"The test suite does not run on the base: {cause}"
            remedy = _suggest_inner_project(context.base.tree) + (
                "Add what it needs, or an older release of a dependency, with --with or "
                "environment.requirements; or set environment.variables, suite.command or "
                "suite.timeout."
            )
            if run.timed_out:
                raise SuiteTooSlow("base-suite-cannot-run", cause, remedy)
            raise CannotJudge("base-suite-cannot-run", cause, remedy)
        return run.model_dump(mode="json")

    return TestRun.model_validate(
        context.baseline.part("suite", get_suite_settings(context), compute)
    )


def get_candidate_suite(context: GateContext) -> TestRun:
    """Return the candidate's results, with the branches that it takes in changed files."""

    def compute() -> dict[str, Any]:
        base = get_base_suite(context)
        run = _run_candidate(context, base, runner=None)
        # One new file can change which runner is detected, and with it which tests are found.
        if run.runner != base.runner and (missing := base.outcomes.keys() - run.outcomes.keys()):
            as_before = _run_candidate(context, base, base.runner)
            if len(base.outcomes.keys() - as_before.outcomes.keys()) < len(missing):
                run = as_before
        return run.model_dump(mode="json")

    return TestRun.model_validate(context.remember("suite-run", compute))


def _run_candidate(context: GateContext, base: TestRun, runner: Runner | None) -> TestRun:
    is_custom = base.runner == "command"
    measured = list_changed_code(context) if is_custom else list_changed_python(context)
    try:
        return run_tests(
            context.candidate,
            context.settings,
            branches_of=measured,
            runner=runner,
            timeout=compute_time_limit(context, base),
            tolerated=base.tolerated,
        )
    except GuestLost as lost:
        return TestRun(runner=base.runner, output=lost.cause)


def list_changed_python(context: GateContext) -> list[str]:
    """A patch cannot declare its source to be tests, but it can make a script into source."""
    base, candidate = context.base.layout, context.candidate.layout
    return [
        path
        for path, file in context.patch.changes.items()
        if file and file.mode != "link"
        if base.is_source(path) or (candidate.is_source(path) and not base.is_test(path))
    ]


def list_changed_code(context: GateContext) -> list[str]:
    """Return the changed source files in any language."""
    others = [
        path
        for path, file in context.patch.changes.items()
        if file
        and is_other_code(path)
        and context.base.layout.is_product(path)
        and not is_test_in_any_language(context.base.layout, path)
    ]
    return list_changed_python(context) + others


def compute_time_limit(context: GateContext, base: TestRun) -> float:
    """Return the seconds that a later run may take, given how long the base's took."""
    return min(context.settings.suite.timeout, EXTRA_SECONDS + MAX_SLOWDOWN * base.seconds)


def get_suite_settings(context: GateContext) -> dict[str, Any]:
    """Return the settings that a stored run of the base depends on."""
    settings = context.settings
    return settings.model_dump(mode="json", include={"suite", "build", "environment", "limits"})


def _suggest_inner_project(tree: Tree) -> str:
    folders = " or ".join(list_inner_projects(tree)[:3])
    return f"If the project is in {folders}, name that folder as REPO. " if folders else ""


def _explain_unusable_run(run: TestRun) -> str | None:
    if any("::" in test for test in run.outcomes) and not run.timed_out:
        return None
    if run.ending:
        return f"it {run.ending}"
    if run.uncollected:
        first = run.uncollected[0]
        return f"{first} cannot be collected: {run.messages.get(first, '')}"
    return None
