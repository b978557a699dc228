"""Compares what two trees ask of the code. It needs their files and a parser, nothing else."""

from collections.abc import Iterator
from functools import cached_property

from patchgate.core.models.evidence import Evidence, Finding, Gap
from patchgate.core.project.pytest_config import CONFIG_FILES
from patchgate.tasks.gates.assertions.absences import Absences
from patchgate.tasks.gates.assertions.case_files import case_file_findings
from patchgate.tasks.gates.assertions.configuration import configuration_findings
from patchgate.tasks.gates.assertions.doctests import Doctests, doctest_findings
from patchgate.tasks.gates.assertions.edits import shape, untouched
from patchgate.tasks.gates.assertions.hooks import hook_findings, loaded_plugins
from patchgate.tasks.gates.assertions.judging.losses import findings_of
from patchgate.tasks.gates.assertions.judging.matching import Matching
from patchgate.tasks.gates.assertions.judging.vocabulary import Vocabulary
from patchgate.tasks.gates.assertions.reach import Reach
from patchgate.tasks.gates.assertions.reading.collection import definitions
from patchgate.tasks.gates.assertions.reading.modules import Project
from patchgate.tasks.gates.assertions.reading.tests import Test, read_tests
from patchgate.tasks.gates.assertions.selection import Selection
from patchgate.tasks.gates.assertions.snapshots import snapshot_findings
from patchgate.tasks.gates.assertions.strategies import profile_findings, strategy_findings

_FLATTEN = "Move the nested expression into smaller parts, or review this test by hand."


class Comparison:
    def __init__(self, base: Project, candidate: Project, changed: list[str]) -> None:
        self._base, self._candidate = self._sides = base, candidate
        self._changed = sorted(changed)
        self._selections = Selection(base, base.tree), Selection(candidate, base.tree)
        self._reach = Reach(self._sides)
        self._too_deep: list[str] = []

    @cached_property
    def _dependent(self) -> set[str]:
        """The test modules that something outside them may have changed."""
        old, new = (selection.criteria for selection in self._selections)
        return self._reach.dependents(self._changed) if old == new else self._reach.files

    @cached_property
    def _unparsed(self) -> list[str]:
        paths = sorted(self._dependent | self._reach.files.intersection(self._changed))
        for side in self._sides:
            side.fetch({*paths, *(each for path in paths for each in side.surroundings(path))})
        return [p for p in paths if any(p in s.tree and not s.syntax(p) for s in self._sides)]

    @cached_property
    def _paths(self) -> list[str]:
        # What imports a broken module is broken too, and the build gate says so.
        tree = self._candidate.tree
        broken = [p for p in self._unparsed if p in tree and not self._candidate.syntax(p)]
        paths = self._dependent | self._reach.files.intersection(self._changed)
        return sorted(paths - {*broken, *self._reach.dependents(broken)})

    def _read(self, path: str) -> tuple[dict[str, Test], dict[str, Test]]:
        """The module's tests that differ between the sides."""
        sides = list(zip(self._sides, self._selections, strict=True))
        found = [list(definitions(side, path, selection.naming)) for side, selection in sides]
        same = set() if path in self._dependent else untouched(*found)
        old, new = (
            read_tests(side, [test for test in tests if test.id not in same], selection.excluded)
            for (side, selection), tests in zip(sides, found, strict=True)
        )
        for name in sorted(old.keys() & new.keys()):
            alike = old[name].fingerprint == new[name].fingerprint
            alike = alike and shape([old[name].node]) == shape([new[name].node])
            deep = old[name].too_deep or new[name].too_deep
            if deep and not alike:
                self._too_deep.append(name)
            if deep or alike:
                del old[name], new[name]
        return old, new

    @cached_property
    def _tests(self) -> tuple[dict[str, Test], dict[str, Test]]:
        old, new = {}, {}
        for path in self._paths:
            try:
                before, after = self._read(path)
            except RecursionError:
                self._too_deep.append(path)
            else:
                old |= before
                new |= after
        return old, new

    def touched(self) -> list[str]:
        """The candidate's tests that are new or edited."""
        return list(self._tests[1])

    def evidence(self) -> Evidence:
        old, new = self._tests
        readable = sorted(set(self._paths) - set(self._too_deep))
        absences = Absences(self._base, self._candidate, readable, new)
        words = Vocabulary(self._base, self._candidate, self._changed)
        matching = Matching(list(old.values()), list(new.values()), words)
        findings, rows = [], []
        for test in old.values():
            heirs = list(matching.heirs[test])
            findings += findings_of(test, matching.wanted[test], heirs, absences.of(test, heirs))
            findings += strategy_findings(test, heirs)
            change = "edited" if test.id in new else "moved" if heirs else "deleted"
            rows.append({"test_id": test.id, "successors": [h.id for h in heirs], "change": change})
        findings += self._outside_tests(set(readable))
        deep = (f"{name} is nested too deeply to compare." for name in self._too_deep)
        return Evidence(
            summary=_summary(len(old), len(new.keys() - old.keys()), findings),
            findings=list({finding.id: finding for finding in findings}.values()),
            rows=rows,
            gaps=[Gap(cause=cause, remedy=_FLATTEN) for cause in deep],
            not_judged=[
                f"{p} does not parse, so its tests were not compared." for p in self._unparsed
            ],
        )

    def _outside_tests(self, readable: set[str]) -> Iterator[Finding]:
        base, candidate, changed = self._base, self._candidate, self._changed
        old, new = (selection.options for selection in self._selections)
        config = [path for path in changed if path in CONFIG_FILES]
        if config:
            yield from configuration_findings(old, new, config[0])
        plugins = loaded_plugins(candidate, new, changed)
        yield from hook_findings(
            base, candidate, [*sorted(readable.intersection(changed)), *plugins]
        )
        yield from snapshot_findings(base.tree, candidate.tree, base.layout, changed)
        yield from case_file_findings(base.tree, candidate.tree, base.layout, changed)
        yield from profile_findings(base, candidate, sorted(readable.intersection(changed)))
        documents = changed if old.flags == new.flags else sorted({*base.tree, *changed})
        yield from doctest_findings(Doctests(base, old), Doctests(candidate, new), documents)


def _summary(changed: int, added: int, findings: list[Finding]) -> str:
    if findings:
        count = len({finding.test_id for finding in findings})
        return f"{count} {'test asks' if count == 1 else 'tests ask'} less"
    if not changed and not added:
        return "no test changed"
    return f"{changed} changed and {added} new tests ask no less"
