"""Writes what happens in a pytest session to the run's journal."""

from __future__ import annotations

from collections.abc import Generator
from pathlib import Path
from typing import Any

import pytest

from . import pytest_canaries
from .ids import StableIds, add_generated_tests, find_generated_tests, is_selected
from .monitor import OUTSIDE_TESTS, Monitor
from .tracebacks import find_line_in_test

Wrapper = Generator[None, Any, None]


class Reporter:
    def __init__(self, monitor: Monitor, config: pytest.Config, with_canary: bool) -> None:
        self._monitor = monitor
        self._plan = monitor.plan
        self._config = config
        self._ids: dict[pytest.Item, str] = {}
        self._namer = StableIds(self._plan["root"])
        self._with_canary = with_canary
        # A custom command may run pytest in a folder of the project.
        root, folder = Path(self._plan["root"]), config.rootpath
        self._prefix = f"{folder.relative_to(root)}/" if root in folder.parents else ""

    def _record(self, event: str, **fields: Any) -> None:
        # An xdist worker's reports are repeated in the controller, which also sees it crash.
        if not hasattr(self._config, "workerinput"):
            self._monitor.journal.write(event, **fields)

    def _id_of(self, item: pytest.Item) -> str:
        if item not in self._ids:
            self._ids[item] = self._namer.name(self._prefix + item.nodeid)
        return self._ids[item]

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_collection_modifyitems(self, items: list[pytest.Item]) -> Wrapper:
        for item in items:
            self._id_of(item)  # Name each before other hooks reorder, drop or rename any.
        canaries = {}
        if self._with_canary:
            canaries = pytest_canaries.plant(items, self._config.rootpath, self._plan["time"])
        yield
        generated = find_generated_tests(
            {self._id_of(item): getattr(item, "obj", None) for item in items}
        )
        if self._plan["select"] is not None:
            selection = add_generated_tests(self._plan["select"], generated)
            items[:] = [item for item in items if is_selected(self._id_of(item), selection)]
        pytest_canaries.replant(items, canaries)
        if canaries and items and not any(canary_test in items for canary_test in canaries):
            canaries = pytest_canaries.plant(items, self._config.rootpath, self._plan["time"])
        self._monitor.journal.write(
            "collected",
            ids={item.nodeid: self._id_of(item) for item in items},
            generated=generated,
            canaries={
                self._id_of(canary_test): self._id_of(real)
                for canary_test, real in canaries.items()
            },
        )

    @pytest.hookimpl(hookwrapper=True)
    def pytest_make_collect_report(self, collector: pytest.Collector) -> Wrapper:
        if isinstance(collector, pytest.Module):
            self._monitor.attribute_import(collector.nodeid)
        yield
        self._monitor.attribute_import(OUTSIDE_TESTS)

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        if not report.passed:
            outcome = "error" if report.failed else "skipped"
            test = self._prefix + report.nodeid if report.nodeid else "."
            self._record("result", test=test, outcome=outcome, message=_read_error_line(report))

    @pytest.hookimpl(tryfirst=True)
    def pytest_runtestloop(self, session: pytest.Session) -> bool | None:
        if not self._monitor.driver:
            return None
        self._monitor.driver.run_under_pytest({self._id_of(item): item for item in session.items})
        return True

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_protocol(self, item: pytest.Item) -> Wrapper:
        self._monitor.begin(self._id_of(item))
        yield
        self._monitor.leave()

    @pytest.hookimpl(hookwrapper=True, tryfirst=True)
    def pytest_runtest_makereport(self, item: pytest.Item, call: pytest.CallInfo[None]) -> Wrapper:
        raised_before_hooks = call.excinfo
        report = (yield).get_result()
        raised = call.excinfo or raised_before_hooks
        if raised:
            report.raised = raised.exconly()[:1000]
            report.raised_at = find_line_in_test(item.nodeid, raised.tb)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        outcome = _classify(report)
        if outcome:
            message = getattr(report, "raised", None) or (
                _read_error_line(report) if report.failed else ""
            )
            line = getattr(report, "raised_at", 0)
            self._record("result", test=report.nodeid, outcome=outcome, message=message, line=line)

    def pytest_sessionfinish(self, exitstatus: int) -> None:
        usual = (pytest.ExitCode.OK, pytest.ExitCode.TESTS_FAILED)
        if exitstatus in (*usual, pytest.ExitCode.NO_TESTS_COLLECTED):
            self._record("finished")


def _classify(report: pytest.TestReport) -> str | None:
    """Return the outcome, or None for a step that decides nothing, such as a good setup."""
    expected_to_fail = hasattr(report, "wasxfail")
    # A plugin that retries a test reports each failed attempt as a rerun.
    if report.failed or str(report.outcome) == "rerun":
        return "error" if report.when in ("setup", "teardown") else "failed"
    if hasattr(report, "context"):
        return None  # It is a subtest that did not fail.
    if report.skipped:
        return "xfailed" if expected_to_fail else "skipped"
    if not report.passed or report.when != "call":
        return None
    if hasattr(report, "raised"):
        return "overruled"  # The test raised, but some hook reported a pass.
    return "xpassed" if expected_to_fail else "passed"


def _read_error_line(report: pytest.CollectReport | pytest.TestReport) -> str:
    lines = report.longreprtext.strip().splitlines()
    errors = [line[1:].strip() for line in lines if line.startswith("E ")]
    return (errors or lines or [""])[-1][:1000]
