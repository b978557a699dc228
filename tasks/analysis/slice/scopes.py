"""Reads from one function's syntax tree what its names stand for."""

import ast
from collections import Counter
from collections.abc import Iterator

ANNOTATION_FIELDS = ("annotation", "returns")
ERRORS_OF_A_USE = {"AttributeError", "NameError", "TypeError", "ImportError", "ModuleNotFoundError"}
"""A use fails with one of these if its name is gone, or if its arguments do not fit."""


class Scope:
    """The functions and classes that are nested in it count as a part of it."""

    def __init__(self, function: ast.FunctionDef | ast.AsyncFunctionDef) -> None:
        self._function = function
        nodes = list(ast.walk(function))
        self._bindings = Counter(name for node in nodes[1:] for name in _list_bound_names(node))
        self._calls = {node.func: node for node in nodes if isinstance(node, ast.Call)}
        self._assignments = [node for node in nodes if isinstance(node, ast.Assign)]
        self._constants = {node.value for node in nodes if isinstance(node, ast.Constant)}

    def list_unguarded_nodes(self) -> Iterator[ast.AST]:
        """Leave out annotations, and the blocks whose handlers expect that a name may fail."""
        pending: list[ast.AST] = list(self._function.body)
        for node in pending:
            yield node
            skipped = (*ANNOTATION_FIELDS, "body") if _expects_failure(node) else ANNOTATION_FIELDS
            for field, value in ast.iter_fields(node):
                children = value if isinstance(value, list) else [value]
                if field not in skipped:
                    pending += [child for child in children if isinstance(child, ast.AST)]

    def spells_out(self, name: str) -> bool:
        """Tell whether it holds the name as a text, as `hasattr(cart, "total")` does."""
        return name in self._constants

    def find_call(self, callee: ast.expr) -> ast.Call | None:
        return self._calls.get(callee)

    def write_global_name(self, node: ast.expr) -> str:
        """Return a name such as `fees.total`, or "" if it does not start from a global."""
        if isinstance(node, ast.Attribute):
            holder = self.write_global_name(node.value)
            return holder and f"{holder}.{node.attr}"
        return node.id if isinstance(node, ast.Name) and not self._bindings[node.id] else ""

    def is_own_instance(self, node: ast.expr) -> bool:
        """Tell whether it is the `self` of this method, and not of one in a nested class."""
        return isinstance(node, ast.Name) and node.id == "self" and self._bindings["self"] == 1

    def find_class_of(self, node: ast.expr) -> str:
        """Return the global name that annotates a parameter, or that makes a variable's value."""
        if isinstance(node, ast.Call):
            return self.write_global_name(node.func)
        if not isinstance(node, ast.Name) or self._bindings[node.id] != 1:
            return ""
        given = self._function.args
        for parameter in (*given.posonlyargs, *given.args, *given.kwonlyargs):
            if parameter.arg == node.id and parameter.annotation:
                return self.write_global_name(parameter.annotation)
        for one in self._assignments:
            if getattr(one.targets[0], "id", "") == node.id and isinstance(one.value, ast.Call):
                return self.find_class_of(one.value)
        return ""


def _list_bound_names(node: ast.AST) -> list[str]:
    if isinstance(node, ast.Name):
        return [] if isinstance(node.ctx, ast.Load) else [node.id]
    if isinstance(node, ast.alias):
        return [node.asname or node.name.partition(".")[0]]
    if isinstance(node, ast.arg):
        return [node.arg]
    # These are the fields of definitions, handlers and the patterns of a `match`.
    names = (getattr(node, field, None) for field in ("name", "rest"))
    return [name for name in names if isinstance(name, str)]


def _expects_failure(node: ast.AST) -> bool:
    """A handler for any exception does not count, since it would only hide the fault."""
    if isinstance(node, ast.With):
        caught: list[ast.expr | None] = [item.context_expr for item in node.items]
    elif isinstance(node, ast.Try):
        caught = [handler.type for handler in node.handlers]
    else:
        return False
    names = (getattr(part, "id", "") for one in caught if one for part in ast.walk(one))
    return not ERRORS_OF_A_USE.isdisjoint(names)
