"""Watches unittest's own runner when a custom command starts it, without changing what it does."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from . import sessions
from .monitor import Monitor

RESULT_METHODS = (
    "startTest",
    "stopTest",
    "addSuccess",
    "addFailure",
    "addError",
    "addSubTest",
    "addSkip",
    "addExpectedFailure",
    "addUnexpectedSuccess",
)


class RunnerFinder:
    """Waits for unittest to be imported, since most processes of a command never need it."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name == "unittest.runner" else None
        if spec is None:
            return None
        loader: Any = spec.loader
        execute = loader.exec_module

        def execute_and_watch(module: Any) -> None:
            execute(module)
            _watch(module.TextTestRunner)

        loader.exec_module = execute_and_watch
        return spec


def watch_unittest() -> None:
    if "unittest.runner" in sys.modules:
        _watch(sys.modules["unittest.runner"].TextTestRunner)
    else:
        sys.meta_path.insert(0, RunnerFinder())


def _watch(runner_class: Any) -> None:
    usual_run = runner_class.run

    def run(runner: Any, test: Any) -> Any:
        # Importing this any earlier would import unittest while it is still being loaded.
        from .unittest_runner import prepare_suite

        monitor = Monitor.current()
        if sessions.is_nested(monitor):
            return usual_run(runner, test)
        with sessions.open_session(monitor):
            suite, journal_result = prepare_suite(test, sessions.wants_canary(monitor))
            make_result = runner._makeResult
            runner._makeResult = lambda: _copy_events(make_result(), journal_result)
            try:
                return usual_run(runner, suite)
            finally:
                del runner._makeResult

    runner_class.run = run


def _copy_events(result: Any, journal_result: Any) -> Any:
    """Make the runner's own result pass each event to ours as well."""
    for name in RESULT_METHODS:
        if hasattr(result, name):
            setattr(result, name, _call_both(getattr(journal_result, name), getattr(result, name)))
    return result


def _call_both(first: Callable[..., Any], second: Callable[..., Any]) -> Callable[..., Any]:
    def call(*arguments: Any, **options: Any) -> Any:
        first(*arguments, **options)
        return second(*arguments, **options)

    return call
