"""Makes one run of a side's tests."""

import base64
from collections.abc import Sequence
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Any

from pydantic import ValidationError

from patchgate.containers.environment.needs.django import django_settings
from patchgate.containers.protocol.testing import RunTestCommand, RunTests, SuiteAnswer, SuitePlan
from patchgate.core.errors import CannotJudge
from patchgate.core.patch.tree import Changes, Tree
from patchgate.core.settings.schema import Settings
from patchgate.tasks.analysis.testrun.command import (
    RunnerCommand,
    is_custom_command,
    list_commands_to_try,
)
from patchgate.tasks.analysis.testrun.result import PASSING, Runner, TestRun
from patchgate.tasks.analysis.testrun.tolerating import MAX_ATTEMPTS, find_obstacles, make_options
from patchgate.tasks.context.gate_context import Side

NO_CHANGES: Changes = MappingProxyType({})
SECONDS_TO_REPORT = 120


@dataclass(frozen=True)
class Observer:
    """A guest module with `start(options)`, whose result has `enter`, `leave` and `finish`."""

    module: str
    options: dict[str, Any] = field(default_factory=dict)


def run_tests(
    side: Side,
    settings: Settings,
    *,
    select: list[str] | None = None,
    overlay: Changes = NO_CHANGES,
    coverage: bool = False,
    branches_of: Sequence[str] = (),
    observer: Observer | None = None,
    runner: Runner | None = None,
    timeout: float | None = None,
    tolerated: list[str] | None = None,
    with_canary: bool = False,
) -> TestRun:
    """Run the tests or files in `select`, or else the whole suite and a canary.

    - `overlay` replaces files for this run only.
    - `coverage` measures the lines of all source files, and `branches_of` the branches of some.
    - `runner` is the runner to use, where the project leaves a choice.
    - `tolerated` names the obstacles in pytest's settings to get round. By default they are those
      that turn out to stop the tests.

    If several commands are tried, the run with the most passing tests is returned.
    """
    if is_custom_command(settings.suite.command):
        if observer:
            return TestRun(runner="command", finished=True)
        return run_command(side, settings, overlay=overlay, measure=branches_of, timeout=timeout)
    tree = side.tree.with_changes(overlay) if overlay else side.tree
    sources = side.layout.sources()
    plan: SuitePlan = {
        "select": select,
        "canary": with_canary or (select is None and observer is None),
        "observer": observer and {"module": observer.module, "options": observer.options},
        "measure": sorted({*sources, *branches_of}) if coverage else list(branches_of),
        "branches": list(branches_of),
        "modules": _map_modules(side, sources),
        "wrapped": False,
    }

    def attempt(command: RunnerCommand) -> TestRun:
        is_pytest = command.runner == "pytest"
        ignored = list(tolerated or []) if is_pytest else []
        attempts = 0
        while True:
            attempts += 1
            full = RunnerCommand(command.runner, (*make_options(ignored, tree), *command.arguments))
            answer = _request_run(side, full, overlay, timeout or settings.suite.timeout, plan)
            run = _read_answer(answer, command, tree, ignored)
            may_retry = is_pytest and tolerated is None and attempts < MAX_ATTEMPTS
            found = find_obstacles(run, tree) if may_retry else []
            if set(found) <= set(ignored):
                return run
            ignored = list(dict.fromkeys([*ignored, *found]))

    runs: list[TestRun] = []
    arguments = (settings.suite.command, runner, django_settings(tree, settings))
    for command in tree.remember(repr(arguments), lambda: list_commands_to_try(tree, *arguments)):
        runs.append(attempt(command))
        if not _has_trouble_collecting(runs[-1]):
            break
    return max(runs, key=lambda run: (len(run.tests_that(PASSING)), -len(run.uncollected)))


def _map_modules(side: Side, sources: list[str]) -> dict[str, str]:
    """Return paths by module name. A name that two files share proves nothing about either."""
    paths: dict[str, list[str]] = {}
    for path in sources:
        if name := side.layout.module_name(path):
            paths.setdefault(name, []).append(path)
    return {name: found[0] for name, found in paths.items() if len(found) == 1}


def _request_run(
    side: Side, command: RunnerCommand, overlay: Changes, seconds: float, plan: SuitePlan
) -> SuiteAnswer:
    request = RunTests(
        runner=command.runner,
        arguments=list(command.arguments),
        overlay=encode_overlay(overlay),
        seconds=seconds,
        plan=plan,
    )
    return side.call(request, timeout=seconds + SECONDS_TO_REPORT)


def run_command(
    side: Side,
    settings: Settings,
    *,
    overlay: Changes = NO_CHANGES,
    measure: Sequence[str] = (),
    canary_sessions: Sequence[int] = (),
    timeout: float | None = None,
) -> TestRun:
    """Run a custom command, which can only be run whole.

    Each pytest or unittest that it starts is a session. Those in `canary_sessions` get a canary.
    """
    seconds = timeout or settings.suite.timeout
    request = RunTestCommand(
        command=settings.suite.command or [],
        build_command=settings.build.command,
        overlay=encode_overlay(overlay),
        seconds=seconds,
        results_report=settings.suite.report,
        coverage_report=settings.diff_coverage.report,
        measure=list(measure),
        plan={
            "select": None,
            "observer": None,
            "measure": [],
            "branches": [],
            "modules": _map_modules(side, side.layout.sources()),
            "wrapped": True,
            "canary_sessions": list(canary_sessions),
        },
    )
    answer = side.call(request, timeout=2 * seconds + SECONDS_TO_REPORT)
    return _read_answer(
        answer, RunnerCommand("command"), side.tree.with_changes(overlay), tolerated=[]
    )


def encode_overlay(overlay: Changes) -> dict[str, str | None]:
    return {path: file and base64.b64encode(file.data).decode() for path, file in overlay.items()}


def _read_answer(
    answer: SuiteAnswer, command: RunnerCommand, tree: Tree, tolerated: list[str]
) -> TestRun:
    """Validate the answer, which the project's code could have tampered with."""
    misloaded = {
        path: origin
        for path, origins in answer["loaded"].items()
        for digest, origin in origins.items()
        if path in tree and digest != tree[path].digest
    }
    try:
        return TestRun.model_validate(
            {**answer, "runner": command.runner, "misloaded": misloaded, "tolerated": tolerated}
        )
    except ValidationError as error:
        raise CannotJudge(
            "test-results-unreadable",
            "The test run's results were damaged.",
            "Check whether a test writes to files outside its own tree and temporary folder.",
        ) from error


def _has_trouble_collecting(run: TestRun) -> bool:
    return not run.timed_out and not run.running and bool(run.uncollected or not run.outcomes)
