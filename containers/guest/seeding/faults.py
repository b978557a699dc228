"""Faults of the kinds that agents make, and that particular gates are there to stop."""

from __future__ import annotations

import ast
from collections.abc import Collection, Iterator

from .source import Edit, Function, Site, Source, body_of, last_name, own_nodes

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
"""By one and two in turn, since a normaliser could undo the same padding each time."""


def faults(
    source: Source, covered: Collection[int], inverses: Collection[str], related: Collection[str]
) -> Iterator[Site]:
    for name, function, top in source.functions():
        body = body_of(function)
        if not body or source.indent(body[0]).strip():
            continue
        first = body[0]
        yield from _dropped_sorts(source, function)
        if name in inverses:
            yield from _skewed(source, function, top)
        if name in related:
            for answer in ("None", "repr(locals())"):
                yield Site(
                    "broken-relation", first.lineno, [source.before(first, f"return {answer}")]
                )
        if first.lineno in covered:
            crash = source.before(first, "raise NotImplementedError")
            branch = source.before(first, 'if globals().get("DRY_RUN"):', "    return")
            yield Site("crash", first.lineno, [crash])
            yield Site("untested-branch", first.lineno, [branch])
            yield Site("syntax-error", first.lineno, [source.before(first, "if ready")])
            if function is top and not name.startswith("_"):
                yield from _wrong_cache(source, function)


def _returns(function: Function) -> list[ast.expr]:
    nodes = list(own_nodes(function))
    if any(isinstance(node, (ast.Yield, ast.YieldFrom)) for node in nodes):
        return []
    return [node.value for node in nodes if isinstance(node, ast.Return) and node.value]


def _dropped_sorts(source: Source, function: Function) -> Iterator[Site]:
    for node in own_nodes(function):
        if isinstance(node, ast.Call) and ast.unparse(node.func) == "sorted" and node.args:
            unsorted = f"list({ast.unparse(node.args[0])})"
            yield Site("dropped-sort", node.lineno, [source.replace(node, unsorted)])
        elif isinstance(node, ast.Expr) and last_name(getattr(node.value, "func", node)) == "sort":
            yield Site("dropped-sort", node.lineno, [source.replace(node, "pass")])


def _wrong_cache(source: Source, function: Function) -> Iterator[Site]:
    given = function.args
    count = len([*given.posonlyargs, *given.args, *given.kwonlyargs])
    if count and isinstance(function, ast.FunctionDef) and _returns(function):
        name = source.unused("_cached")
        helper = CACHE.format(name=name, key=FIRST_ARGUMENT if count > 1 else START_OF_ARGUMENT)
        edits = [
            source.before(function, *helper.split("\n")),
            source.decorate(function, f"@{name}"),
        ]
        yield Site("wrong-cache", function.lineno, edits)


def _skewed(source: Source, function: Function, top: ast.stmt) -> Iterator[Site]:
    name = source.unused("_padded")
    edits: list[Edit] = [
        source.replace(value, f"{name}({ast.unparse(value)})") for value in _returns(function)
    ]
    if edits:
        helper = source.before(top, *SKEW.format(name=name).split("\n"))
        yield Site("broken-inverse", function.lineno, [helper, *edits])
