"""What following a test leaves behind, and the state that following it needs."""

import ast
import builtins
from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple, Protocol

from patchgate.tasks.gates.assertions.reading.claims import Claim
from patchgate.tasks.gates.assertions.reading.logic import conjunction, negation, truth
from patchgate.tasks.gates.assertions.reading.terms import FALSE, Term, named

if TYPE_CHECKING:
    from patchgate.tasks.gates.assertions.reading.functions import Function

FUEL = 30_000
"""Statements followed in one test before loops stop being unrolled and helpers inlined."""


class Condition(NamedTuple):
    """Something that can keep a check from failing. `kind` is the finding if it is new."""

    kind: str
    term: Term


def guard(term: Term) -> Condition:
    return Condition("assertion-stranded", FALSE if truth(term) is False else term)


UNREACHABLE = guard(FALSE)


@dataclass(frozen=True, eq=False)
class Check:
    claim: Claim
    conditions: tuple[Condition, ...]
    path: str
    line: int


class Limit(NamedTuple):
    """A timeout in seconds, or a number of attempts, and the call that it was given to."""

    kind: str
    holder: str
    amount: float


@dataclass
class Trace:
    checks: list[Check] = field(default_factory=list)
    steps: list[Check] = field(default_factory=list)
    """The calls made as statements, which are all that a test without assertions asks."""
    conditions: list[Condition] = field(default_factory=list)
    """Those that hold for the whole test, such as skips and mocks."""
    limits: list[Limit] = field(default_factory=list)
    called: set[str] = field(default_factory=set)
    callbacks: dict[ast.AST, "Function"] = field(default_factory=dict)
    entered: set[ast.AST] = field(default_factory=set)
    stack: list[ast.AST] = field(default_factory=list)
    fuel: int = FUEL

    def scratch(self) -> "Trace":
        """For following code whose effects do not count."""
        return Trace(stack=self.stack, fuel=FUEL)


class Importer(Protocol):
    def module(self, name: str, level: int, importer: str) -> Term: ...


@dataclass
class Frame:
    """A function, class body or module being followed."""

    path: str
    importer: Importer
    trace: Trace
    parent: "Frame | None" = None
    names: ChainMap[str, Term] = field(default_factory=ChainMap[str, Term])
    node: ast.AST | None = None
    line: int = 0
    inherited: tuple[Condition, ...] = ()
    conditions: tuple[Condition, ...] = ()
    exits: list[tuple[type[ast.stmt], Condition]] = field(default_factory=list)
    """For each `return`, `break` or `continue` passed, the condition of not having taken it."""
    results: list[tuple[Term, Term]] = field(default_factory=list)
    on_yield: "Callable[[Term, Frame], None] | None" = None
    starred: list[Term] = field(default_factory=list)
    shadowed: set[str] = field(default_factory=set)

    def lookup(self, name: str) -> Term:
        frame = self
        while name not in frame.names:
            if frame.parent is None:
                return frame._from_star(name)
            frame = frame.parent
        return frame.names[name]

    def _from_star(self, name: str) -> Term:
        own = any(module.own for module in self.starred) and name not in _BUILTINS
        return Term("own", name) if own else named(name)

    @property
    def active(self) -> tuple[Condition, ...]:
        return (*self.inherited, *self.conditions, *(condition for _, condition in self.exits))

    @property
    def reachable(self) -> bool:
        return UNREACHABLE not in self.active

    @property
    def when(self) -> Term:
        """The condition of getting to the current statement."""
        return conjunction([c.term for c in self.active if c.kind == UNREACHABLE.kind])

    def check(self, claim: Claim) -> None:
        self.trace.checks.append(Check(claim, self.active, self.path, self.line))

    def step(self, term: Term) -> None:
        self.trace.steps.append(Check(Claim("runs", term), self.active, self.path, self.line))

    def leave(self, statement: type[ast.stmt]) -> None:
        if self.reachable:
            guards = [c.term for c in self.conditions if c.kind == UNREACHABLE.kind]
            self.exits.append((statement, guard(negation(conjunction(guards)))))


_BUILTINS = frozenset(dir(builtins))
