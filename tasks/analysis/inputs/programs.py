"""Varies a text that is Python source, as the input of a linter, a formatter or a template is.

An edit of its characters nearly always gives a syntax error, which no changed line ever sees.
"""

import ast
import re
import warnings
from collections.abc import Iterator
from textwrap import dedent

from patchgate.tasks.analysis.inputs.series import Series

MAX_LENGTH = 2000
MAX_NAMES = 8
LOOKS_LIKE_CODE = re.compile(r"[(=\[]|:\s|^\s*import ")
MAX_CALLS = 4
IN_PLACE_OF_A_NAME = (
    *("{}.part", "{}()", "{}[0]", "other.{}", "pick({}, other)", "({} + 1)", "(not {})"),
    *("({})", "[{}, other]", "(await {})"),
)
"""Tests' programs are mostly made of bare names, and real ones are not."""
IN_PLACE_OF_AN_ASSIGNMENT = (
    *("{0} = other = {1}", "{0}, other = {1}, None", "{0}.part = {1}", "{0}[0] = {1}"),
    *("{0}: int = {1}", "{0} = {1}", "{0}: int", "{0} += {1}"),
)
MAX_ASSIGNMENTS = 3
FURTHER_MEMBERS = (
    ("@property", "def other(self):", "    return None"),
    ("other = None",),
    ("class Other:", "    pass"),
)


def vary_program(text: str) -> Iterator[Series[str]]:
    """Yield nothing for a text that is not Python."""
    source = dedent(text)
    is_plain = len(text) <= MAX_LENGTH and text.isascii() and "\r" not in text
    if not (is_plain and LOOKS_LIKE_CODE.search(text)):
        return
    tree = _parse(source)
    if tree is None or _is_only_data(tree):
        return
    lines = source.split("\n")
    names = [node for node in ast.walk(tree) if isinstance(node, ast.Name)]
    read = [name for name in names if isinstance(name.ctx, ast.Load)][:MAX_NAMES]
    for position, form in enumerate(IN_PLACE_OF_A_NAME, 1):
        yield Series(1 / position, [_replace_name(lines, name, form) for name in read])
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)][:MAX_CALLS]
    yield Series(1, filter(_parse, (new for call in calls for new in _vary_arguments(lines, call))))
    yield Series(1, filter(_parse, _rearrange_statements(lines, tree)))
    yield Series(1, filter(_parse, _vary_assignments(lines, tree)))
    yield Series(1, filter(_parse, _add_members(lines, tree)))


def _parse(source: str) -> ast.Module | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError):
        return None


def _is_only_data(tree: ast.Module) -> bool:
    """Most JSON is Python too."""
    is_named = any(isinstance(node, ast.Name) for node in ast.walk(tree))
    return not is_named and all(isinstance(statement, ast.Expr) for statement in tree.body)


def _replace_name(lines: list[str], name: ast.Name, form: str) -> str:
    at, line = name.lineno - 1, lines[name.lineno - 1]
    new = line[: name.col_offset] + form.format(name.id) + line[name.end_col_offset :]
    return "\n".join([*lines[:at], new, *lines[at + 1 :]])


def _vary_arguments(lines: list[str], call: ast.Call) -> Iterator[str]:
    """Yield the program with a call that has no arguments, more of them, or another layout."""
    at = call.lineno - 1
    line, start, end = lines[at], call.func.end_col_offset or 0, call.end_col_offset or 0
    if call.end_lineno != call.lineno or line[start : start + 1] != "(":
        return
    given = line[start + 1 : end - 1]
    for form in ("", "{},", "{}, other", "{}, key=other", "*{}", "\n    {},  # A remark.\n"):
        new = f"{line[:start]}({form.format(given)}){line[end:]}"
        yield "\n".join([*lines[:at], new, *lines[at + 1 :]])


def _vary_assignments(lines: list[str], tree: ast.Module) -> Iterator[str]:
    """Yield the program with a name that is bound in another of the ways that Python has."""
    found = []
    for node in ast.walk(tree):
        match node:
            case (
                ast.Assign(targets=[ast.Name(id=name)], value=value)
                | ast.AnnAssign(target=ast.Name(id=name), value=value)
            ):
                found.append((node, name, value))
    for form in IN_PLACE_OF_AN_ASSIGNMENT:
        for node, name, value in found[:MAX_ASSIGNMENTS]:
            written = ast.get_source_segment("\n".join(lines), value) if value else "None"
            line = lines[node.lineno - 1][: node.col_offset] + form.format(name, written)
            yield "\n".join([*lines[: node.lineno - 1], line, *lines[node.end_lineno :]])


def _add_members(lines: list[str], tree: ast.Module) -> Iterator[str]:
    classes = [node for node in ast.walk(tree) if isinstance(node, ast.ClassDef)]
    for member in FURTHER_MEMBERS:
        for last in (one.body[-1] for one in classes):
            added = (lines[last.lineno - 1][: last.col_offset] + line for line in member)
            yield "\n".join([*lines[: last.end_lineno], *added, *lines[last.end_lineno :]])


def _rearrange_statements(lines: list[str], tree: ast.Module) -> Iterator[str]:
    """Yield the program inside a function, and with each statement repeated, left out or moved."""
    yield "\n".join(["def outer():", *(f"    {line}" for line in lines)])
    for node in ast.walk(tree):
        if isinstance(node, ast.stmt):
            start, end = node.lineno - 1, node.end_lineno or node.lineno
            before, own, after = lines[:start], lines[start:end], lines[end:]
            yield "\n".join([*before, *own, *own, *after])
            yield "\n".join([*before, *after])
            yield "\n".join([*before, *after[:1], *own, *after[1:]])
