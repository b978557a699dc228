"""Puts tracepoints into functions as they load, so that a call reports the path that it took.

With short names for the hooks that `Feedback` installs, `if total > 50: ship()` becomes

    hit(1)
    if left(4, total) > right(4, 50):
        hit(2); hit(5); ship()
    else:
        hit(3)

Witnesses are confirmed later on the code as written, so a fault in here cannot block a patch.
"""

from __future__ import annotations

import ast
from typing import Any

from ...protocol.replay import FunctionPlan
from ..outline.statements import (
    FUNCTIONS,
    dump_header,
    list_blocks,
    position,
    short_digest,
    walk_header,
)

HIT, LEFT, RIGHT = "__patchgate_hit__", "__patchgate_left__", "__patchgate_right__"


def instrument(
    tree: ast.Module, plans: dict[str, FunctionPlan], tracepoints: list[dict[str, Any]]
) -> None:
    """Rewrite the planned functions, and append the fields of each `Tracepoint` to the list."""
    for name, function in _list_functions(tree, ""):
        if name in plans:
            _FunctionRewriter(plans[name], tracepoints).rewrite(function)
    ast.fix_missing_locations(tree)


def _list_functions(node: ast.AST, owner: str) -> list[tuple[str, Any]]:
    found = []
    for _, block in list_blocks(node):
        for child in block:
            if isinstance(child, FUNCTIONS):
                found.append((owner + child.name, child))
            else:
                inner = f"{owner}{child.name}." if isinstance(child, ast.ClassDef) else owner
                found += _list_functions(child, inner)
    return found


class _FunctionRewriter(ast.NodeTransformer):
    def __init__(self, plan: FunctionPlan, tracepoints: list[dict[str, Any]]) -> None:
        self._plan = plan
        self._changed = {tuple(place) for place in plan["changed"]}
        self._tracepoints = tracepoints
        self._statement: dict[str, Any] = {}
        self._count_in_statement = 0
        self._refusing = False

    def rewrite(self, function: Any) -> None:
        self._enter(function)
        # Without a statement that names them, changed names are felt from the start.
        named = {_identifier(node) for line in function.body for node in ast.walk(line)}
        self._statement["reads"] = sorted(set(self._plan["reads"]) - named)
        self._open_block(function, "body", self._make_hit("entry"))

    def _enter(self, node: Any) -> None:
        names = {_identifier(part) for part in walk_header(node)}
        self._count_in_statement = 0
        self._statement = {
            "symbol": self._plan["key"],
            "line": position(node)[0],
            "changed": position(node) in self._changed,
            "reads": sorted(names.intersection(self._plan["reads"])),
            "label": short_digest(dump_header(node)),
            "refuses": self._refusing or isinstance(node, ast.Raise),
        }

    def _add_tracepoint(self, kind: str) -> ast.Constant:
        self._count_in_statement += 1
        label = f"{self._statement['label']}.{self._count_in_statement}"
        self._tracepoints.append({**self._statement, "kind": kind, "label": label})
        return ast.Constant(len(self._tracepoints) - 1)

    def _make_hit(self, kind: str) -> ast.Call:
        return ast.Call(ast.Name(HIT, ast.Load()), [self._add_tracepoint(kind)], [])

    def _open_block(self, node: Any, field: str, hit: ast.Call | None) -> None:
        """Rewrite one block of the node, and put the hit, if any, at its start."""
        old = getattr(node, field)
        keeps_docstring = bool(old) and field == "body" and _is_text(old[0])
        block, statements = (old[:1], old[1:]) if keeps_docstring else ([], old)
        outside = self._refusing
        if old and isinstance(old[-1], ast.Raise) and not isinstance(node, FUNCTIONS):
            self._refusing = True
        if hit:
            site: Any = hit.args[0]
            self._tracepoints[site.value]["refuses"] = self._refusing
            block.append(ast.copy_location(ast.Expr(hit), old[0] if old else node))
        for statement in statements:
            block += self._rewrite_statement(statement)
        setattr(node, field, block)
        self._refusing = outside

    def _rewrite_statement(self, node: Any) -> list[Any]:
        self._enter(node)
        if isinstance(node, (ast.Global, ast.Nonlocal)) or _is_text(node):
            return [node]
        is_clause = not isinstance(node, ast.stmt)
        before = [] if is_clause else [ast.copy_location(ast.Expr(self._make_hit("line")), node)]
        openers = {}
        if isinstance(node, ast.If):
            openers = {"body": self._make_hit("branch"), "orelse": self._make_hit("branch")}
        elif is_clause:
            catches = isinstance(node, ast.ExceptHandler)
            openers = {"body": self._make_hit("handler" if catches else "line")}
        elif isinstance(node, ast.With) and "'suppress'" in dump_header(node):
            openers = {"body": self._make_hit("handler")}
        fields = [field for field, _ in list_blocks(node)]
        if not isinstance(node, (*FUNCTIONS, ast.ClassDef)):
            self._rewrite_header(node, fields)
        for field in fields:
            self._open_block(node, field, openers.get(field))
        return [*before, node]

    def _rewrite_header(self, node: Any, block_fields: list[str]) -> None:
        for field, value in ast.iter_fields(node):
            if field not in (*block_fields, "annotation", "pattern"):
                if isinstance(value, list):
                    value[:] = [self.visit(v) if isinstance(v, ast.AST) else v for v in value]
                elif isinstance(value, ast.AST):
                    setattr(node, field, self.visit(value))

    def _mark(self, node: ast.expr, kind: str) -> ast.expr:
        # The hit gives None, and the last operand of `or` is never tested for truth.
        return ast.copy_location(ast.BoolOp(ast.Or(), [self._make_hit(kind), node]), node)

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.AST:
        self.generic_visit(node)
        node.values[1:] = [self._mark(value, "operand") for value in node.values[1:]]
        return node

    def visit_IfExp(self, node: ast.IfExp) -> ast.AST:
        choice = short_digest(ast.dump(node))
        self.generic_visit(node)
        node.body = self._mark(node.body, "branch")
        node.orelse = self._mark(node.orelse, "branch")
        for tracepoint in self._tracepoints[-2:]:
            tracepoint["choice"] = choice
        return node

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        if not any(isinstance(op, (ast.Is, ast.IsNot)) for op in node.ops):
            node.left, *node.comparators = self._watch_operands([node.left, *node.comparators])
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        self.generic_visit(node)
        plain = len(node.args) == 2 and not any(isinstance(a, ast.Starred) for a in node.args)
        if plain and _identifier(node.func) in ("min", "max"):
            node.args = self._watch_operands(node.args)
        return node

    def _watch_operands(self, operands: list[ast.expr]) -> list[ast.expr]:
        """Pass each operand through a hook that compares it with the one before."""
        for index in reversed(range(len(operands) - 1)):
            site = self._add_tracepoint("comparison")
            for offset, name in enumerate((LEFT, RIGHT)):
                operand = operands[index + offset]
                call = ast.Call(ast.Name(name, ast.Load()), [site, operand], [])
                operands[index + offset] = ast.copy_location(call, operand)
        return operands


def _identifier(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def _is_text(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
