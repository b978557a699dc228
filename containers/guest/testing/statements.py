"""Finds the statements that a patch changed.

It compares syntax trees, so layout, comments, static typing and respelling do not count, and a
continuation line belongs to its statement.
"""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any, NamedTuple

from ..outline.static_typing import remove_typing
from .respelling import unify_spelling

DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
SIMILAR_ENOUGH = 0.5
MAX_RENAMES_COMPARED = 50


class ComparedStatement(NamedTuple):
    """A simple statement, a decorator, or a compound statement without its blocks."""

    scope: str
    shape: str
    first: int
    last: int
    defines: bool = False
    """Whether it runs when a function is defined, which says nothing about its being called."""


Definition = list[ComparedStatement]
"""The statements of one function or class, without those of the definitions inside it."""


def list_removed(old_text: str, new_text: str) -> list[Definition]:
    """Return the definitions that have left a file, which may have moved to another."""
    old, new = (_group_by_scope(_list_statements(text)) for text in (old_text, new_text))
    return [found for scope, found in old.items() if scope and scope not in new]


def find_changed_runs(
    old_text: str, new_text: str, removed_anywhere: Sequence[Definition] = ()
) -> list[list[ComparedStatement]]:
    """Return runs of neighbouring changed statements, each within one function or class."""
    try:
        old = _group_by_scope(_list_statements(old_text))
    except (SyntaxError, ValueError):
        old = {}
    everything = _list_statements(new_text)
    new = _group_by_scope(everything)
    gone = [found for scope, found in old.items() if scope not in new][:MAX_RENAMES_COMPARED]
    changed: set[ComparedStatement] = set()
    for scope, found in new.items():
        name = scope.rpartition(".")[2]
        moved = [one for one in removed_anywhere if one[0].scope.rpartition(".")[2] == name]
        before = old.get(scope) or _take_renamed(gone, found) or _take_renamed(moved, found)
        changed.update(_find_unmatched(before, found))
    runs = groupby(everything, key=lambda one: (one in changed, one.scope))
    return [list(run) for (is_changed, _), run in runs if is_changed]


def _list_statements(text: str) -> list[ComparedStatement]:
    return list(_walk_block(unify_spelling(remove_typing(ast.parse(text))).body, "", ""))


def _group_by_scope(found: list[ComparedStatement]) -> dict[str, list[ComparedStatement]]:
    scopes: dict[str, list[ComparedStatement]] = {}
    for statement in found:
        scopes.setdefault(statement.scope, []).append(statement)
    return scopes


def _matcher(old: list[ComparedStatement], new: list[ComparedStatement]) -> SequenceMatcher[str]:
    return SequenceMatcher(None, [one.shape for one in old], [one.shape for one in new])


def _find_unmatched(
    old: list[ComparedStatement], new: list[ComparedStatement]
) -> Iterator[ComparedStatement]:
    for action, _, _, start, stop in _matcher(old, new).get_opcodes():
        if action != "equal":
            yield from new[start:stop]


def _take_renamed(
    gone: list[list[ComparedStatement]], new: list[ComparedStatement]
) -> list[ComparedStatement]:
    """Return the removed definition that the new one was probably renamed from, and use it up."""
    best = max(gone, key=lambda old: _matcher(old, new).ratio(), default=[])
    if not best or _matcher(best, new).ratio() < SIMILAR_ENOUGH:
        return []
    gone.remove(best)
    return best


def _walk_block(nodes: list[Any], scope: str, nesting: str) -> Iterator[ComparedStatement]:
    for node in nodes:
        if isinstance(node, DEFINITIONS):
            yield from _walk_definition(node, f"{scope}.{node.name}".lstrip("."))
        elif not (isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)):
            yield _describe_header(node, scope, nesting)
            for name in BLOCKS:
                inner = getattr(node, name, [])
                deeper = nesting if _is_elif(node, inner) else f"{nesting}/{name}"
                yield from _walk_block(inner, scope, deeper)


def _walk_definition(node: Any, scope: str) -> Iterator[ComparedStatement]:
    is_function = not isinstance(node, ast.ClassDef)
    for part in (*node.decorator_list, node):
        yield _describe_header(part, scope, "")._replace(defines=is_function)
    yield from _walk_block(node.body, scope, "")


def _is_elif(node: Any, block: list[Any]) -> bool:
    is_else = isinstance(node, ast.If) and block is node.orelse
    return is_else and len(block) == 1 and isinstance(block[0], ast.If)


def _describe_header(node: Any, scope: str, nesting: str) -> ComparedStatement:
    bare = copy.copy(node)
    blocks = [] if isinstance(node, ast.expr) else [n for n in BLOCKS if hasattr(node, n)]
    for name in (*blocks, "decorator_list"):
        setattr(bare, name, [])
    parts = ast.walk(bare)
    ends = [getattr(part, "end_lineno", 0) or 0 for part in parts if part is not bare or not blocks]
    first = getattr(node, "pattern", node).lineno
    return ComparedStatement(scope, f"{nesting} {ast.dump(bare)}", first, max([first, *ends]))
