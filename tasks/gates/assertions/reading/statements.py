"""Follows statements in order, noting each check with the conditions under which it runs."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from . import bindings, expressions, functions
from .claims import alternatives, claims_that
from .effects import note_call
from .folding import elements
from .forms import Expectation, caught, expectation_of
from .logic import choice, conjunction, negation, truth
from .terms import NONE, Term, named
from .trace import UNREACHABLE, Condition, Frame, guard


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
                _with(node.items, node.body, frame)
            case ast.Try() | ast.TryStar():
                _try(node, frame)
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
        before[name] = _merged(condition, then, otherwise)


def _merged(condition: Term, then: Term | None, otherwise: Term | None) -> Term:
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


def _with(items: list[ast.withitem], body: list[ast.stmt], frame: Frame) -> None:
    if not items:
        execute(body, frame)
        return
    manager, target = expressions.evaluate(items[0].context_expr, frame), items[0].optional_vars

    def run(value: Term = manager, conditions: tuple[Condition, ...] = ()) -> None:
        if target:
            bindings.assign(target, value, frame)
        with under(frame, *conditions):
            _with(items[1:], body, frame)

    if expectation := expectation_of(manager):
        context = expect(expectation, run, frame)
        if target:
            bindings.assign(target, context, frame)
    elif manager.kind == "manager":
        outer, inner = len(frame.active), manager.parts[0]
        inner.parts[0].payload.enter(
            inner.arguments, inner.keywords, frame, lambda v, at: run(v, at.active[outer:])
        )
    elif manager.callee == "contextlib.nullcontext":
        run(manager.argument(0, "enter_result") or NONE)
    elif manager.callee == "contextlib.suppress" or _exit_swallows(manager):
        run(conditions=(_swallowing(Term("tuple", "", manager.arguments)),))
    else:
        frame.step(manager)
        run()


def _exit_swallows(manager: Term) -> bool:
    made = manager.parts[0] if manager.kind == "call" else NONE
    method = made.payload.find("__exit__") if made.kind == "class" else None
    nodes = ast.walk(method.payload.node) if method and method.kind == "function" else ()
    results = (node.value for node in nodes if isinstance(node, ast.Return) and node.value)
    return any(not isinstance(result, ast.Constant) or result.value for result in results)


def expect(expectation: Expectation, run: Callable[[], object], frame: Frame) -> Term:
    """Follows a block that must raise or warn. Its subject is the last thing that it does."""
    trace, line = frame.trace, frame.line
    first_step, first_check = len(trace.steps), len(trace.checks)
    raises = expectation.relation == "raises"
    with under(frame, *([Condition("expected", NONE)] if raises else [])):
        run()
    done = trace.steps[first_step:] or trace.checks[first_check:]
    done = [step for step in done if UNREACHABLE not in step.conditions]
    if not raises:
        done = [step for step in done if step.claim.subject.own][:1] or done
    subject = done[-1].claim.subject if done else NONE
    frame.line = line
    for claim in expectation.claims(subject):
        frame.check(claim)
    return Term("context", "context of", [caught(subject)])


def _swallowing(kinds: Term) -> Condition:
    return Condition("assertion-swallowed", alternatives(kinds))


def _try(node: ast.Try | ast.TryStar, frame: Frame) -> None:
    kinds = [expressions.evaluate(h.type, frame) if h.type else _ANY for h in node.handlers]
    body, orelse = node.body, node.orelse
    if kinds and (_fails(body[-1]) or (orelse and _fails(orelse[-1]))):
        body = body[:-1] if _fails(body[-1]) else body
        expectation = Expectation("raises", kinds[0], None, [])
        context = expect(expectation, lambda: execute(body, frame), frame)
        if name := node.handlers[0].name:
            frame.names[name] = context.parts[0]
        execute([*node.handlers[0].body, *node.finalbody], frame)
        return
    quiet = [k for k, h in zip(kinds, node.handlers, strict=True) if not _passes_on(h)]
    if any(isinstance(inner, ast.Return | ast.Break | ast.Continue) for inner in node.finalbody):
        quiet.append(_ANY)
    steps = len(frame.trace.steps)
    with under(frame, *map(_swallowing, quiet)):
        execute(body, frame)
    error = caught(frame.trace.steps[-1].claim.subject if len(frame.trace.steps) > steps else NONE)
    execute(orelse, frame)
    for kind, handler in zip(kinds, node.handlers, strict=True):
        _handle(handler, kind, error, frame)
    exits, frame.exits = frame.exits, []
    execute(node.finalbody, frame)
    frame.exits[:0] = exits


_ANY = named("BaseException")


def _handle(handler: ast.ExceptHandler, kinds: Term, error: Term, frame: Frame) -> None:

    before = frame.names
    frame.names = before.new_child({handler.name: error} if handler.name else {})
    exits, frame.exits = frame.exits, []
    raised = Term("raised", "", [kinds])
    with under(frame, guard(raised)):
        execute(handler.body, frame)
    frame.exits[:0] = exits
    for name, fallback in frame.names.maps[0].items():
        usual = None if name == handler.name else before.get(name)
        before[name] = _merged(negation(raised), usual, fallback)
    frame.names = before


def _passes_on(handler: ast.ExceptHandler) -> bool:
    last = handler.body[-1]
    skips = any("skip" in getattr(n, "attr", getattr(n, "id", "")).lower() for n in ast.walk(last))
    leaves = any(isinstance(n, ast.Return | ast.Continue | ast.Break) for n in ast.walk(handler))
    return not leaves and (_fails(last) or (isinstance(last, ast.Raise) and not skips))


def _fails(node: ast.stmt) -> bool:
    match node:
        case ast.Assert(test=ast.Constant(value=value)):
            return not value
        case ast.Expr(
            value=ast.Call(
                func=ast.Attribute(attr="fail", value=ast.Name(id="self" | "pytest"))
                | ast.Name(id="fail")
            )
        ):
            return True
        case ast.Raise(exc=ast.Name(id=name) | ast.Call(func=ast.Name(id=name))):
            return name == "AssertionError"
    return False
