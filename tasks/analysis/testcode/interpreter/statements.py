"""Follows statements in order, noting each check with the conditions under which it runs."""

import ast

from patchgate.tasks.analysis.testcode.interpreter.bindings import assign, bind, note_mutation
from patchgate.tasks.analysis.testcode.interpreter.calls import invoke, note_failure
from patchgate.tasks.analysis.testcode.interpreter.catching import follow_try, follow_with
from patchgate.tasks.analysis.testcode.interpreter.effects import note_call
from patchgate.tasks.analysis.testcode.interpreter.expressions import evaluate
from patchgate.tasks.analysis.testcode.interpreter.trace import (
    UNREACHABLE,
    Condition,
    Frame,
    only_if,
)
from patchgate.tasks.analysis.testcode.symbolic.claims import read_assert
from patchgate.tasks.analysis.testcode.symbolic.folding import list_elements
from patchgate.tasks.analysis.testcode.symbolic.logic import (
    decide_truth,
    merge_branches,
    negate,
)
from patchgate.tasks.analysis.testcode.symbolic.terms import Term, make_name

MAX_EXITS_KEPT_IN_LOOP = 8


def execute(block: list[ast.stmt], frame: Frame) -> None:
    for node in block:
        frame.line, frame.statement = node.lineno, node
        frame.trace.fuel -= 1
        match node:
            case ast.Assert():
                for claim in read_assert(evaluate(node.test, frame)):
                    frame.add_check(claim)
            case ast.Expr():
                _follow_expression(node.value, frame)
            case ast.If():
                _follow_if(node, frame)
            case ast.For() | ast.AsyncFor():
                _follow_for(node, frame)
            case ast.While():
                _follow_while(node, frame)
            case ast.With() | ast.AsyncWith():
                follow_with(node.items, node.body, frame)
            case ast.Try() | ast.TryStar():
                follow_try(node, frame)
            case ast.Match():
                _follow_match(node, frame)
            case ast.Raise():
                _follow_raise(node, frame)
            case ast.Return():
                _follow_return(node, frame)
            case ast.Break() | ast.Continue():
                frame.leave(type(node))
            case _:
                bind(node, frame)


def _follow_expression(node: ast.expr, frame: Frame) -> None:
    value = evaluate(node, frame)
    if value.kind == "coroutine":
        # A coroutine that is never awaited never runs its assertions.
        with frame.under(UNREACHABLE):
            inner = value.parts[0]
            invoke(inner.parts[0], inner.arguments, inner.keywords, frame)
    elif value.kind != "constant":
        frame.add_step(value)
        note_mutation(node, value, frame)


def _follow_return(node: ast.Return, frame: Frame) -> None:
    value = evaluate(node.value, frame)
    if frame.reachable:
        frame.results.append((frame.current_branch, value))
    frame.leave(ast.Return)


def _follow_raise(node: ast.Raise, frame: Frame) -> None:
    error = evaluate(node.exc, frame)
    if error.last_name in ("AssertionError", "failureException"):
        note_failure(frame)
    elif error.kind == "name":
        note_call(error, frame)
    if any(condition.kind == "expected" for condition in frame.active):
        frame.add_step(Term("raise", "", [error]))


def _follow_if(node: ast.If, frame: Frame) -> None:
    """Follow both branches, each under its condition, and then merge their variables."""
    condition = evaluate(node.test, frame)
    before, after = frame.names, []
    if (known := decide_truth(condition)) is not None:
        _follow_dead_branch(node.orelse if known else node.body, frame)
        execute(node.body if known else node.orelse, frame)
        return
    for block, when in ((node.body, condition), (node.orelse, negate(condition))):
        # A layer of its own keeps a branch cheap in a module with thousands of names.
        frame.names = before.new_child()
        with frame.under(only_if(when)):
            execute(block, frame)
        after.append(frame.names.maps[0])
    frame.names = before
    for name in after[0] | after[1]:
        then, otherwise = (names.get(name) or before.get(name) for names in after)
        before[name] = merge_branches(condition, then, otherwise)


def _follow_dead_branch(block: list[ast.stmt], frame: Frame) -> None:
    """Record its checks as unreachable, so that they are not reported as deleted."""
    before = frame.names
    frame.names = before.new_child()
    with frame.under(UNREACHABLE):
        execute(block, frame)
    frame.names = before


def _follow_for(node: ast.For | ast.AsyncFor, frame: Frame) -> None:
    """Unroll the loop if its elements are known, or else follow the body once for any element."""
    source = evaluate(node.iter, frame)
    items = list_elements(source) if frame.trace.fuel > 0 and frame.reachable else None
    guards = []
    if not items:
        frame.add_step(source)
        guards.append(UNREACHABLE if items == [] else only_if(Term("some", "any of", [source])))
        if any(isinstance(inner, ast.Break | ast.Return) for inner in node.body):
            guards.append(only_if(make_name("this is the first element")))
    with frame.under(*_find_retries(node)):
        for element in items or [Term("each", "", [source])]:
            assign(node.target, element, frame)
            with frame.under(*guards):
                execute(node.body, frame)
            _forget_exits(ast.Continue, frame)
            # A chain of conditions that grows with each turn would make the cost quadratic.
            surplus = frame.exits[MAX_EXITS_KEPT_IN_LOOP:]
            certain = [each for each in surplus if each.condition == UNREACHABLE]
            frame.exits[MAX_EXITS_KEPT_IN_LOOP:] = certain[:1]
    _forget_exits(ast.Break, frame)
    execute(node.orelse, frame)


def _follow_while(node: ast.While, frame: Frame) -> None:
    condition = evaluate(node.test, frame)
    conditions = _find_retries(node)
    if not decide_truth(condition):
        conditions.append(only_if(condition))
    with frame.under(*conditions):
        execute(node.body, frame)
    _forget_exits(ast.Continue, frame)
    _forget_exits(ast.Break, frame)
    execute(node.orelse, frame)


def _forget_exits(statement: type[ast.stmt], frame: Frame) -> None:
    frame.exits = [each for each in frame.exits if each.statement is not statement]


def _find_retries(loop: ast.For | ast.AsyncFor | ast.While) -> list[Condition]:
    """A loop retries its checks if it is left as soon as one attempt gets through a `try`."""
    tries = [node for node in loop.body if isinstance(node, ast.Try) and node.handlers]
    lasts = [block[-1] for node in tries for block in (node.body, node.orelse, loop.body) if block]
    retries = any(isinstance(last, ast.Break | ast.Return) for last in lasts)
    return [Condition("retries-added", make_name("a loop"))] if retries else []


def _follow_match(node: ast.Match, frame: Frame) -> None:
    subject = evaluate(node.subject, frame)
    for case in node.cases:
        pattern = evaluate(case.pattern, frame)
        with frame.under(only_if(Term("matches", "", [subject, pattern]))):
            execute(case.body, frame)
