"""Tells how a test went missing: deleted, hidden by a namesake, or no longer collected."""

import ast
from collections.abc import Iterator
from functools import cached_property

from patchgate.tasks.analysis.testcode.changes import ChangedTests
from patchgate.tasks.analysis.testcode.edits import hash_syntax
from patchgate.tasks.analysis.testcode.modules import TestCode
from patchgate.tasks.gates.assertions.judging.matching import Fate


class Absences:
    def __init__(self, changes: ChangedTests) -> None:
        self._base, self._candidate = changes.base, changes.candidate
        self._paths = changes.compared_paths
        self._new = changes.new

    def explain(self, fate: Fate) -> str:
        """Return the kind of finding for a missing test, or "" if the test lives on."""
        path, *names = fate.test.id.split("::")
        if any((path, name) in self._shadowed for name in names):
            return "test-shadowed"
        if fate.successors:
            return ""
        if _hash_body(fate.test.node) in self._uncollected_bodies:
            return "test-uncollected"
        return "test-deleted"

    @cached_property
    def _shadowed(self) -> set[tuple[str, str]]:
        """The names that a file defines twice on the candidate, but not on the base."""
        old, new = (
            {(path, name) for path in self._paths for name in _find_redefined_names(side, path)}
            for side in (self._base, self._candidate)
        )
        return new - old

    @cached_property
    def _uncollected_bodies(self) -> set[int]:
        collected = {test.node for test in self._new.values()}
        trees = filter(None, map(self._candidate.parse, self._paths))
        nodes = (node for tree in trees for node in ast.walk(tree) if node not in collected)
        return {
            _hash_body(n) for n in nodes if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef)
        }


def _hash_body(function: ast.AST) -> int:
    return hash_syntax(
        [function] if isinstance(function, ast.Lambda) else getattr(function, "body", [])
    )


def _find_redefined_names(side: TestCode, path: str) -> Iterator[str]:
    if path in side.tree:
        module = side.read_module(path)
        yield from module.shadowed
        for value in module.names.values():
            if value.kind == "class":
                yield from value.payload.body.shadowed
