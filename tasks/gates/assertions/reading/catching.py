"""Follows `with` and `try`, which may expect an exception or swallow a failure."""

import ast
from collections.abc import Callable

from patchgate.tasks.gates.assertions.reading import bindings, expressions, statements
from patchgate.tasks.gates.assertions.reading.claims import alternatives
from patchgate.tasks.gates.assertions.reading.forms import Expectation, caught, expectation_of
from patchgate.tasks.gates.assertions.reading.logic import negation
from patchgate.tasks.gates.assertions.reading.terms import NONE, Term, named
from patchgate.tasks.gates.assertions.reading.trace import UNREACHABLE, Condition, Frame, guard


def follow_with(items: list[ast.withitem], body: list[ast.stmt], frame: Frame) -> None:
    if not items:
        statements.execute(body, frame)
        return
    manager, target = expressions.evaluate(items[0].context_expr, frame), items[0].optional_vars

    def run(value: Term = manager, conditions: tuple[Condition, ...] = ()) -> None:
        if target:
            bindings.assign(target, value, frame)
        with statements.under(frame, *conditions):
            follow_with(items[1:], body, frame)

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
    with statements.under(frame, *([Condition("expected", NONE)] if raises else [])):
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


def follow_try(node: ast.Try | ast.TryStar, frame: Frame) -> None:
    kinds = [expressions.evaluate(h.type, frame) if h.type else _ANY for h in node.handlers]
    body, orelse = node.body, node.orelse
    if kinds and (_fails(body[-1]) or (orelse and _fails(orelse[-1]))):
        body = body[:-1] if _fails(body[-1]) else body
        expectation = Expectation("raises", kinds[0], None, [])
        context = expect(expectation, lambda: statements.execute(body, frame), frame)
        if name := node.handlers[0].name:
            frame.names[name] = context.parts[0]
        statements.execute([*node.handlers[0].body, *node.finalbody], frame)
        return
    quiet = [k for k, h in zip(kinds, node.handlers, strict=True) if not _passes_on(h)]
    if any(isinstance(inner, ast.Return | ast.Break | ast.Continue) for inner in node.finalbody):
        quiet.append(_ANY)
    steps = len(frame.trace.steps)
    with statements.under(frame, *map(_swallowing, quiet)):
        statements.execute(body, frame)
    error = caught(frame.trace.steps[-1].claim.subject if len(frame.trace.steps) > steps else NONE)
    statements.execute(orelse, frame)
    for kind, handler in zip(kinds, node.handlers, strict=True):
        _handle(handler, kind, error, frame)
    exits, frame.exits = frame.exits, []
    statements.execute(node.finalbody, frame)
    frame.exits[:0] = exits


_ANY = named("BaseException")


def _handle(handler: ast.ExceptHandler, kinds: Term, error: Term, frame: Frame) -> None:

    before = frame.names
    frame.names = before.new_child({handler.name: error} if handler.name else {})
    exits, frame.exits = frame.exits, []
    raised = Term("raised", "", [kinds])
    with statements.under(frame, guard(raised)):
        statements.execute(handler.body, frame)
    frame.exits[:0] = exits
    for name, fallback in frame.names.maps[0].items():
        usual = None if name == handler.name else before.get(name)
        before[name] = statements.merged(negation(raised), usual, fallback)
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
