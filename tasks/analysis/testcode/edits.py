"""Tells, from syntax alone, which tests of a module a patch cannot have changed."""

import ast
import builtins
from collections.abc import Container, Iterable

from patchgate.tasks.analysis.testcode.collection import CollectedTest
from patchgate.tasks.analysis.testcode.interpreter.trace import Frame

_IMPORTED = ("name", "own", "module")


def hash_syntax(roots: Iterable[ast.AST], without: Container[ast.AST] = ()) -> int:
    """Return a hash that is the same for the same code, whatever its layout and docstrings."""
    pending, tokens = list(roots), []
    while pending:
        node = pending.pop()
        if node in without or (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            continue
        tokens.append(type(node))
        for name, value in ast.iter_fields(node):
            for item in value if isinstance(value, list) else (value,):
                if not isinstance(item, ast.AST):
                    tokens.append(hex(item) if type(item) is int else repr(item))
                elif item not in without and name != "ctx":
                    pending.append(item)
                    tokens += [] if isinstance(item, ast.Expr) else [name]
    return hash(tuple(tokens))


def find_untouched(old: list[CollectedTest], new: list[CollectedTest]) -> set[str]:
    """Return the ids of the unedited tests, provided that only tests changed in their module."""
    if not old or not new or not _is_rest_of_module_unchanged(old, new):
        return set()
    before = {(test.id, hash_syntax([test.function.node])) for test in old}
    return {test.id for test in new if (test.id, hash_syntax([test.function.node])) in before}


def _is_rest_of_module_unchanged(old: list[CollectedTest], new: list[CollectedTest]) -> bool:
    """New imports and new test classes do not count, unless they take over a name in use."""
    first, second = old[0].module, new[0].module
    imported = {name for name, value in second.names.items() if value.kind in _IMPORTED}
    if any(
        first.names.get(name) != second.names[name]
        for name in imported
        if _is_name_taken(name, first)
    ):
        return False
    added = {
        test.classes[0].node
        for test in new
        if test.classes and not _is_name_taken(test.names[0], first)
    }
    same_code = _hash_rest_of_module(first, old, set()) == _hash_rest_of_module(second, new, added)
    return same_code and first.trace.conditions == second.trace.conditions


def _is_name_taken(name: str, module: Frame) -> bool:
    return name in module.names or hasattr(builtins, name) or bool(module.starred)


def _hash_rest_of_module(
    module: Frame, tests: list[CollectedTest], added: set[ast.ClassDef]
) -> int:
    """Hash the module without its tests and without its imports from outside the test code."""
    left_out: set[ast.AST] = {*added, *(test.function.node for test in tests)}
    body = getattr(module.node, "body", [])
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            bound = (module.names.get(a.asname or a.name.partition(".")[0]) for a in node.names)
            if all(value and value.kind in _IMPORTED for value in bound):
                left_out.add(node)
    return hash_syntax(body, left_out)
