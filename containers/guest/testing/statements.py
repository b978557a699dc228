"""Finds the statements that a patch changed, by syntax tree, so that layout and comments do not
count and a continuation line belongs to its statement."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any, NamedTuple

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
SIMILAR_ENOUGH = 0.5
MAX_RENAMES_COMPARED = 50


class Statement(NamedTuple):
    """A simple statement, a decorator, or a compound statement without its blocks."""

    scope: str
    shape: str
    first: int
    last: int
    defines: bool = False
    """Runs when the function is defined, which says nothing about its being called."""


def changed_runs(old_text: str, new_text: str) -> list[list[Statement]]:
    """Runs of neighbouring changed statements, each within one function or class."""
    try:
        old = _by_scope(statements(old_text))
    except (SyntaxError, ValueError):
        old = {}
    everything = statements(new_text)
    new = _by_scope(everything)
    gone = [found for scope, found in old.items() if scope not in new][:MAX_RENAMES_COMPARED]
    changed: set[Statement] = set()
    for scope, found in new.items():
        changed.update(_unmatched(old.get(scope) or _take_renamed(gone, found), found))
    runs = groupby(everything, key=lambda one: (one in changed, one.scope))
    return [list(run) for (is_changed, _), run in runs if is_changed]


def statements(text: str) -> list[Statement]:
    return list(_block(ast.parse(text).body, "", ""))


def _by_scope(found: list[Statement]) -> dict[str, list[Statement]]:
    scopes: dict[str, list[Statement]] = {}
    for statement in found:
        scopes.setdefault(statement.scope, []).append(statement)
    return scopes


def _matcher(old: list[Statement], new: list[Statement]) -> SequenceMatcher[str]:
    return SequenceMatcher(None, [one.shape for one in old], [one.shape for one in new])


def _unmatched(old: list[Statement], new: list[Statement]) -> Iterator[Statement]:
    for action, _, _, start, stop in _matcher(old, new).get_opcodes():
        if action != "equal":
            yield from new[start:stop]


def _take_renamed(gone: list[list[Statement]], new: list[Statement]) -> list[Statement]:
    best = max(gone, key=lambda old: _matcher(old, new).ratio(), default=[])
    if not best or _matcher(best, new).ratio() < SIMILAR_ENOUGH:
        return []
    gone.remove(best)
    return best


def _block(nodes: list[Any], scope: str, nesting: str) -> Iterator[Statement]:
    for node in nodes:
        if isinstance(node, DEFINITIONS):
            yield from _definition(node, f"{scope}.{node.name}".lstrip("."))
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            yield _header(node, scope, nesting)
            for name in BLOCKS:
                inner = getattr(node, name, [])
                deeper = nesting if _is_elif(node, inner) else f"{nesting}/{name}"
                yield from _block(inner, scope, deeper)


def _definition(node: Any, scope: str) -> Iterator[Statement]:
    is_function = not isinstance(node, ast.ClassDef)
    for part in (*node.decorator_list, node):
        yield _header(part, scope, "")._replace(defines=is_function)
    yield from _block(node.body, scope, "")


def _is_elif(node: Any, block: list[Any]) -> bool:
    is_else = isinstance(node, ast.If) and block is node.orelse
    return is_else and len(block) == 1 and isinstance(block[0], ast.If)


def _header(node: Any, scope: str, nesting: str) -> Statement:
    bare = copy.copy(node)
    blocks = [] if isinstance(node, ast.expr) else [n for n in BLOCKS if hasattr(node, n)]
    for name in (*blocks, "decorator_list"):
        setattr(bare, name, [])
    parts = ast.walk(bare)
    ends = [getattr(part, "end_lineno", 0) for part in parts if part is not bare or not blocks]
    first = getattr(node, "pattern", node).lineno
    return Statement(scope, f"{nesting} {ast.dump(bare)}", first, max([first, *ends]))
