"""Joins two edits of one test, for a fault that needs both."""

import ast

from patchgate.tasks.analysis.variants.code import Replacements, substitute, write
from patchgate.tasks.analysis.variants.edits import Edit


def join_edits(first: Edit, second: Edit) -> Edit | None:
    """Return None if the two are in different functions, or if one would undo the other."""
    is_same_function = first.unit is second.unit or None in (first.unit, second.unit)
    shared = (first.environment.keys() & second.environment, first.files.keys() & second.files)
    replacements = _join_replacements(first.replacements, second.replacements)
    if not is_same_function or any(shared) or replacements is None or second.is_look_alike:
        return None
    joined = Edit(
        f"{first.shown} and {second.shown}",
        first.unit or second.unit,
        replacements,
        {**first.environment, **second.environment},
        {**first.files, **second.files},
        is_pair=True,
    )
    # Two edits to one line are shown as that line.
    shared_lines = _list_new_lines(joined) - _list_new_lines(first) - _list_new_lines(second)
    return joined._replace(shown=min(shared_lines).strip()) if shared_lines else joined


def _list_new_lines(edit: Edit) -> set[str]:
    if edit.unit is None:
        return set()
    before, after = write(edit.unit.node), write(substitute(edit.unit.node, edit.replacements))
    return set(after.splitlines()).difference(before.splitlines())


def _join_replacements(first: Replacements, second: Replacements) -> Replacements | None:
    for own, others in ((first, second), (second, first)):
        for node, new in own.items():
            kept = {part for one in _list_nodes(new) for part in ast.walk(one)}
            if any(part in others and part not in kept for part in ast.walk(node)):
                return None
    joined = {**first, **second}
    # Both add something beside the same node, as two assignments before the first statement do.
    for node in first.keys() & second.keys():
        joined[node] = [
            new
            for one in _list_nodes(first[node])
            for new in (_list_nodes(second[node]) if one is node else [one])
        ]
    return joined


def _list_nodes(new: ast.AST | list[ast.AST]) -> list[ast.AST]:
    return new if isinstance(new, list) else [new]
