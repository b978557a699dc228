"""Faults of the kinds that agents make, and that particular gates are there to stop."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator

from .source import (
    Function,
    Replacement,
    Site,
    SourceFile,
    body_without_docstring,
    last_name,
    walk_own_scope,
)

CACHE = """\
def {name}(function):
    import functools

    answers = {{}}

    @functools.wraps(function)
    def remembered(*args, **kwargs):
        key = {key}
        if key not in answers:
            answers[key] = function(*args, **kwargs)
        return answers[key]

    return remembered

"""
FIRST_ARGUMENT = "repr([*args, *kwargs.values()][:1])"
START_OF_ARGUMENT = "str([*args, *kwargs.values()])[:3]"
SKEW = """\
def {name}(value, extra=[2]):
    extra[0] = 3 - extra[0]
    if isinstance(value, (str, bytes, list, tuple)):
        return value + value[-1:] * extra[0]
    return value + extra[0] if isinstance(value, (int, float)) else None

"""
"""It pads by one and by two in turn, since a normaliser could undo the same padding each time."""


def find_faults(
    source: SourceFile,
    covered: Collection[int],
    inverses: Collection[str],
    related: Collection[str],
) -> Iterator[Site]:
    for name, function, top in source.functions():
        body = body_without_docstring(function)
        if not body or source.indent(body[0]).strip():
            continue
        first = body[0]
        yield from _drop_sorts(source, function)
        if name in inverses:
            yield from _pad_results(source, function, top)
        if name in related:
            for answer in ("None", "repr(locals())"):
                yield Site(
                    "broken-relation",
                    first.lineno,
                    [source.insert_before(first, f"return {answer}")],
                )
        if first.lineno in covered:
            crash = source.insert_before(first, "raise NotImplementedError")
            branch = source.insert_before(first, 'if globals().get("DRY_RUN"):', "    return")
            yield Site("crash", first.lineno, [crash])
            yield Site("untested-branch", first.lineno, [branch])
            yield Site("syntax-error", first.lineno, [source.insert_before(first, "if ready")])
            if function is top and not name.startswith("_"):
                yield from _add_wrong_cache(source, function)


def _list_returned_values(function: Function) -> list[ast.expr]:
    nodes = list(walk_own_scope(function))
    if any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in nodes):
        return []
    return [node.value for node in nodes if isinstance(node, ast.Return) and node.value]


def _drop_sorts(source: SourceFile, function: Function) -> Iterator[Site]:
    for node in walk_own_scope(function):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "sorted" and node.args:
            unsorted = f"list({ast.unparse(node.args[0])})"
            yield Site("dropped-sort", node.lineno, [source.replace(node, unsorted)])
        elif isinstance(node, ast.Expr) and last_name(getattr(node.value, "func", node)) == "sort":
            yield Site("dropped-sort", node.lineno, [source.replace(node, "pass")])


def _add_wrong_cache(source: SourceFile, function: Function) -> Iterator[Site]:
    given = function.args
    count = len([*given.posonlyargs, *given.args, *given.kwonlyargs])
    if count and isinstance(function, ast.FunctionDef) and _list_returned_values(function):
        name = source.choose_unused_name("_cached")
        helper = CACHE.format(name=name, key=FIRST_ARGUMENT if count > 1 else START_OF_ARGUMENT)
        edits = [
            source.insert_before(function, *helper.split("\n")),
            source.decorate(function, f"@{name}"),
        ]
        yield Site("wrong-cache", function.lineno, edits)


def _pad_results(source: SourceFile, function: Function, top: ast.stmt) -> Iterator[Site]:
    name = source.choose_unused_name("_padded")
    edits: list[Replacement] = [
        source.replace(value, f"{name}({ast.unparse(value)})")
        for value in _list_returned_values(function)
    ]
    if edits:
        helper = source.insert_before(top, *SKEW.format(name=name).split("\n"))
        yield Site("broken-inverse", function.lineno, [helper, *edits])
