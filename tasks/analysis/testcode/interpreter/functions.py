"""Functions that test code defines, and following their bodies."""

import ast
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from patchgate.tasks.analysis.testcode.interpreter.namespaces import ClassValue, InstanceValue
from patchgate.tasks.analysis.testcode.interpreter.trace import Condition, Frame
from patchgate.tasks.analysis.testcode.symbolic.folding import fold
from patchgate.tasks.analysis.testcode.symbolic.logic import choose
from patchgate.tasks.analysis.testcode.symbolic.terms import (
    NONE,
    Term,
    make_constant,
    mark_volatile,
)

_ASSERTING = re.compile(r"_*(assert|fail|raises|warns|check|verify|expect)")


@dataclass(eq=False)
class FunctionValue:
    """A function or lambda of test code: a test, a fixture or a helper."""

    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    closure: Frame
    decorators: list[Term] = field(default_factory=list)
    conditions: tuple[Condition, ...] = ()
    """The conditions under which it was defined."""
    owner: ClassValue | None = None
    receiver: Term | None = None
    """The `self` or `cls` of a bound method."""
    attributes: dict[str, Term] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return "<lambda>" if isinstance(self.node, ast.Lambda) else self.node.name

    @property
    def term(self) -> Term:
        # The term has no name, so that renaming a callback changes nothing.
        return Term("function", payload=self)

    @cached_property
    def parameters(self) -> list[str]:
        given = self.node.args
        names = [argument.arg for argument in (*given.posonlyargs, *given.args)]
        return names[1:] if self.receiver else names

    @property
    def asserts(self) -> bool:
        """Whether its body has an `assert`, or a name that sounds like an assertion."""
        return _inspect(self.node).asserts

    @property
    def is_plain_helper(self) -> bool:
        """Whether it calls something, as a fake would not, and nothing may run in its place."""
        is_wrapped = any(one.last_name != "staticmethod" for one in self.decorators)
        is_replaced = is_wrapped or self.closure.interpreter.may_be_replaced(self.name)
        return _inspect(self.node).calls and not is_replaced

    @property
    def is_generator(self) -> bool:
        return _inspect(self.node).yields

    def find_decorator(self, *names: str) -> Term | None:
        return next((each for each in self.decorators if each.last_name in names), None)

    def bind_to(self, owner: Term) -> Term:
        """Return this function as an attribute of an instance or a class."""
        unbound = owner.kind == "class" and not self.find_decorator("classmethod")
        if unbound or self.receiver or self.find_decorator("staticmethod"):
            return self.term
        return replace(self, receiver=owner).term

    def enter(
        self,
        arguments: list[Term],
        keywords: dict[str, Term],
        caller: Frame,
        on_yield: Callable[[Term, Frame], None] | None = None,
    ) -> Term:
        """Follow the body, adding to the caller's trace, and return the function's result."""
        trace = caller.trace
        frame = Frame(
            path=self.closure.path,
            interpreter=self.closure.interpreter,
            trace=trace,
            parent=self.closure,
            node=self.node,
            line=self.node.lineno,
            inherited=caller.active,
            on_yield=on_yield,
        )
        if self.receiver:
            arguments = [self.receiver, *arguments]
        self._bind_parameters(arguments, keywords, frame)
        if self.owner and self.receiver and self.receiver.kind == "self":
            instance: InstanceValue = self.receiver.payload
            frame.names["super"] = Term("super", payload=replace(instance, after=self.owner))
        trace.entered.add(self.node)
        trace.stack.append(self.node)
        if isinstance(self.node, ast.Lambda):
            result = frame.interpreter.evaluate(self.node.body, frame)
        else:
            frame.interpreter.execute(self.node.body, frame)
            result = NONE
        trace.stack.pop()
        # Several returns become one term: `a if first else b if second else None`.
        for condition, value in reversed(frame.results):
            result = choose(condition, value, result)
        return result

    def run_as_callback(self, frame: Frame) -> None:
        """Follow the body as if other code had called it with unknown arguments."""
        conditions = (*self.conditions, Condition("callback", NONE))
        self.enter([], {}, replace(frame, conditions=conditions))

    def _bind_parameters(
        self, arguments: list[Term], keywords: dict[str, Term], frame: Frame
    ) -> None:
        given, keywords = self.node.args, dict(keywords)
        positional = [argument.arg for argument in (*given.posonlyargs, *given.args)]
        keyword_only = [argument.arg for argument in given.kwonlyargs]
        defaults = {
            **dict(zip(reversed(positional), reversed(given.defaults), strict=False)),
            **dict(zip(keyword_only, given.kw_defaults, strict=True)),
        }
        frame.names.update(zip(positional, arguments, strict=False))
        for index, name in enumerate([*positional, *keyword_only]):
            if name in keywords:
                frame.names[name] = keywords.pop(name)
            elif name not in frame.names and defaults.get(name):
                frame.names[name] = frame.interpreter.evaluate(defaults[name], frame)
            elif name not in frame.names:
                frame.names[name] = Term("parameter", f"<argument {index + 1}>")
        if given.vararg:
            frame.names[given.vararg.arg] = Term("tuple", "", arguments[len(positional) :])
        if given.kwarg:
            pairs = [
                Term("pair", "", [make_constant(key), value]) for key, value in keywords.items()
            ]
            frame.names[given.kwarg.arg] = mark_volatile(fold("dict", "", pairs))


class _BodyFacts(NamedTuple):
    asserts: bool
    calls: bool
    yields: bool


def _inspect(node: ast.AST) -> _BodyFacts:
    """The answer is cached on the node, because a helper may be called thousands of times."""
    if "facts" not in vars(node):
        inner = list(ast.walk(node))
        names = (getattr(n, "attr", None) or getattr(n, "id", "") for n in inner)
        asserts = any(isinstance(n, ast.Assert) for n in inner) or any(map(_ASSERTING.match, names))
        calls = any(isinstance(n, ast.Call) for n in inner)
        vars(node)["facts"] = _BodyFacts(asserts=asserts, calls=calls, yields=_yields(node))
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


def run_callbacks(frame: Frame) -> None:
    """Follow the functions that the test handed to other code, since their assertions count too."""
    trace = frame.trace
    while trace.callbacks:
        node = next(iter(trace.callbacks))
        callback = trace.callbacks.pop(node)
        if node not in trace.entered:
            callback.run_as_callback(frame)
