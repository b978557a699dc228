"""Finds the tests that show a change which runs only while their files are imported.

A decorator that registers a handler is one. No test calls it, but the tests' calls into its module
use what it has built.
"""

import re

from patchgate.containers.guest.testing.ids import files_of
from patchgate.tasks.analysis.inputs.recorded import make_observer_options
from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.analysis.testrun import Observer, get_base_suite, run_tests
from patchgate.tasks.analysis.testrun.result import PASSING
from patchgate.tasks.analysis.witness.values import find_mismatches
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.differential.searching.session import Session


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


def builds_something_else(impact: Impact, tests: list[str], session: Session) -> bool:
    """Tell whether its module or a test's holds other values once the base's tests are imported.

    The tests' calls may not ask for the part that differs, so they then vouch for nothing.
    """
    context, paths = session.context, [impact.change.symbol.path, *files_of(tests)]
    overlay = {path: context.base.tree[path] for path in paths[1:]}
    select = list({test.partition("::")[0]: test for test in tests}.values())
    states = []
    for side, project in (
        (context.base, session.slice.base),
        (context.candidate, session.slice.candidate),
    ):
        options = make_observer_options(side, project, paths=paths)
        observer = Observer("recording.module_state", options)
        run = run_tests(side, context.settings, select=select, overlay=overlay, observer=observer)
        states.append(max(run.observations, key=len, default={}))
    was, now = states
    return paths[0] not in now or any(
        any(find_mismatches(value, now.get(path, {}).get(name, value)))
        for path, values in was.items()
        for name, value in values.items()
    )
