"""Runs the base's version of edited tests on the new code, so an edit cannot hide a failure."""

import re
from collections.abc import Collection

from patchgate.containers.guest.testing.ids import files_of
from patchgate.core.models.evidence import REWRITTEN, Evidence, Finding
from patchgate.core.patch.tree import Changes, File
from patchgate.tasks.analysis.doctest_edits import give_doctests
from patchgate.tasks.analysis.slice import get_base_project
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.project import Project, looks_private
from patchgate.tasks.analysis.successions import Succession
from patchgate.tasks.analysis.testrun import TestRun, run_tests
from patchgate.tasks.analysis.testrun.other_tests import is_test_in_any_language
from patchgate.tasks.analysis.testrun.result import (
    FAILING,
    PASSING,
    WHOLE_COMMAND,
    strip_parameters,
)
from patchgate.tasks.analysis.testrun.shared import compute_time_limit
from patchgate.tasks.analysis.wrong_calls import WRONG_FORM_OF_CALL
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.suite.findings import (
    make_finding,
    quote_failure,
    report_flaky,
)
from patchgate.tasks.gates.suite.sides import Rerunner
from patchgate.tasks.gates.suite.updating import update_old_tests

CONSTRUCTORS = ("__init__", "__new__")
MISSING_NAMES = (
    re.compile(r"cannot import name '(?P<name>\w+)' from '(?P<module>[\w.]+)'"),
    re.compile(r"No module named '(?P<module>[\w.]+)'"),
    re.compile(
        r"module '(?P<module>[\w.]+)'.* (has no|does not have the) attribute '(?P<name>\w+)'"
    ),
)


def check_old_tests(
    context: GateContext, base: TestRun, assertions: Evidence, reported: Collection[str]
) -> list[Finding]:
    """`reported` holds the tests and functions that already have a finding of this gate."""
    overlay = _restore_test_files(context, base, assertions) | _restore_doctests(context, base)
    tests = [
        test
        for test in _find_affected_tests(context, base, overlay)
        if test not in reported and base.get_function(test) not in reported
    ]
    put_back = {path for path, file in overlay.items() if file == context.base.tree.get(path)}
    # With the whole patch put back, the run would only repeat the base's.
    if not tests or put_back == set(context.patch.changes):
        return []
    run = _run_old_tests(context, base, tests, overlay)
    if base.runner == "command" and None in overlay.values() and _failed_as_a_whole(run):
        # The candidate's build files may name the test files that it adds.
        overlay = {path: file for path, file in overlay.items() if file}
        run = _run_old_tests(context, base, tests, overlay)
    functions = {Succession.model_validate(row).test_id for row in assertions.rows}
    edited = [*functions, *(test for test in tests if base.get_function(test) in functions)]
    reasons = _explain_failures(run, tests, edited)
    if reasons and (updated := update_old_tests(context, overlay)) != overlay:
        # A fixture that cannot find a renamed function may leave state that fails other tests.
        overlay, run = updated, _run_old_tests(context, base, tests, updated)
        reasons = _drop_mended(reasons, run, tests, edited)
    rerunner = Rerunner(context, base, {test: test for test in reasons}, base.runner, overlay)
    failed = list(reasons)
    if failed and base.runner != "command":
        failed = _drop_order_dependent(rerunner, failed)
    rulings = rerunner.make_judge().judge_new_failures(failed)
    found: dict[str, Finding] = {}
    for test in failed:
        if rulings[test].blames_patch:
            one = _report(context, test, base.get_function(test), reasons[test], assertions)
        else:
            one = report_flaky(test, rulings[test].detail)
        found.setdefault(one.id, one)
    return list(found.values())


def _run_old_tests(
    context: GateContext, base: TestRun, tests: list[str], overlay: Changes
) -> TestRun:
    return run_tests(
        context.candidate,
        context.settings,
        select=tests,
        overlay=overlay,
        runner=base.runner,
        timeout=compute_time_limit(context, base),
        tolerated=base.tolerated,
    )


def _drop_mended(
    reasons: dict[str, str], updated: TestRun, tests: list[str], edited: list[str]
) -> dict[str, str]:
    """Keep the failures that remain in the run of the updated tests, with their reasons there.

    A call that does not fit keeps its first reason, which names the function as the base does.
    """
    remaining = _explain_failures(updated, tests, edited)
    clearer = {test: why for test, why in remaining.items() if not WRONG_FORM_OF_CALL.search(why)}
    return {
        test: clearer.get(test, reason)
        for test, reason in reasons.items()
        if test in remaining or updated.outcomes.get(test) not in PASSING
    }


def _failed_as_a_whole(run: TestRun) -> bool:
    return bool(run.ending) or run.outcomes.get(WHOLE_COMMAND) in FAILING


def _drop_order_dependent(rerunner: Rerunner, failed: list[str]) -> list[str]:
    """A test that the base also fails alone counts only if it fails in the whole suite."""
    need_the_rest = rerunner.run_on_base(failed, whole=False, number=0)
    if need_the_rest:
        need_the_rest -= rerunner.run_on_candidate(sorted(need_the_rest), whole=True, number=0)
    return [test for test in failed if test not in need_the_rest]


def _restore_test_files(
    context: GateContext, base: TestRun, assertions: Evidence
) -> dict[str, File | None]:
    """Return the base's version of each changed test file.

    Rewritten snapshots are left out, since the assertions gate already asks for a decision on them.
    """
    rewritten = {one.test_id for one in assertions.findings if one.kind == REWRITTEN}
    layout = context.base.layout
    paths = [
        path
        for path in context.patch.changes
        if layout.is_test(path)
        or (base.runner == "command" and is_test_in_any_language(layout, path))
    ]
    return {path: context.base.tree.get(path) for path in paths if path not in rewritten}


def _restore_doctests(context: GateContext, base: TestRun) -> dict[str, File | None]:
    with_tests = files_of(base.tests_that(PASSING))
    overlay: dict[str, File | None] = {}
    for path, new in context.patch.changes.items():
        old = context.base.tree.get(path)
        if not (old and new and path in with_tests) or context.base.layout.is_test(path):
            continue
        if restored := give_doctests(context, path, old, new):
            overlay[path] = restored
    return overlay


def _find_affected_tests(
    context: GateContext, base: TestRun, overlay: dict[str, File | None]
) -> list[str]:
    """Return the tests in the restored files, or all if a helper, fixture or snapshot is one."""
    passed = base.tests_that(PASSING)
    edited = {path for path, old in overlay.items() if old or path.endswith("conftest.py")}
    if base.runner == "command":
        # The command may fail as a whole, though on the base only its tests had results.
        whole = [] if base.signalled_failure else [WHOLE_COMMAND]
        return list(dict.fromkeys([*passed, *whole])) if edited else []
    if edited.difference(files_of(base.outcomes)):
        return passed
    return [test for test in passed if test.partition("::")[0] in edited]


def _explain_failures(run: TestRun, tests: list[str], edited: list[str]) -> dict[str, str]:
    """Return the reason for each failure.

    A file that no longer imports counts against the tests that the patch edited in it, since the
    others ran as they were. If the patch edited none, it counts against the file.
    """
    reasons = {
        test: quote_failure(run, test) for test in tests if run.outcomes.get(test) in FAILING
    }
    for path in run.uncollected:
        inside = {test for test in edited if test.startswith((f"{path}::", f"{path}/"))}
        blamed = [test for test in tests if test in inside] if inside else [path]
        reasons |= dict.fromkeys(blamed, quote_failure(run, path))
    if run.ending:
        whole = WHOLE_COMMAND if run.runner == "command" else tests[0].partition("::")[0]
        reasons[run.running or whole] = f": the run {run.ending}"
    return reasons


def _report(
    context: GateContext, test: str, function: str, reason: str, assertions: Evidence
) -> Finding:
    rewritten = any(
        one.kind == REWRITTEN and strip_parameters(one.test_id or "") == function
        for one in assertions.findings
    )
    message = f"the base's version of {test} fails on the new code{reason}"
    finding = make_finding("rewritten-test" if rewritten else "old-test-fails", function, message)
    if _lacks_a_private_name(context, reason) or _miscalls_a_private_function(
        context, test, reason
    ):
        return finding.model_copy(update={"blocking": False})
    return finding


def _lacks_a_private_name(context: GateContext, reason: str) -> bool:
    """The test had to follow private code that has moved, and this says nothing of behaviour."""
    found = next(filter(None, (pattern.search(reason) for pattern in MISSING_NAMES)), None)
    if not found:
        return False
    module, name = found["module"], found.groupdict().get("name", "")
    if looks_private(module) or looks_private(name):
        return True
    project, key = get_base_project(context), f"{module}:{name}"
    symbol = project.find(key)
    if symbol and symbol.kind == "import" and "attribute" in found[0]:
        # A mock replaces a name where it is imported, so it has to follow when the import moves.
        importer = project.modules[symbol.path]
        return not (importer.is_package or name in (importer.exports or ()))
    return bool(symbol and symbol.kind == "alias") or project.is_internal(key)


def _miscalls_a_private_function(context: GateContext, test: str, reason: str) -> bool:
    """The test calls a private function itself, and had to follow its new parameters."""
    found, path = WRONG_FORM_OF_CALL.search(reason), test.partition("::")[0]
    if not (found and path in context.base.tree):
        return False
    project, source = get_base_project(context), context.base.tree[path].data
    functions = [s for s in project.symbols() if s.kind == "function" and s.name == found["name"]]
    return bool(functions) and all(
        _is_private(one, project)
        and f"{one.owner if one.member in CONSTRUCTORS else one.member}(".encode() in source
        for one in functions
    )


def _is_private(function: Symbol, project: Project) -> bool:
    owner = project.owner(function)
    offering = project.family(owner) if owner else [function]
    is_hidden = looks_private(function.module or "") and not any(map(project.public_name, offering))
    return is_hidden or looks_private(function.name) or project.is_internal(function.key)
