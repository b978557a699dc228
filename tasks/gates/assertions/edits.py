"""Tells, from syntax alone, which tests of a module a patch cannot have changed."""

import ast
import builtins
from collections.abc import Container, Iterable

from patchgate.tasks.gates.assertions.reading.collection import Definition
from patchgate.tasks.gates.assertions.reading.trace import Frame

_IMPORTED = ("name", "own", "module")


def shape(roots: Iterable[ast.AST], without: Container[ast.AST] = ()) -> int:
    """The same for the same code, whatever its layout and docstrings."""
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


def untouched(old: list[Definition], new: list[Definition]) -> set[str]:
    """The tests that are as they were, in a module that changed in nothing but other tests."""
    if not old or not new or not _same_surroundings(old, new):
        return set()
    before = {(test.id, shape([test.function.node])) for test in old}
    return {test.id for test in new if (test.id, shape([test.function.node])) in before}


def _same_surroundings(old: list[Definition], new: list[Definition]) -> bool:
    first, second = old[0].module, new[0].module
    imported = {name for name, value in second.names.items() if value.kind in _IMPORTED}
    if any(first.names.get(name) != second.names[name] for name in imported if _taken(name, first)):
        return False
    added = {
        test.classes[0].node for test in new if test.classes and not _taken(test.names[0], first)
    }
    same_code = _surroundings(first, old, set()) == _surroundings(second, new, added)
    return same_code and first.trace.conditions == second.trace.conditions


def _taken(name: str, module: Frame) -> bool:
    return name in module.names or hasattr(builtins, name) or bool(module.starred)


def _surroundings(module: Frame, tests: list[Definition], added: set[ast.ClassDef]) -> int:
    """The shape of the module without its tests and its imports from outside the test code."""
    left_out: set[ast.AST] = {*added, *(test.function.node for test in tests)}
    body = getattr(module.node, "body", [])
    for node in body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            bound = (module.names.get(a.asname or a.name.partition(".")[0]) for a in node.names)
            if all(value and value.kind in _IMPORTED for value in bound):
                left_out.add(node)
    return shape(body, left_out)
