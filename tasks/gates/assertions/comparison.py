"""Compares what two trees ask of the code. It needs their files and a parser, nothing else."""

import ast
from collections.abc import Iterator
from functools import cached_property

from ....core.evidence import Evidence, Finding, Gap
from ....core.pytest_config import CONFIG_FILES
from .configuration import configuration_findings
from .doctests import Doctests, doctest_findings
from .hooks import hook_findings
from .judging.losses import findings_of
from .judging.matching import Matching
from .judging.vocabulary import Vocabulary
from .reach import affected
from .reading.modules import Project
from .reading.tests import Test, read_tests
from .selection import Selection
from .snapshots import snapshot_findings

_SELECTING = ("testpaths", "python_files", "python_classes", "python_functions", "norecursedirs")
_SELECTING_FLAGS = ("-k", "-m", "--deselect", "--ignore", "--ignore-glob")


class Comparison:
    def __init__(self, base: Project, candidate: Project, changed: list[str]) -> None:
        self._base, self._candidate = self._sides = base, candidate
        self._changed = sorted(changed)
        self._selections = Selection(base, base.tree), Selection(candidate, base.tree)
        self._unparsed: list[str] = []
        self._too_deep: list[str] = []

    @cached_property
    def _paths(self) -> list[str]:
        """The test modules that have to be read, and that both sides can parse."""
        old, new = (
            (o.paths, [*map(o.settings.get, _SELECTING)], [*map(o.values, _SELECTING_FLAGS)])
            for o in (selection.options for selection in self._selections)
        )
        every = [path for side in self._sides for path in side.test_files]
        paths = affected([*self._sides], self._changed if old == new else every)
        for side in self._sides:
            side.fetch({*paths, *(c for path in paths for c in side.surroundings(path))})
        for path in paths:
            if any(path in side.tree and side.syntax(path) is None for side in self._sides):
                self._unparsed.append(path)
        # What imports a broken module is broken too, and the build gate says so.
        broken = [
            p for p in self._unparsed if p in self._candidate.tree and not self._candidate.syntax(p)
        ]
        unread = set(affected([*self._sides], broken))
        return [path for path in paths if path not in unread]

    @cached_property
    def _tests(self) -> tuple[dict[str, Test], dict[str, Test]]:
        old, new = {}, {}
        for path in self._paths:
            try:
                found = [
                    {t.id: t for t in read_tests(side, path, selection.naming, selection.excluded)}
                    for side, selection in zip(self._sides, self._selections, strict=True)
                ]
            except RecursionError:
                self._too_deep.append(path)
                continue
            old |= found[0]
            new |= found[1]
        return old, new

    @cached_property
    def _differing(self) -> tuple[list[Test], list[Test]]:
        old, new = self._tests
        same = {name for name in old.keys() & new.keys() if _unchanged(old[name], new[name])}
        deep = {
            name for name in old.keys() & new.keys() if old[name].too_deep or new[name].too_deep
        }
        self._too_deep += sorted(deep - same)
        settled = same | deep
        before, after = ([t for t in side.values() if t.id not in settled] for side in (old, new))
        return before, after

    def touched(self) -> list[str]:
        """The candidate's tests that are new or edited."""
        return [test.id for test in self._differing[1]]

    def evidence(self) -> Evidence:
        old, new = self._differing
        matching = Matching(old, new, Vocabulary(*self._sides, self._changed))
        findings, rows = [], []
        for test in old:
            heirs = list(matching.heirs[test])
            findings += findings_of(test, matching.wanted[test], heirs, self._absence(test, heirs))
            change = "edited" if test.id in self._tests[1] else "moved" if heirs else "deleted"
            rows.append({"test_id": test.id, "successors": [h.id for h in heirs], "change": change})
        findings += self._outside_tests()
        added = sum(test.id not in self._tests[0] for test in new)
        return Evidence(
            summary=_summary(len(old), added, findings),
            findings=list({finding.id: finding for finding in findings}.values()),
            rows=rows,
            gaps=[
                Gap(cause=f"{name} is nested too deeply to compare.", remedy=_FLATTEN)
                for name in self._too_deep
            ],
            not_judged=[
                f"{path} does not parse, so its tests were not compared." for path in self._unparsed
            ],
        )

    def _absence(self, test: Test, heirs: list[Test]) -> str:
        """How the test's definition went missing, if it did."""
        path, *names = test.id.split("::")
        if test.id in self._tests[1] or heirs:
            hidden = (path, names[-1]) in self._shadowed or (path, names[0]) in self._shadowed
            return "test-shadowed" if hidden else ""
        if (path, names[-1]) in self._shadowed or (path, names[0]) in self._shadowed:
            return "test-shadowed"
        return "test-uncollected" if _body(test.node) in self._bodies else "test-deleted"

    @cached_property
    def _shadowed(self) -> set[tuple[str, str]]:
        """The names that a file defines twice on the candidate, but not on the base."""
        old, new = (
            {(path, name) for path in self._paths for name in _defined_twice(side, path)}
            for side in self._sides
        )
        return new - old

    @cached_property
    def _bodies(self) -> set[int]:
        """The candidate's functions that are not tests."""
        collected = {test.node for test in self._tests[1].values()}
        trees = filter(None, map(self._candidate.syntax, self._paths))
        functions = (n for tree in trees for n in ast.walk(tree) if isinstance(n, _FUNCTIONS))
        return {_body(node) for node in functions if node not in collected}

    def _outside_tests(self) -> Iterator[Finding]:
        base, candidate, changed = self._base, self._candidate, self._changed
        old, new = (selection.options for selection in self._selections)
        config = [path for path in changed if path in CONFIG_FILES]
        if config:
            yield from configuration_findings(old, new, config[0])
        yield from hook_findings(base, candidate, self._plugins())
        yield from snapshot_findings(base.tree, candidate.tree, base.layout, changed)
        doctests = Doctests(base, old), Doctests(candidate, new)
        yield from doctest_findings(
            *doctests, [*base.tree] if config and old.flags != new.flags else changed
        )

    def _plugins(self) -> list[str]:
        """Changed test code, and changed source that has hooks of pytest's."""
        readable, tree = set(self._paths) - set(self._too_deep), self._candidate.tree
        return [
            path
            for path in self._changed
            if path in readable
            or (
                path.endswith(".py")
                and path in tree
                and path not in self._candidate.test_files
                and b"def pytest_" in tree[path].data
                and self._loaded(path)
            )
        ]

    def _loaded(self, path: str) -> bool:
        """Whether the run loads this source file as a plugin."""
        name = path.removesuffix(".py").rpartition("/")[2]
        tree = self._candidate.tree
        conftests = (p for p in self._candidate.test_files if p.endswith("conftest.py"))
        named = " ".join([*self._selections[1].options.values("-p"), *map(tree.text, conftests)])
        return name in named


_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_FLATTEN = "Move the nested expression into smaller parts, or review this test by hand."


def _unchanged(old: Test, new: Test) -> bool:
    return old.fingerprint == new.fingerprint and _body(old.node) == _body(new.node)


def _body(function: ast.AST) -> int:
    """The same for two functions with the same statements, docstrings aside."""
    body = getattr(function, "body", [])
    statements = body if isinstance(body, list) else [body]
    code = (
        s
        for s in statements
        if not isinstance(getattr(s, "value", s), ast.Constant) or not isinstance(s, ast.Expr)
    )
    nodes = (node for statement in code for node in ast.walk(statement))
    return hash(
        tuple(
            (
                type(node),
                *(
                    repr(v) if not isinstance(v, int) else hex(v)
                    for _, v in ast.iter_fields(node)
                    if not isinstance(v, ast.AST | list)
                ),
            )
            for node in nodes
        )
    )


def _defined_twice(side: Project, path: str) -> Iterator[str]:
    if path in side.tree:
        module = side.frame(path)
        yield from module.shadowed
        for value in module.names.values():
            if value.kind == "class":
                yield from value.payload.body.shadowed


def _summary(changed: int, added: int, findings: list[Finding]) -> str:
    if findings:
        count = len({finding.test_id for finding in findings})
        return f"{count} {'test asks' if count == 1 else 'tests ask'} less"
    if not changed and not added:
        return "no test changed"
    return f"{changed} changed and {added} new tests ask no less"
