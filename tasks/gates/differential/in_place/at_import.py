"""Finds the tests that show a change which runs only while their files are imported.

A decorator that registers a handler is one. No test calls it, but the tests' calls into its module
use what it has built.
"""

import re

from patchgate.containers.guest.testing.ids import files_of
from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.analysis.testrun import get_base_suite
from patchgate.tasks.analysis.testrun.result import PASSING
from patchgate.tasks.context.gate_context import GateContext


def list_tests_that_run_it_on_import(impact: Impact, context: GateContext) -> list[str]:
    """Return the passing tests in the files that name it, if nothing but imports ran the change."""
    function, suite = impact.change.old, get_base_suite(context)
    if not (function and function.kind == "function" and impact.change.new):
        return []
    body = function.statements[1:]
    changed = [one for one in impact.change.removed if one in body] or body
    if suite.tests_covering(function.path, function.line, function.end) or not any(
        suite.ran_at_import(function.path, one.line, one.end) for one in changed
    ):
        return []
    name = re.compile(rf"\b{re.escape(function.name.partition('.')[0])}\b")
    passing, tree = suite.tests_that(PASSING), context.base.tree
    naming = {path for path in files_of(passing) if name.search(tree.escaped_text(path))}
    return suite.drop_slowest(test for test in passing if test.partition("::")[0] in naming)
