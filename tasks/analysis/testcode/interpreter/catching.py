"""Follows `with` and `try`, which may expect an exception or swallow a failure."""

import ast

from patchgate.tasks.analysis.testcode.interpreter.bindings import assign
from patchgate.tasks.analysis.testcode.interpreter.expecting import follow_expecting
from patchgate.tasks.analysis.testcode.interpreter.expressions import evaluate
from patchgate.tasks.analysis.testcode.interpreter.trace import (
    Condition,
    Frame,
    only_if,
)
from patchgate.tasks.analysis.testcode.symbolic.claims import normalize_classes
from patchgate.tasks.analysis.testcode.symbolic.forms import (
    Expectation,
    make_caught_error,
    read_expectation,
)
from patchgate.tasks.analysis.testcode.symbolic.logic import merge_branches, negate
from patchgate.tasks.analysis.testcode.symbolic.terms import NONE, Term, make_name


def follow_with(items: list[ast.withitem], body: list[ast.stmt], frame: Frame) -> None:
    """Follow the first manager around all the rest, as if the `with` statements were nested."""
    if not items:
        frame.interpreter.execute(body, frame)
        return
    manager, target = evaluate(items[0].context_expr, frame), items[0].optional_vars

    def run(value: Term = manager, conditions: tuple[Condition, ...] = ()) -> None:
        if target:
            assign(target, value, frame)
        with frame.under(*conditions):
            follow_with(items[1:], body, frame)

    if expectation := read_expectation(manager):
        context = follow_expecting(expectation, run, frame)
        if target:
            assign(target, context, frame)
    elif manager.kind == "manager":
        # The body runs at the helper's `yield`, under whatever the helper has put around that.
        already_active, call = len(frame.active), manager.parts[0]

        def run_at_yield(value: Term, helper_frame: Frame) -> None:
            run(value, helper_frame.active[already_active:])

        call.parts[0].payload.enter(call.arguments, call.keywords, frame, run_at_yield)
    elif manager.callee == "contextlib.nullcontext":
        run(manager.get_argument(0, "enter_result") or NONE)
    elif manager.callee == "contextlib.suppress" or _exit_swallows(manager):
        run(conditions=(_make_swallowed(Term("tuple", "", manager.arguments)),))
    else:
        frame.add_step(manager)
        run()


def _exit_swallows(manager: Term) -> bool:
    """Whether the manager is a class of test code whose `__exit__` may return something true."""
    made = manager.parts[0] if manager.kind == "call" else NONE
    method = made.payload.find("__exit__") if made.kind == "class" else None
    nodes = ast.walk(method.payload.node) if method and method.kind == "function" else ()
    results = (node.value for node in nodes if isinstance(node, ast.Return) and node.value)
    return any(not isinstance(result, ast.Constant) or result.value for result in results)


def _make_swallowed(kinds: Term) -> Condition:
    return Condition("assertion-swallowed", normalize_classes(kinds))


def follow_try(node: ast.Try | ast.TryStar, frame: Frame) -> None:
    kinds = [evaluate(h.type, frame) if h.type else _ANY_EXCEPTION for h in node.handlers]
    body, orelse = node.body, node.orelse
    # `try: f(); self.fail()` with `except E` is `pytest.raises(E)` written by hand.
    if kinds and (_always_fails(body[-1]) or (orelse and _always_fails(orelse[-1]))):
        body = body[:-1] if _always_fails(body[-1]) else body
        expectation = Expectation("raises", kinds[0], None, [])
        context = follow_expecting(
            expectation, lambda: frame.interpreter.execute(body, frame), frame
        )
        if name := node.handlers[0].name:
            frame.names[name] = context.parts[0]
        frame.interpreter.execute([*node.handlers[0].body, *node.finalbody], frame)
        return
    quiet = [k for k, h in zip(kinds, node.handlers, strict=True) if not _passes_failure_on(h)]
    # Leaving from a `finally` block discards any exception.
    if any(isinstance(inner, ast.Return | ast.Break | ast.Continue) for inner in node.finalbody):
        quiet.append(_ANY_EXCEPTION)
    steps = len(frame.trace.steps)
    with frame.under(*map(_make_swallowed, quiet)):
        frame.interpreter.execute(body, frame)
    error = make_caught_error(
        frame.trace.steps[-1].claim.subject if len(frame.trace.steps) > steps else NONE
    )
    frame.interpreter.execute(orelse, frame)
    for kind, handler in zip(kinds, node.handlers, strict=True):
        _follow_handler(handler, kind, error, frame)
    # A `finally` block runs even after a `return`, so the exits are set aside for it.
    exits, frame.exits = frame.exits, []
    frame.interpreter.execute(node.finalbody, frame)
    frame.exits[:0] = exits


_ANY_EXCEPTION = make_name("BaseException")


def _follow_handler(handler: ast.ExceptHandler, kinds: Term, error: Term, frame: Frame) -> None:

    before = frame.names
    frame.names = before.new_child({handler.name: error} if handler.name else {})
    exits, frame.exits = frame.exits, []
    raised = Term("raised", "", [kinds])
    with frame.under(only_if(raised)):
        frame.interpreter.execute(handler.body, frame)
    frame.exits[:0] = exits
    for name, fallback in frame.names.maps[0].items():
        usual = None if name == handler.name else before.get(name)
        before[name] = merge_branches(negate(raised), usual, fallback)
    frame.names = before


def _passes_failure_on(handler: ast.ExceptHandler) -> bool:
    """Whether the handler ends by failing or raising, so that it swallows nothing."""
    last = handler.body[-1]
    skips = any("skip" in getattr(n, "attr", getattr(n, "id", "")).lower() for n in ast.walk(last))
    leaves = any(isinstance(n, ast.Return | ast.Continue | ast.Break) for n in ast.walk(handler))
    return not leaves and (_always_fails(last) or (isinstance(last, ast.Raise) and not skips))


def _always_fails(node: ast.stmt) -> bool:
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
