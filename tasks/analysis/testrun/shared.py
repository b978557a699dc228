"""The full runs of the base and of the candidate. Each happens once and is stored."""

from typing import Any

from patchgate.containers.sandbox import GuestLost
from patchgate.core.errors import CannotJudge
from patchgate.core.patch.tree import Tree
from patchgate.core.project.file_types import is_other_code
from patchgate.core.project.members import list_inner_projects
from patchgate.core.text import format_count
from patchgate.tasks.analysis.testrun.carrying import carry_suite
from patchgate.tasks.analysis.testrun.command import is_custom_command
from patchgate.tasks.analysis.testrun.head_start import get_head_start
from patchgate.tasks.analysis.testrun.other_tests import is_test_in_any_language
from patchgate.tasks.analysis.testrun.reaching import select_reaching_tests
from patchgate.tasks.analysis.testrun.result import EXCUSED, FAILING, PASSING, Runner, TestRun
from patchgate.tasks.analysis.testrun.run import run_tests
from patchgate.tasks.context.gate_context import GateContext, Side

# A candidate that hangs should not hold a worker for the whole of suite.timeout.
MAX_SLOWDOWN = 10
EXTRA_SECONDS = 60
WHOLE, CARRIED = "suite", "carried suite"
"""The names of the two parts of the baseline that may hold the base's results."""


class SuiteTooSlow(CannotJudge):
    """The base's tests were still running after `suite.timeout`."""


class SuiteDoesNotLoad(CannotJudge):
    """The base's run ended before any test had a result."""


def get_base_suite(context: GateContext) -> TestRun:
    """Return the base's results, with the lines that each test runs.

    They may have been carried over from an earlier base, which `times_carried` then says.
    """

    def load() -> TestRun:
        inputs = _list_inputs(context, context.base)
        stored = context.baseline.peek(WHOLE, inputs)
        stored = stored or context.baseline.part(CARRIED, inputs, lambda: _carry(context))
        if stored:
            return TestRun.model_validate(stored)
        try:
            with get_head_start(context).run_meanwhile(lambda side: _run_early(context, side)):
                return get_whole_base_suite(context)
        except SuiteDoesNotLoad as obstacle:
            return _excuse_if_repaired(context, obstacle)

    return context.once("base suite", load)


def get_whole_base_suite(context: GateContext) -> TestRun:
    """Return results that all come from one run on the base's very files."""

    def compute() -> dict[str, Any]:
        run = run_tests(context.base, context.settings, coverage=True)
        if run.ending and get_head_start(context).call_off():
            # This run is stored for every later check, so the other suite must not have spoilt it.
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
            raise SuiteDoesNotLoad("base-suite-cannot-run", cause, remedy)
        return run.model_dump(mode="json")

    inputs = _list_inputs(context, context.base)
    return TestRun.model_validate(context.baseline.part(WHOLE, inputs, compute))


def _excuse_if_repaired(context: GateContext, obstacle: SuiteDoesNotLoad) -> TestRun:
    """Return a run with no tests, if the patch gets the suite to pass. Raise otherwise.

    A patch that mends a broken branch must be able to merge into it.
    """
    if not context.patch.changes or context.patch.defects:
        raise obstacle
    run = run_tests(context.candidate, context.settings)
    if run.ending or run.uncollected or not run.tests_that(PASSING):
        raise obstacle
    cause = f"{obstacle.cause.rstrip('.')}. With the patch it runs"
    failing, skipped = run.tests_that(FAILING), run.tests_that(EXCUSED)
    if failing or len(skipped) > len(run.tests_that(PASSING)):
        cause += f", but {failing[0]} fails." if failing else ", but most tests are skipped."
        remedy = "Get those tests to pass too, since the base cannot show whether they used to."
        raise CannotJudge(obstacle.slug, cause, remedy)
    return TestRun(
        runner=run.runner,
        finished=True,
        seconds=run.seconds,
        tolerated=run.tolerated,
        load_failure=f"{cause}, with {format_count(len(skipped), 'test')} skipped.",
    )


def _carry(context: GateContext) -> dict[str, Any] | None:
    earlier, inputs = context.baseline.earlier, _list_inputs(context, context.base)
    if not earlier:
        return None
    stored = earlier.baseline.peek(WHOLE, inputs) or earlier.baseline.peek(CARRIED, inputs)
    carried = stored and carry_suite(context, earlier, TestRun.model_validate(stored))
    return carried.model_dump(mode="json") if carried else None


def _list_inputs(context: GateContext, side: Side) -> list[object]:
    return [get_suite_settings(context), side.environment.pins, side.environment.build_pins]


def get_selected_tests(context: GateContext) -> list[str] | None:
    """Return what runs on the candidate, or None for the whole suite."""
    base = get_base_suite(context)
    if not context.is_in_loop or base.runner == "command":
        return None
    return context.once("reaching tests", lambda: select_reaching_tests(context, base))


def get_candidate_suite(context: GateContext) -> TestRun:
    """Return the candidate's results, with the branches that it takes in changed files."""

    def compute() -> dict[str, Any]:
        base = get_base_suite(context)
        early, seconds = get_head_start(context), compute_time_limit(context, base)
        run = context.time_limit.run_set_up(lambda: early.collect(base, seconds))
        run = run or _run_candidate(context, base, runner=None)
        # One new file can change which runner is detected, and with it which tests are found.
        if run.runner != base.runner and (missing := base.outcomes.keys() - run.outcomes.keys()):
            as_before = _run_candidate(context, base, base.runner)
            if len(base.outcomes.keys() - as_before.outcomes.keys()) < len(missing):
                run = as_before
        _keep_for_next_base(context, base, run)
        changed = {path: run.lines[path] for path in context.patch.changes if path in run.lines}
        return run.model_dump(mode="json") | {"lines": changed, "lines_at_import": {}}

    return context.once(
        "candidate suite", lambda: TestRun.model_validate(context.remember("suite-run", compute))
    )


def _keep_for_next_base(context: GateContext, base: TestRun, run: TestRun) -> None:
    """Once the candidate is merged, this run is the base's, unless it was steered by this base."""
    has_trouble = run.uncollected or run.misloaded or run.passing_canaries or not run.outcomes
    is_steered = run.runner == "command" or run.tolerated
    if context.next_baseline and run.went_as_well_as(base) and not (has_trouble or is_steered):
        stored = run.model_dump(mode="json", exclude={"arcs", "passing_arcs"})
        context.next_baseline.part(WHOLE, _list_inputs(context, context.candidate), lambda: stored)


def _run_early(context: GateContext, side: Side) -> TestRun:
    return run_tests(side, context.settings, coverage=True, branches_of=_list_measured(context))


def _list_measured(context: GateContext) -> list[str]:
    is_custom = is_custom_command(context.settings.suite.command)
    return list_changed_code(context) if is_custom else list_changed_python(context)


def _run_candidate(context: GateContext, base: TestRun, runner: Runner | None) -> TestRun:
    try:
        return run_tests(
            context.candidate,
            context.settings,
            select=get_selected_tests(context),
            with_canary=True,
            coverage=context.next_baseline is not None,
            branches_of=_list_measured(context),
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
