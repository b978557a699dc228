"""What a call does: it runs a helper of test code, asserts something, or stays a term."""

import ast
from dataclasses import replace

from patchgate.tasks.analysis.testcode.interpreter.effects import note_call, split_limits
from patchgate.tasks.analysis.testcode.interpreter.expecting import follow_expecting
from patchgate.tasks.analysis.testcode.interpreter.functions import FunctionValue
from patchgate.tasks.analysis.testcode.interpreter.namespaces import get_member
from patchgate.tasks.analysis.testcode.interpreter.trace import Check, Exit, Frame, only_if
from patchgate.tasks.analysis.testcode.symbolic.claims import (
    Claim,
    make_message,
    make_pattern_claim,
    read_assert,
)
from patchgate.tasks.analysis.testcode.symbolic.folding import fold
from patchgate.tasks.analysis.testcode.symbolic.forms import read_assertion_call, read_expectation
from patchgate.tasks.analysis.testcode.symbolic.logic import negate
from patchgate.tasks.analysis.testcode.symbolic.terms import FALSE, NONE, Term

MAX_CALL_DEPTH = 12
DECORATED_TEST = "probe"
"""The kind of the term that is passed to a decorator in place of the test that it wraps.

Its payload is a list, to which each call of the term adds the conditions that held there.
"""


def invoke(
    function: Term,
    arguments: list[Term],
    keywords: dict[str, Term],
    frame: Frame,
    *,
    awaited: bool = True,
) -> Term:
    """Follow a call, and return its result."""
    if function.kind == "super":
        return function.payload.term
    if function.kind == DECORATED_TEST:
        function.payload.append(frame.active)
        return NONE
    if function.name == "getattr" and len(arguments) == 2 and type(arguments[1].payload) is str:
        return get_member(arguments[0], arguments[1].payload)
    if function.kind == "module":
        # A module cannot be called, so this is a function that hides the module of the same name.
        function = Term("own", function.last_name)
    if function.callee == "functools.partial" and function.kind == "call" and function.arguments:
        inner, *first = function.arguments
        return invoke(inner, [*first, *arguments], function.keywords | keywords, frame)
    if function.kind == "function" and _can_follow(function.payload, arguments, frame):
        helper: FunctionValue = function.payload
        if helper.is_generator:
            return _follow_generator(function, arguments, keywords, frame)
        if isinstance(helper.node, ast.AsyncFunctionDef) and not awaited:
            return Term("coroutine", "", [_build_call(function, arguments, keywords)])
        return helper.enter(arguments, keywords, frame)
    return _note_outside_call(_build_call(function, arguments, keywords), frame)


def _build_call(function: Term, arguments: list[Term], keywords: dict[str, Term]) -> Term:
    given = [Term("keyword", name, [keywords[name]]) for name in sorted(keywords)]
    return fold("call", "", [function, *arguments, *given])


def _can_follow(function: FunctionValue, arguments: list[Term], frame: Frame) -> bool:
    stack = frame.trace.stack
    if frame.trace.fuel <= 0 or len(stack) >= MAX_CALL_DEPTH or function.node in stack:
        return False
    # With an unknown `*args`, parameters may be bound wrongly. Only assertions are worth that.
    return function.asserts or not any(argument.kind == "star" for argument in arguments)


def _follow_generator(
    function: Term, arguments: list[Term], keywords: dict[str, Term], frame: Frame
) -> Term:
    """Return the list of what it yields. A context manager is left for its `with` to follow."""
    helper: FunctionValue = function.payload
    if helper.find_decorator("contextmanager", "asynccontextmanager"):
        return Term("manager", "", [_build_call(function, arguments, keywords)])
    yielded: list[Term] = []
    always_yields = True

    def collect(value: Term, inner: Frame) -> None:
        nonlocal always_yields
        if inner.reachable:
            always_yields &= inner.active == frame.active
            yielded.append(value)

    helper.enter(arguments, keywords, frame, collect)
    return Term("list", "", yielded) if always_yields else Term("comprehension", "list", yielded)


def _note_outside_call(term: Term, frame: Frame) -> Term:
    """Record what a call that is not followed means for the test, and return its result."""
    if term.kind != "call":
        return term  # It has been folded into a value.
    frame.trace.called.add(term.last_name)
    expectation = read_expectation(term)
    if expectation and expectation.wrapped_call:
        function, *arguments = expectation.wrapped_call
        keywords = {name: value for name, value in term.keywords.items() if name != "match"}

        def run() -> None:
            if (result := invoke(function, arguments, keywords, frame)) != NONE:
                frame.add_step(result)

        return follow_expecting(expectation, run, frame)
    for part in [*term.arguments, *term.keywords.values()]:
        if part.kind == "coroutine":
            # Whoever is given a coroutine is taken to run it.
            inner = part.parts[0]
            result = invoke(inner.parts[0], inner.arguments, inner.keywords, frame)
            if term.last_name in ("run", "run_until_complete"):
                return result
        elif part.kind == "function" and part.payload.asserts:
            frame.trace.callbacks[part.payload.node] = replace(part.payload, conditions=())
    note_call(term, frame)
    without_limits, limits = split_limits(term)
    if frame.reachable:
        frame.trace.limits.extend(limits)
    claims = _follow_assertion(without_limits, frame)
    for claim in claims:
        frame.add_check(claim)
    if claims:
        return NONE
    # A mark keeps its limits until it is applied to a test.
    return term if term.callee.startswith("pytest.mark.") else without_limits


def _follow_assertion(term: Term, frame: Frame) -> list[Claim]:
    """Return what the call claims. `fail()` and `assume()` act on the frame instead."""
    function = term.parts[0]
    receiver = function.parts[0] if function.kind == "attribute" else NONE
    if term.callee == "pytest.fail" or (receiver.kind == "self" and function.name == "fail"):
        note_failure(frame)
    elif receiver.kind == "context" and function.name == "match" and term.arguments:
        return [make_pattern_claim(make_message(receiver.parts[0]), term.arguments[0])]
    elif term.callee == "hypothesis.assume" and term.arguments:
        frame.exits.append(Exit(ast.Return, only_if(term.arguments[0])))
    elif not read_expectation(term):
        return read_assertion_call(term)
    return []


def note_failure(frame: Frame) -> None:
    """Record an outright failure: `if x: pytest.fail()` is read as `assert not x`."""
    if not frame.reachable:
        return
    exits = [each.condition for each in frame.exits if each.condition.kind != "stored"]
    conditions = (*frame.inherited, *exits, *frame.conditions)
    if not conditions:
        return
    innermost = conditions[-1]
    if innermost.kind == "callback":
        frame.add_check(Claim("true", FALSE))  # The test demands that it is never called.
    elif innermost.is_branch and innermost.term.kind not in ("raised", "some"):
        outer = tuple(condition for condition in frame.active if condition != innermost)
        for claim in read_assert(negate(innermost.term)):
            frame.trace.checks.append(Check(claim, outer, frame.path, frame.line, frame.statement))
