"""Functions of test code, and what calling anything does."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property

from patchgate.tasks.gates.assertions.reading import catching, expressions, statements
from patchgate.tasks.gates.assertions.reading.claims import Claim, claims_that, matching, message_of
from patchgate.tasks.gates.assertions.reading.effects import note_call, split_limits
from patchgate.tasks.gates.assertions.reading.folding import fold
from patchgate.tasks.gates.assertions.reading.forms import claims_of, expectation_of
from patchgate.tasks.gates.assertions.reading.logic import choice, negation
from patchgate.tasks.gates.assertions.reading.namespaces import Class, Instance, member
from patchgate.tasks.gates.assertions.reading.terms import FALSE, NONE, Term, constant, volatile
from patchgate.tasks.gates.assertions.reading.trace import (
    UNREACHABLE,
    Check,
    Condition,
    Frame,
    guard,
)

DEEPEST = 12
_ASSERTING = re.compile(r"_*(assert|fail|raises|warns|check|verify|expect)")


@dataclass(eq=False)
class Function:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    closure: Frame
    decorators: list[Term] = field(default_factory=list)
    conditions: tuple[Condition, ...] = ()
    """Those under which it was defined."""
    owner: Class | None = None
    receiver: Term | None = None
    attributes: dict[str, Term] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return "<lambda>" if isinstance(self.node, ast.Lambda) else self.node.name

    @property
    def term(self) -> Term:
        # Without its name, so that renaming a callback changes nothing.
        return Term("function", payload=self)

    @cached_property
    def parameters(self) -> list[str]:
        given = self.node.args
        names = [argument.arg for argument in (*given.posonlyargs, *given.args)]
        return names[1:] if self.receiver else names

    @property
    def asserts(self) -> bool:
        return _facts(self.node)[0]

    def decorated(self, *names: str) -> Term | None:
        return next((d for d in self.decorators if d.last_name in names), None)

    def through(self, owner: Term) -> Term:
        """This function as an attribute of an instance or a class."""
        unbound = owner.kind == "class" and not self.decorated("classmethod")
        if unbound or self.receiver or self.decorated("staticmethod"):
            return self.term
        return replace(self, receiver=owner).term

    def enter(
        self,
        arguments: list[Term],
        keywords: dict[str, Term],
        caller: Frame,
        on_yield: Callable[[Term, Frame], None] | None = None,
    ) -> Term:
        """Follows the body, and gives what it returns."""
        home, trace = self.closure, caller.trace
        frame = Frame(home.path, home.importer, trace, home, node=self.node, line=self.node.lineno)
        frame.inherited, frame.on_yield = caller.active, on_yield
        self._bind([self.receiver, *arguments] if self.receiver else arguments, keywords, frame)
        if self.owner and self.receiver and self.receiver.kind == "self":
            instance: Instance = self.receiver.payload
            frame.names["super"] = Term("super", payload=replace(instance, after=self.owner))
        trace.entered.add(self.node)
        trace.stack.append(self.node)
        if isinstance(self.node, ast.Lambda):
            result = expressions.evaluate(self.node.body, frame)
        else:
            statements.execute(self.node.body, frame)
            result = NONE
        trace.stack.pop()
        for condition, value in reversed(frame.results):
            result = choice(condition, value, result)
        return result

    def _bind(self, arguments: list[Term], keywords: dict[str, Term], frame: Frame) -> None:
        given, keywords = self.node.args, dict(keywords)
        positional = [argument.arg for argument in (*given.posonlyargs, *given.args)]
        named_only = [argument.arg for argument in given.kwonlyargs]
        defaults = {
            **dict(zip(reversed(positional), reversed(given.defaults), strict=False)),
            **dict(zip(named_only, given.kw_defaults, strict=True)),
        }
        frame.names.update(zip(positional, arguments, strict=False))
        for index, name in enumerate([*positional, *named_only]):
            if name in keywords:
                frame.names[name] = keywords.pop(name)
            elif name not in frame.names and defaults.get(name):
                frame.names[name] = expressions.evaluate(defaults[name], frame)
            elif name not in frame.names:
                frame.names[name] = Term("parameter", f"<argument {index + 1}>")
        if given.vararg:
            frame.names[given.vararg.arg] = Term("tuple", "", arguments[len(positional) :])
        if given.kwarg:
            pairs = [Term("pair", "", [constant(key), value]) for key, value in keywords.items()]
            frame.names[given.kwarg.arg] = volatile(fold("dict", "", pairs))


def _facts(node: ast.AST) -> tuple[bool, bool]:
    """Whether a function seems to assert, and whether it yields. Kept on the node."""
    if "facts" not in vars(node):
        inner = list(ast.walk(node))
        names = (getattr(n, "attr", None) or getattr(n, "id", "") for n in inner)
        asserts = any(isinstance(n, ast.Assert) for n in inner) or any(map(_ASSERTING.match, names))
        vars(node)["facts"] = (asserts, _yields(node))
    return vars(node)["facts"]


def _yields(node: ast.AST) -> bool:
    pending = list(ast.iter_child_nodes(node))
    while pending:
        inner = pending.pop()
        if isinstance(inner, ast.Yield | ast.YieldFrom):
            return True
        if not isinstance(inner, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
            pending.extend(ast.iter_child_nodes(inner))
    return False


def invoke(
    function: Term,
    arguments: list[Term],
    keywords: dict[str, Term],
    frame: Frame,
    *,
    awaited: bool = True,
) -> Term:
    if function.kind == "super":
        return function.payload.term
    if function.kind == "probe":
        function.payload.append(frame.active)
        return NONE
    if function.name == "getattr" and len(arguments) == 2 and type(arguments[1].payload) is str:
        return member(arguments[0], arguments[1].payload)
    if function.kind == "module":
        # A function that hides the module of the same name.
        function = Term("own", function.last_name)
    if function.callee == "functools.partial" and function.kind == "call" and function.arguments:
        inner, *first = function.arguments
        return invoke(inner, [*first, *arguments], function.keywords | keywords, frame)
    if function.kind == "function" and _can_inline(function.payload, arguments, frame):
        if _facts(function.payload.node)[1]:
            return _generator(function, arguments, keywords, frame)
        if isinstance(function.payload.node, ast.AsyncFunctionDef) and not awaited:
            return Term("coroutine", "", [_call(function, arguments, keywords)])
        return function.payload.enter(arguments, keywords, frame)
    return _outside_call(_call(function, arguments, keywords), frame)


def _call(function: Term, arguments: list[Term], keywords: dict[str, Term]) -> Term:
    given = [Term("keyword", name, [keywords[name]]) for name in sorted(keywords)]
    return fold("call", "", [function, *arguments, *given])


def _can_inline(function: Function, arguments: list[Term], frame: Frame) -> bool:
    stack = frame.trace.stack
    room = frame.trace.fuel > 0 and len(stack) < DEEPEST and function.node not in stack
    return room and (function.asserts or not any(a.kind == "star" for a in arguments))


def _generator(
    function: Term, arguments: list[Term], keywords: dict[str, Term], frame: Frame
) -> Term:
    """A context manager waits for its `with`. Anything else stands for what it yields."""
    if function.payload.decorated("contextmanager", "asynccontextmanager"):
        return Term("manager", "", [_call(function, arguments, keywords)])
    found: list[Term] = []
    exact = True

    def collect(value: Term, inner: Frame) -> None:
        nonlocal exact
        if inner.reachable:
            exact &= inner.active == frame.active
            found.append(value)

    function.payload.enter(arguments, keywords, frame, collect)
    return Term("list", "", found) if exact else Term("comprehension", "list", found)


def _outside_call(term: Term, frame: Frame) -> Term:
    if term.kind != "call":
        return term
    frame.trace.called.add(term.last_name)
    expectation = expectation_of(term)
    if expectation and expectation.rest:
        function, *arguments = expectation.rest
        keywords = {k: v for k, v in term.keywords.items() if k != "match"}

        def run() -> None:
            if (result := invoke(function, arguments, keywords, frame)) != NONE:
                frame.step(result)

        return catching.expect(expectation, run, frame)
    for part in [*term.arguments, *term.keywords.values()]:
        if part.kind == "coroutine":
            inner = part.parts[0]
            result = invoke(inner.parts[0], inner.arguments, inner.keywords, frame)
            if term.last_name in ("run", "run_until_complete"):
                return result
        elif part.kind == "function" and part.payload.asserts:
            frame.trace.callbacks[part.payload.node] = replace(part.payload, conditions=())
    note_call(term, frame)
    bare, limits = split_limits(term)
    frame.trace.limits.extend(limits if frame.reachable else [])
    claims = _assertions(bare, frame)
    for claim in claims:
        frame.check(claim)
    return NONE if claims else term if term.callee.startswith("pytest.mark.") else bare


def _assertions(term: Term, frame: Frame) -> list[Claim]:
    function = term.parts[0]
    receiver = function.parts[0] if function.kind == "attribute" else NONE
    if term.callee == "pytest.fail" or (receiver.kind == "self" and function.name == "fail"):
        fail(frame)
    elif receiver.kind == "context" and function.name == "match" and term.arguments:
        return [matching(message_of(receiver.parts[0]), term.arguments[0])]
    elif term.callee == "hypothesis.assume" and term.arguments:
        frame.exits.append((ast.Return, guard(term.arguments[0])))
    elif not expectation_of(term):
        return claims_of(term)
    return []


def fail(frame: Frame) -> None:
    """Failing under an `if` asserts the opposite of its condition."""
    if not frame.reachable:
        return
    exits = [condition for _, condition in frame.exits if condition.kind != "stored"]
    last = (guard(Term("some")), *frame.inherited, *exits, *frame.conditions)[-1]
    if last.kind == "callback":
        frame.check(Claim("true", FALSE))
    elif last.kind == UNREACHABLE.kind and last.term.kind not in ("raised", "some"):
        outer = tuple(condition for condition in frame.active if condition != last)
        for claim in claims_that(negation(last.term)):
            frame.trace.checks.append(Check(claim, outer, frame.path, frame.line))


def run_callbacks(frame: Frame) -> None:
    """Follows the functions that were handed to other code, whose assertions count too."""
    trace = frame.trace
    while trace.callbacks:
        node = next(iter(trace.callbacks))
        function = trace.callbacks.pop(node)
        if node not in trace.entered:
            marker = Condition("callback", NONE)
            function.enter([], {}, replace(frame, conditions=(*function.conditions, marker)))
