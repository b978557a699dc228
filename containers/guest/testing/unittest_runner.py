"""Runs `python -m unittest` with its results in the journal, under ids shaped like pytest's."""

from __future__ import annotations

import contextlib
import os
import re
import sys
import traceback
import unittest
from collections.abc import Iterator
from typing import Any

from . import canary
from .ids import StableIds, add_generated_tests, find_generated_tests, is_selected
from .monitor import Monitor
from .tracebacks import find_line_in_test


def main() -> None:
    runner: Any = JournalRunner()
    argv = ["unittest", *sys.argv[1:]]
    unittest.main(module=None, argv=argv, testRunner=runner, testLoader=SuiteLoader(), exit=False)


class SuiteLoader(unittest.TestLoader):
    """Also follows a module's `test_suite()`, as zope.testrunner and Twisted's trial do."""

    def loadTestsFromModule(self, module: Any, *args: Any, **options: Any) -> unittest.TestSuite:
        if callable(getattr(module, "test_suite", None)) and not hasattr(module, "load_tests"):
            with contextlib.suppress(TypeError):
                if isinstance(own := module.test_suite(), unittest.TestSuite):
                    return own
        return super().loadTestsFromModule(module, *args, **options)


class JournalRunner:
    def run(self, suite: unittest.TestSuite) -> unittest.TestResult:
        suite, result = prepare_suite(suite, Monitor.current().plan.get("canary", False))
        if driver := Monitor.current().driver:
            driver.run_under_unittest({name: test for test, name in result.tests})
        else:
            suite(result)
        Monitor.current().journal.write("finished")
        return result


def prepare_suite(
    suite: unittest.TestSuite, with_canary: bool
) -> tuple[unittest.TestSuite, JournalResult]:
    """Return the tests to run, and the result that writes their outcomes to the journal."""
    plan, journal = Monitor.current().plan, Monitor.current().journal
    namer = StableIds(plan["root"])
    tests = [(test, namer.name(_id_of(test, plan["root"]))) for test in _flatten(suite)]
    generated = find_generated_tests(
        {name: getattr(test, getattr(test, "_testMethodName", ""), None) for test, name in tests}
    )
    canaries = {}
    if plan["select"] is not None:
        selection = add_generated_tests(plan["select"], generated)
        files = {test_id.partition("::")[0] for test_id in selection}
        tests = [
            (test, name) for test, name in tests if name in files or is_selected(name, selection)
        ]
        suite = unittest.TestSuite(test for test, _ in tests)
    # An id without "::" stands for a file that could not be imported.
    real_tests = [(test, test_id) for test, test_id in tests if "::" in test_id]
    if with_canary and real_tests:
        neighbour, neighbour_id = real_tests[0]
        canary_test = _make_canary_beside(neighbour, neighbour_id, plan["time"])
        canary_id = namer.name(_id_of(canary_test, plan["root"]))
        tests.append((canary_test, canary_id))
        canaries[canary_id] = neighbour_id
        suite = unittest.TestSuite([suite, canary_test])
    ids = {name: name for _, name in tests}
    journal.write("collected", ids=ids, generated=generated, canaries=canaries)
    return suite, JournalResult(tests)


class JournalResult(unittest.TestResult):
    def __init__(self, tests: list[tuple[unittest.TestCase, str]]) -> None:
        super().__init__()
        self.tests = tests
        self._ids = {id(test): name for test, name in tests}
        self._monitor = Monitor.current()

    def startTest(self, test: unittest.TestCase) -> None:
        super().startTest(test)
        self._monitor.begin(self._ids.get(id(test), test.id()))

    def stopTest(self, test: unittest.TestCase) -> None:
        self._monitor.leave()
        super().stopTest(test)

    def addSuccess(self, test: unittest.TestCase) -> None:
        self._record(test, "passed")

    def addFailure(self, test: unittest.TestCase, err: Any) -> None:
        self._record(test, "failed", _describe_error(err), err[2])

    def addError(self, test: unittest.TestCase, err: Any) -> None:
        in_a_test = "::" in self._ids.get(id(test), "")
        self._record(test, "failed" if in_a_test else "error", _describe_error(err), err[2])

    def addSubTest(self, test: unittest.TestCase, subtest: unittest.TestCase, err: Any) -> None:
        if err:
            self._record(test, "failed", _describe_error(err), err[2])

    def addSkip(self, test: unittest.TestCase, reason: str) -> None:
        if hasattr(test, "test_case"):  # One skipped subtest leaves the rest of its test running.
            self._record(vars(test)["test_case"], "passed")
        else:
            self._record(test, "skipped", reason)

    def addExpectedFailure(self, test: unittest.TestCase, err: Any) -> None:
        self._record(test, "xfailed")

    def addUnexpectedSuccess(self, test: unittest.TestCase) -> None:
        self._record(test, "failed", "unexpected success")

    def _record(
        self, test: unittest.TestCase, outcome: str, message: str = "", trace: Any = None
    ) -> None:
        for name in self._list_tests_meant_by(test):
            self._monitor.journal.write(
                "result",
                test=name,
                outcome=outcome,
                message=message,
                line=find_line_in_test(name, trace),
            )

    def _list_tests_meant_by(self, test: unittest.TestCase) -> list[str]:
        """Return the ids to which an outcome applies.

        When the fixture of a class or module fails, unittest reports it in place of all the tests
        that need it.
        """
        if id(test) in self._ids:
            return [self._ids[id(test)]]
        fixture = re.fullmatch(r"\w+ \((.+)\)", test.id())
        owner = fixture[1] if fixture else None
        return [name for one, name in self.tests if owner in _name_owners(type(one))] or [test.id()]


def _name_owners(case: type) -> tuple[str, str]:
    return case.__module__, f"{case.__module__}.{case.__qualname__}"


def _flatten(suite: Any) -> Iterator[unittest.TestCase]:
    if isinstance(suite, unittest.BaseTestSuite):
        for part in suite:
            yield from _flatten(part)
    else:
        yield suite


def _id_of(test: unittest.TestCase, root: str) -> str:
    case, method = type(test), getattr(test, "_testMethodName", "runTest")
    if case.__module__ == "unittest.loader":  # Stands in for a module that did not import.
        return _file_of_module(method, root)
    example = getattr(test, "_dt_test", None)
    if example:
        return f"{os.path.relpath(example.filename or root, root)}::{example.name}"
    file = getattr(sys.modules.get(case.__module__), "__file__", None) or root
    return f"{os.path.relpath(file, root)}::{case.__name__}::{method}"


def _file_of_module(name: str, root: str) -> str:
    stems = (os.path.join(folder, *name.split(".")) for folder in sys.path)
    places = (place for stem in stems for place in (f"{stem}.py", stem))
    found = next(filter(os.path.exists, places), None)
    return os.path.relpath(found, root) if found else name


def _make_canary_beside(
    neighbour: unittest.TestCase, test_id: str, seed: float
) -> unittest.TestCase:
    case = type(neighbour)
    name = canary.choose_name(getattr(neighbour, "_testMethodName", "test"), dir(case), seed)
    return canary.make_test_case(case.__name__, name, test_id.partition("::")[0], case)(name)


def _describe_error(error: Any) -> str:
    text = "".join(traceback.format_exception_only(error[0], error[1])).strip()
    return (text.splitlines()[-1] if "Failed to import" in text else text)[:1000]


if __name__ == "__main__":
    main()
