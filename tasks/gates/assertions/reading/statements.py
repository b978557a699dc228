"""Follows statements in order, noting each check with the conditions under which it runs."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager

from patchgate.tasks.gates.assertions.reading import bindings, catching, expressions, functions
from patchgate.tasks.gates.assertions.reading.claims import claims_that
from patchgate.tasks.gates.assertions.reading.effects import note_call
from patchgate.tasks.gates.assertions.reading.folding import elements
from patchgate.tasks.gates.assertions.reading.logic import choice, conjunction, negation, truth
from patchgate.tasks.gates.assertions.reading.terms import NONE, Term, named
from patchgate.tasks.gates.assertions.reading.trace import UNREACHABLE, Condition, Frame, guard


def execute(block: list[ast.stmt], frame: Frame) -> None:
    for node in block:
        frame.line = node.lineno
        frame.trace.fuel -= 1
        match node:
            case ast.Assert():
                for claim in claims_that(expressions.evaluate(node.test, frame)):
                    frame.check(claim)
            case ast.Expr():
                _expression(node.value, frame)
            case ast.If():
                _branch(node, frame)
            case ast.For() | ast.AsyncFor():
                _for(node, frame)
            case ast.While():
                _while(node, frame)
            case ast.With() | ast.AsyncWith():
                catching.follow_with(node.items, node.body, frame)
            case ast.Try() | ast.TryStar():
                catching.follow_try(node, frame)
            case ast.Match():
                _match(node, frame)
            case ast.Raise():
                _raise(node, frame)
            case ast.Return():
                _return(node, frame)
            case ast.Break() | ast.Continue():
                frame.leave(type(node))
            case _:
                bindings.bind(node, frame)


@contextmanager
def under(frame: Frame, *conditions: Condition) -> Iterator[None]:
    before = frame.conditions
    frame.conditions += conditions
    yield
    frame.conditions = before


def _expression(node: ast.expr, frame: Frame) -> None:
    value = expressions.evaluate(node, frame)
    if value.kind == "coroutine":
        with under(frame, UNREACHABLE):
            inner = value.parts[0]
            functions.invoke(inner.parts[0], inner.arguments, inner.keywords, frame)
    elif value.kind != "constant":
        frame.step(value)
        bindings.note_mutation(node, value, frame)


def _return(node: ast.Return, frame: Frame) -> None:
    value = expressions.evaluate(node.value, frame)
    if frame.reachable:
        guards = [c.term for c in frame.conditions if c.kind == UNREACHABLE.kind]
        frame.results.append((conjunction(guards), value))
    frame.leave(ast.Return)


def _raise(node: ast.Raise, frame: Frame) -> None:
    error = expressions.evaluate(node.exc, frame)
    if error.last_name in ("AssertionError", "failureException"):
        functions.fail(frame)
    elif error.kind == "name":
        note_call(error, frame)
    if any(condition.kind == "expected" for condition in frame.active):
        frame.step(Term("raise", "", [error]))


def _branch(node: ast.If, frame: Frame) -> None:
    condition = expressions.evaluate(node.test, frame)
    before, after = frame.names, []
    if (known := truth(condition)) is not None:
        _never(node.orelse if known else node.body, frame)
        execute(node.body if known else node.orelse, frame)
        return
    for block, when in ((node.body, condition), (node.orelse, negation(condition))):
        # A layer of its own keeps a branch cheap in a module with thousands of names.
        frame.names = before.new_child()
        with under(frame, guard(when)):
            execute(block, frame)
        after.append(frame.names.maps[0])
    frame.names = before
    for name in after[0] | after[1]:
        then, otherwise = (names.get(name) or before.get(name) for names in after)
        before[name] = merged(condition, then, otherwise)


def merged(condition: Term, then: Term | None, otherwise: Term | None) -> Term:
    if then and otherwise and then.kind not in ("function", "class", "module", "own", "name"):
        return choice(condition, then, otherwise)
    return then or otherwise or NONE


def _never(block: list[ast.stmt], frame: Frame) -> None:
    before = frame.names
    frame.names = before.new_child()
    with under(frame, UNREACHABLE):
        execute(block, frame)
    frame.names = before


def _for(node: ast.For | ast.AsyncFor, frame: Frame) -> None:
    source = expressions.evaluate(node.iter, frame)
    items = elements(source) if frame.trace.fuel > 0 and frame.reachable else None
    guards = []
    if not items:
        frame.step(source)
        guards.append(UNREACHABLE if items == [] else guard(Term("some", "any of", [source])))
        if any(isinstance(inner, ast.Break | ast.Return) for inner in node.body):
            guards.append(guard(named("this is the first element")))
    with under(frame, *_retrying(node)):
        for element in items or [Term("each", "", [source])]:
            bindings.assign(node.target, element, frame)
            with under(frame, *guards):
                execute(node.body, frame)
            _forget(ast.Continue, frame)
            # A chain of conditions that grows with each turn would make the cost quadratic.
            frame.exits[8:] = [exit for exit in frame.exits[8:] if exit[1] == UNREACHABLE][:1]
    _forget(ast.Break, frame)
    execute(node.orelse, frame)


def _while(node: ast.While, frame: Frame) -> None:
    condition = expressions.evaluate(node.test, frame)
    with under(frame, *_retrying(node), *([] if truth(condition) else [guard(condition)])):
        execute(node.body, frame)
    _forget(ast.Continue, frame)
    _forget(ast.Break, frame)
    execute(node.orelse, frame)


def _forget(statement: type[ast.stmt], frame: Frame) -> None:
    frame.exits = [exit for exit in frame.exits if exit[0] is not statement]


def _retrying(loop: ast.For | ast.AsyncFor | ast.While) -> list[Condition]:
    """A loop that is left as soon as an attempt gets through a `try`."""
    tries = [node for node in loop.body if isinstance(node, ast.Try) and node.handlers]
    lasts = [block[-1] for node in tries for block in (node.body, node.orelse, loop.body) if block]
    retries = any(isinstance(last, ast.Break | ast.Return) for last in lasts)
    return [Condition("retries-added", named("a loop"))] if retries else []


def _match(node: ast.Match, frame: Frame) -> None:
    subject = expressions.evaluate(node.subject, frame)
    for case in node.cases:
        pattern = expressions.evaluate(case.pattern, frame)
        with under(frame, guard(Term("matches", "", [subject, pattern]))):
            execute(case.body, frame)
