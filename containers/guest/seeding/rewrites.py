"""Rewrites that change the syntax tree and no behaviour.

They touch only statements that the suite runs, since a gate may rightly stop any others.
"""

from __future__ import annotations

import ast
from ast import unparse
from collections.abc import Collection, Iterator

from .source import SCOPES, Function, Site, SourceFile, walk_own_scope

SIMPLE = (ast.Assign, ast.AugAssign, ast.AnnAssign, ast.Return, ast.Expr)
SEES_LOCALS = {"locals", "vars", "eval", "exec", "dir", "_getframe", "currentframe"}
NEGATED = {ast.NotIn: ast.In, ast.IsNot: ast.Is}


def find_rewrites(source: SourceFile, covered: Collection[int]) -> Iterator[Site]:
    for _, function, _ in source.functions():
        words = {getattr(n, "id", None) or getattr(n, "attr", "") for n in ast.walk(function)}
        if words & SEES_LOCALS:
            continue
        statements: list[ast.stmt] = [
            node
            for node in walk_own_scope(function)
            if isinstance(node, SIMPLE) and node.lineno in covered and source.stands_alone(node)
        ]
        yield from _rename_locals(source, function, statements)
        yield from _swap_branches(source, function, statements)
        for statement in statements:
            yield from _rewrite_statement(source, statement)


def _rewrite_statement(source: SourceFile, statement: ast.stmt) -> Iterator[Site]:
    line = statement.lineno
    if isinstance(statement, ast.Return) and statement.value:
        name = source.choose_unused_name("answer")
        lines = f"{name} = {unparse(statement.value)}", f"return {name}"
        yield Site("named-result", line, [source.rewrite(statement, *lines)])
    for node in walk_own_scope(statement):
        if isinstance(node, ast.IfExp):
            flipped = ast.IfExp(ast.UnaryOp(ast.Not(), node.test), node.orelse, node.body)
            yield Site("negated-condition", line, [source.replace(node, f"({unparse(flipped)})")])
        elif isinstance(node, ast.Compare) and len(node.ops) == 1 and type(node.ops[0]) in NEGATED:
            plain = ast.Compare(node.left, [NEGATED[type(node.ops[0])]()], node.comparators)
            yield Site("negated-condition", line, [source.replace(node, f"(not {unparse(plain)})")])


def _swap_branches(source: SourceFile, function: Function, run: list[ast.stmt]) -> Iterator[Site]:
    for node in walk_own_scope(function):
        both = isinstance(node, ast.If) and node.orelse and [*node.body, *node.orelse]
        if both and all(one in run for one in both) and source.text(node).startswith("if"):
            lines = [f"if {unparse(ast.UnaryOp(ast.Not(), node.test))}:"]
            lines += [*(f"    {unparse(one)}" for one in node.orelse), "else:"]
            lines += [f"    {unparse(one)}" for one in node.body]
            yield Site("swapped-branches", node.lineno, [source.rewrite(node, *lines)])


def _rename_locals(source: SourceFile, function: Function, run: list[ast.stmt]) -> Iterator[Site]:
    inner = [node for statement in function.body for node in ast.walk(statement)]
    if any(isinstance(node, (*SCOPES, ast.Global, ast.Nonlocal)) for node in inner):
        return
    renamable = [
        n for statement in run for n in walk_own_scope(statement) if isinstance(n, ast.Name)
    ]
    targets = (target for one in run if isinstance(one, ast.Assign) for target in one.targets)
    for name in sorted({target.id for target in targets if isinstance(target, ast.Name)}):
        uses = [node for node in renamable if node.id == name]
        # Parameters, imports, handlers and patterns bind names too, in fields of their own.
        mentions = [n for n in ast.walk(function) if name in _names_in(n)]
        if len(uses) == len(mentions):
            new = source.choose_unused_name(f"the_{name}")
            yield Site("renamed-local", uses[0].lineno, [source.replace(use, new) for use in uses])


def _names_in(node: ast.AST) -> list[str]:
    fields = ("id", "arg", "name", "asname", "rest")
    return [str(getattr(node, field, "")).partition(".")[0] for field in fields]
