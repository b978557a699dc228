"""Runs the tests that a patch adds, edits or mends. Their calls are closest to its change."""

import re
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from patchgate.containers.guest.testing.ids import files_of, is_selected
from patchgate.containers.protocol.replay import RecordDoctests
from patchgate.core.patch.tree import Changes, Tree
from patchgate.tasks.analysis.doctest_edits import give_new_doctests_to_base
from patchgate.tasks.analysis.inputs.recorded import make_observer_options, sample_evenly
from patchgate.tasks.analysis.inputs.recorded_calls import RecordedCase, RecordingParser
from patchgate.tasks.analysis.slice import Slice
from patchgate.tasks.analysis.testrun import Observer, TestRun, get_base_suite, run_tests
from patchgate.tasks.analysis.testrun.result import FAILING, Outcome
from patchgate.tasks.analysis.testrun.shared import compute_time_limit
from patchgate.tasks.analysis.touched_tests import find_touched_tests
from patchgate.tasks.analysis.variants.reading import get_reader
from patchgate.tasks.context.gate_context import GateContext, Side

TEST_SECONDS = 300
SPARE_SECONDS = 5
SLOWER_ON_THE_BASE = 3
MAX_HANGS = 3
NEVER_ENDS = "it hangs or ends the process"
MAX_FILES_RUN_FOR_DATA = 10
MAX_FAILING_TESTS = 40
NEW_NAME = re.compile(
    r"^(NameError|ImportError|ModuleNotFoundError)|unexpected keyword argument"
    r"|positional arguments? but|(module|type object) '[\w.]+' has no attribute"
)
MAKES_TESTS = re.compile(rb"pytest_generate_tests|(?<![\w.])setattr\(")
NOT_RUN = TestRun(runner="command", finished=True)


@dataclass(frozen=True)
class PatchTests:
    now: TestRun
    """The added, edited and mended tests on the candidate."""
    was: TestRun
    """The same tests on the base's code."""
    files: Changes
    """The patch's changes to test files, which the base needs in order to run those tests."""
    cases: list[RecordedCase] = field(default_factory=list)
    """The calls that they, and the edited docstring examples, make into the slice."""
    unreplayable: list[str] = field(default_factory=list)
    """Those of the tests with a call that could not be written as a recipe."""
    need_new_names: list[str] = field(default_factory=list)
    """The test files that import something which the base lacks."""

    def hangs_on_base(self, test: str) -> bool:
        return self.was.messages.get(test) == NEVER_ENDS

    def needs_new_code(self, test: str) -> bool:
        """Tell whether it fails on the base only for want of a new name or parameter."""
        return test not in self.was.outcomes or bool(
            NEW_NAME.search(self.was.messages.get(test, ""))
        )

    @property
    def declaring(self) -> list[str]:
        """The tests that pass on the candidate and do not on the base."""
        passing = self.now.tests_that(("passed",))
        failing = ("failed", "error")
        return sorted(test for test in passing if self.was.outcomes.get(test, "error") in failing)


def get_patch_tests(context: GateContext, patch_slice: Slice) -> PatchTests:
    return context.once("patch-tests", lambda: _run(context, patch_slice))


def list_new_failing_tests(context: GateContext, tests: PatchTests) -> list[str]:
    """Return the tests that the patch adds and that fail, such as for a newer dependency."""
    failing = tests.now.tests_that(FAILING)
    return sorted(test for test in failing if test not in get_base_suite(context).outcomes)


def _run(context: GateContext, patch_slice: Slice) -> PatchTests:
    candidate, settings = context.candidate, context.settings
    is_test = candidate.layout.is_test
    files = {path: file for path, file in context.patch.changes.items() if is_test(path)}
    selected = [*_select_tests(context, patch_slice, files)] if files else []
    selected += _list_tests_with_hidden_edits(context, patch_slice, files, selected)
    doctests = give_new_doctests_to_base(context)
    selected += _list_newly_failing(context, sorted(doctests), {**files, **doctests})
    selected += _list_mended_tests(context, patch_slice, selected)
    documented = _list_modules_with_new_examples(context, patch_slice)
    if not (selected or documented):
        return PatchTests(NOT_RUN, NOT_RUN, files)
    changed = (change.new for change in patch_slice.changes)
    targets = {symbol.key for symbol in changed if symbol and symbol.kind == "function"}
    targets.update(function.key for impact in patch_slice.impacts for function in impact.functions)
    options = make_observer_options(candidate, patch_slice.candidate, targets=sorted(targets))
    now = was = NOT_RUN
    tolerant: Changes = {}
    if selected:
        observer = Observer("recording.recorder", options)
        now = run_tests(
            candidate, settings, select=selected, observer=observer, timeout=TEST_SECONDS
        )
        was = _run_on_base(context, selected, {**files, **doctests}, now)
        # One new name in an import fails every test of its file, which says nothing of most.
        packages, reader = patch_slice.candidate.packages, get_reader(context)
        stopped = (t for t, why in was.messages.items() if reader.lacks_an_expected_error(t, why))
        paths = files_of([*was.uncollected, *stopped])
        if tolerant := reader.tolerate_missing_names(paths, packages):
            files = {**files, **tolerant}
            was = _run_on_base(context, selected, {**files, **doctests}, now)
    observations = list(now.observations)
    if documented:
        observations.append(candidate.call(RecordDoctests(options=options, modules=documented)))
    recorded = (case for seen in observations if seen for case in seen["cases"])
    cases = list(map(RecordingParser("candidate").parse_case, recorded))
    by_function = (seen["unreplayable"].values() for seen in observations if seen)
    unreplayable = {test for some in by_function for tests in some for test in tests}
    return PatchTests(now, was, files, cases, sorted(unreplayable), list(tolerant))


def _run_on_base(
    context: GateContext, selected: list[str], files: Changes, now: TestRun
) -> TestRun:
    """If the patch fixes a hang, its test never ends. That one fails, and the rest go on."""
    seconds = SPARE_SECONDS + SLOWER_ON_THE_BASE * now.seconds
    outcomes: dict[str, Outcome] = {}
    messages: dict[str, str] = {}
    for _ in range(MAX_HANGS):
        run = run_tests(
            context.base, context.settings, select=selected, overlay=files, timeout=seconds
        )
        outcomes |= run.outcomes
        messages |= run.messages
        if not run.running:
            break
        outcomes[run.running], messages[run.running] = "failed", NEVER_ENDS
        selected = [test for test in now.outcomes if test not in outcomes]
    return TestRun(runner=now.runner, finished=True, outcomes=outcomes, messages=messages)


def _select_tests(context: GateContext, patch_slice: Slice, files: Changes) -> list[str]:
    touched = find_touched_tests(context)
    holding_tests = set(files_of(touched))
    others = (path for path, file in files.items() if file and path not in holding_tests)
    if not any(_is_data(context.candidate, path, holding_tests) for path in others):
        return touched
    # Tests may be made from a data file. Any test file that reaches the change could read it.
    reaching = files_of(_get_reaching_tests(context, patch_slice))
    return [*touched, *sorted(reaching)[:MAX_FILES_RUN_FOR_DATA]]


def _list_tests_with_hidden_edits(
    context: GateContext, patch_slice: Slice, files: Changes, selected: list[str]
) -> list[str]:
    """Return the tests that newly fail on the base, though reading them shows no edit.

    A hook or a loop may make them from a table, or they may read their rows from a docstring.
    """
    with_known_edits = set(files_of(selected))
    unclear = {
        path
        for path, file in files.items()
        if file and path not in selected and context.candidate.layout.is_test_module(path)
        if path not in with_known_edits or MAKES_TESTS.search(file.data)
    }
    reaching = files_of(_get_reaching_tests(context, patch_slice)) if unclear else []
    paths = sorted(path for path in unclear if path in reaching or path not in context.base.tree)
    return _list_newly_failing(context, paths, files)


def _list_newly_failing(context: GateContext, paths: list[str], files: Changes) -> list[str]:
    """Return the tests in these paths that fail on the base only once it has the given files."""
    suite = get_base_suite(context)
    if not paths or suite.runner == "command":
        return []
    seconds = compute_time_limit(context, suite)
    run = run_tests(context.base, context.settings, select=paths, overlay=files, timeout=seconds)
    failing = {*run.tests_that(FAILING), *filter(None, [run.running])} - {*run.uncollected}
    return sorted(test for test in failing if suite.outcomes.get(test) not in FAILING)


def _list_mended_tests(context: GateContext, patch_slice: Slice, selected: list[str]) -> list[str]:
    """Return old tests of the changed code that fail on the base and pass now.

    The team has asked for what they pin, so the patch needs no second test for it.
    """
    suite, selection = get_base_suite(context), set(selected)
    failing = {test for test in suite.tests_that(FAILING) if not is_selected(test, selection)}
    if not failing or not (failing := failing & _get_reaching_tests(context, patch_slice)):
        return []
    tried = sample_evenly(suite.drop_slowest(failing), MAX_FAILING_TESTS)
    run = run_tests(context.candidate, context.settings, select=tried, timeout=TEST_SECONDS)
    return [test for test in tried if run.outcomes.get(test) == "passed"]


def _get_reaching_tests(context: GateContext, patch_slice: Slice) -> set[str]:
    def find() -> set[str]:
        suite = get_base_suite(context)
        return {
            test
            for impact in patch_slice.impacts
            for function in impact.functions
            for test in suite.tests_covering(function.path, function.line, function.end)
        }

    return context.once("tests that reach the slice", find)


def _is_data(side: Side, path: str, holding_tests: set[str]) -> bool:
    """So is Python that no edited test names, such as a sample that a linter's tests look up."""
    if not path.endswith(".py"):
        return True
    stem = PurePosixPath(path).stem
    if side.layout.is_test_module(path) or stem == "__init__":
        return False
    name = re.compile(rb"\b%s\b" % re.escape(stem.encode()))
    return not any(name.search(side.tree[one].data) for one in holding_tests if one in side.tree)


def _list_modules_with_new_examples(context: GateContext, patch_slice: Slice) -> list[str]:
    modules = patch_slice.candidate.modules
    return sorted(
        name
        for path in context.patch.changes
        if path in modules and (name := modules[path].name)
        if _list_examples(context.candidate.tree, path) - _list_examples(context.base.tree, path)
    )


def _list_examples(tree: Tree, path: str) -> set[bytes]:
    lines = map(bytes.strip, tree[path].data.splitlines()) if path in tree else ()
    return {line for line in lines if line.startswith((b">>> ", b"... "))}
