"""Finds the tests that differ between the base and the candidate."""

from patchgate.tasks.analysis.testcode.collection import collect_tests
from patchgate.tasks.analysis.testcode.edits import find_untouched, hash_syntax
from patchgate.tasks.analysis.testcode.import_graph import ImportGraph
from patchgate.tasks.analysis.testcode.modules import TestCode
from patchgate.tasks.analysis.testcode.selection import PytestSelection
from patchgate.tasks.analysis.testcode.tracing import TracedTest, trace_tests

TestsById = dict[str, TracedTest]


class ChangedTests:
    """The tests that a patch adds, edits or removes. Unchanged tests are left out.

    A test counts as edited if its own code differs, or if it checks something else because a
    helper, a fixture or the configuration changed.
    """

    def __init__(self, base: TestCode, candidate: TestCode, changed_paths: list[str]) -> None:
        self.base = base
        self.candidate = candidate
        self.changed_paths = sorted(changed_paths)
        self.base_selection = PytestSelection(base, base.tree)
        self.candidate_selection = PytestSelection(candidate, base.tree)
        self.old: TestsById = {}
        """The base's version of each test that is edited or gone."""
        self.new: TestsById = {}
        """The candidate's version of each test that is edited or new."""
        self.too_deep: list[str] = []
        """The tests and modules that are nested too deeply to be followed."""

        graph = ImportGraph([base, candidate])
        if self.base_selection.criteria == self.candidate_selection.criteria:
            dependents = graph.find_dependents(self.changed_paths)
        else:
            dependents = graph.files
        affected = dependents | graph.files.intersection(changed_paths)
        self.unparsed = self._find_unparsed(affected)
        """The affected test files that do not parse on one of the sides."""

        # What imports a broken module is broken too, and the build gate reports that.
        broken = [p for p in self.unparsed if p in candidate.tree and not candidate.parse(p)]
        paths = affected - {*broken, *graph.find_dependents(broken)}
        for path in sorted(paths):
            try:
                self._compare_module(path, is_dependent=path in dependents)
            except RecursionError:
                self.too_deep.append(path)
        self.compared_paths = sorted(paths.difference(self.too_deep))
        """The test files that were read on both sides."""

    def _find_unparsed(self, paths: set[str]) -> list[str]:
        sides = (self.base, self.candidate)
        for side in sides:
            conftests = (conftest for path in paths for conftest in side.find_conftests(path))
            side.parse_together({*paths, *conftests})
        return [
            path
            for path in sorted(paths)
            if any(path in side.tree and not side.parse(path) for side in sides)
        ]

    def _compare_module(self, path: str, *, is_dependent: bool) -> None:
        """`is_dependent` says that something outside the module may have changed its tests."""
        before = list(collect_tests(self.base, path, self.base_selection.naming))
        after = list(collect_tests(self.candidate, path, self.candidate_selection.naming))
        if not is_dependent:
            untouched = find_untouched(before, after)
            before = [test for test in before if test.id not in untouched]
            after = [test for test in after if test.id not in untouched]
        old = trace_tests(self.base, before, self.base_selection.find_exclusion)
        new = trace_tests(self.candidate, after, self.candidate_selection.find_exclusion)
        for test_id in sorted(old.keys() & new.keys()):
            is_same = _is_same_test(old[test_id], new[test_id])
            is_too_deep = old[test_id].too_deep or new[test_id].too_deep
            if is_too_deep and not is_same:
                self.too_deep.append(test_id)
            if is_too_deep or is_same:
                del old[test_id], new[test_id]
        self.old |= old
        self.new |= new


def _is_same_test(old: TracedTest, new: TracedTest) -> bool:
    return old.fingerprint == new.fingerprint and hash_syntax([old.node]) == hash_syntax([new.node])
