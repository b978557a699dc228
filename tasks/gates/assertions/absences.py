"""How a test went missing: deleted, hidden by a namesake, or still there but not collected."""

import ast
from collections.abc import Iterator
from functools import cached_property

from patchgate.tasks.gates.assertions.edits import shape
from patchgate.tasks.gates.assertions.reading.modules import Project
from patchgate.tasks.gates.assertions.reading.tests import Test


class Absences:
    def __init__(
        self, base: Project, candidate: Project, paths: list[str], new: dict[str, Test]
    ) -> None:
        self._base, self._candidate = base, candidate
        self._paths = paths
        self._new = new

    def of(self, test: Test, heirs: list[Test]) -> str:
        """The kind of finding, or nothing when the test's definition lives on."""
        path, *names = test.id.split("::")
        if any((path, name) in self._shadowed for name in names):
            return "test-shadowed"
        if heirs:
            return ""
        return "test-uncollected" if _body(test.node) in self._idle_bodies else "test-deleted"

    @cached_property
    def _shadowed(self) -> set[tuple[str, str]]:
        """The names that a file defines twice on the candidate, but not on the base."""
        old, new = (
            {(path, name) for path in self._paths for name in _defined_twice(side, path)}
            for side in (self._base, self._candidate)
        )
        return new - old

    @cached_property
    def _idle_bodies(self) -> set[int]:
        collected = {test.node for test in self._new.values()}
        trees = filter(None, map(self._candidate.syntax, self._paths))
        nodes = (node for tree in trees for node in ast.walk(tree) if node not in collected)
        return {_body(n) for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)}


def _body(function: ast.AST) -> int:
    return shape([function] if isinstance(function, ast.Lambda) else getattr(function, "body", []))


def _defined_twice(side: Project, path: str) -> Iterator[str]:
    if path in side.tree:
        module = side.frame(path)
        yield from module.shadowed
        for value in module.names.values():
            if value.kind == "class":
                yield from value.payload.body.shadowed
