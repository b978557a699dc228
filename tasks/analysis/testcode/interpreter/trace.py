"""What following a test leaves behind, and the state that following it needs."""

import ast
import builtins
from collections import ChainMap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from patchgate.tasks.analysis.testcode.symbolic.claims import Claim
from patchgate.tasks.analysis.testcode.symbolic.logic import conjoin, decide_truth, negate
from patchgate.tasks.analysis.testcode.symbolic.terms import FALSE, Term, make_name

FUEL = 30_000
"""How many statements of one test are followed before loops and helpers stop being expanded."""

_BUILTINS = frozenset(dir(builtins))


class Condition(NamedTuple):
    """Something that can keep a check from failing, such as an `if`, a skip or a mock.

    `kind` is the kind of finding to report if a patch adds the condition. Three kinds are only
    used internally: `expected` (inside `pytest.raises`), `callback` (in a function that other code
    calls) and `stored` (the test itself wrote into the object that it checks).
    """

    kind: str
    term: Term

    @property
    def is_branch(self) -> bool:
        """Whether it says that the code runs only if `term` is true."""
        return self.kind == "assertion-stranded"


def only_if(term: Term) -> Condition:
    """Return the condition of code that runs only if the term is true."""
    return Condition("assertion-stranded", FALSE if decide_truth(term) is False else term)


UNREACHABLE = only_if(FALSE)


@dataclass(frozen=True, eq=False)
class Check:
    """A claim, with the place where a test makes it and the conditions that hold there."""

    claim: Claim
    conditions: tuple[Condition, ...]
    path: str
    line: int
    statement: ast.stmt | None = None
    """The statement that makes the claim, for a message to quote."""


class Limit(NamedTuple):
    """A timeout in seconds, or a number of attempts."""

    kind: str
    """The kind of finding to report if a patch raises it."""
    holder: str
    """The name of the function or mark that it was given to."""
    amount: float


class Exit(NamedTuple):
    """An earlier statement, such as a `return`, that puts a condition on everything after it."""

    statement: type[ast.stmt]
    condition: Condition


class Callback(Protocol):
    def run_as_callback(self, frame: "Frame") -> None: ...


@dataclass
class Trace:
    """Everything that was seen in one case of a test, or at the top level of one module."""

    checks: list[Check] = field(default_factory=list)
    steps: list[Check] = field(default_factory=list)
    """What the test merely runs. A test without assertions still asks that these do not raise."""
    conditions: list[Condition] = field(default_factory=list)
    """The conditions on the whole test, such as skips and mocks."""
    limits: list[Limit] = field(default_factory=list)
    called: set[str] = field(default_factory=set)
    """The names of the functions that were called but not followed."""
    callbacks: dict[ast.AST, Callback] = field(default_factory=dict)
    """Functions with assertions that other code may call. They are followed after the test."""
    entered: set[ast.AST] = field(default_factory=set)
    """The functions that have been followed."""
    stack: list[ast.AST] = field(default_factory=list)
    """The functions that are being followed now."""
    fuel: int = FUEL

    def make_scratch(self) -> "Trace":
        """Return a trace for following code whose effects should not count."""
        return Trace(stack=self.stack, fuel=FUEL)


@dataclass(frozen=True)
class Interpreter:
    """The entry points that the interpreter's parts call back through."""

    execute: "Callable[[list[ast.stmt], Frame], None]"
    """Follows a block of statements."""
    evaluate: "Callable[[ast.AST | None, Frame], Term]"
    """Turns an expression into a term."""
    import_module: Callable[[str, int, str], Term]
    """Finds a module by its name, its number of leading dots and the importing file's path."""
    may_be_replaced: Callable[[str], bool]
    """Tells whether any test code stores or patches an attribute of this name."""


@dataclass
class Frame:
    """A function, class body or module that is being followed."""

    path: str
    interpreter: Interpreter
    trace: Trace
    parent: "Frame | None" = None
    """The enclosing scope."""
    names: ChainMap[str, Term] = field(default_factory=ChainMap[str, Term])
    node: ast.AST | None = None
    line: int = 0
    statement: ast.stmt | None = None
    inherited: tuple[Condition, ...] = ()
    """The conditions under which the caller got here."""
    conditions: tuple[Condition, ...] = ()
    """The conditions of the blocks around the current statement."""
    exits: list[Exit] = field(default_factory=list)
    """For each `return`, `break` or `continue` passed, the condition of not having taken it."""
    results: list[tuple[Term, Term]] = field(default_factory=list)
    """The condition and the value of each `return` passed."""
    on_yield: "Callable[[Term, Frame], None] | None" = None
    starred: list[Term] = field(default_factory=list)
    """The modules outside test code from which `*` was imported."""
    shadowed: set[str] = field(default_factory=set)
    """The names that were defined twice. The second `def test_x` hides the first."""

    def look_up(self, name: str) -> Term:
        frame = self
        while name not in frame.names:
            if frame.parent is None:
                return frame._guess_undefined(name)
            frame = frame.parent
        return frame.names[name]

    def _guess_undefined(self, name: str) -> Term:
        """After `from shop import *`, an unknown name is taken to be the project's."""
        if name not in _BUILTINS and any(module.from_project for module in self.starred):
            return Term("own", name)
        return make_name(name)

    @property
    def active(self) -> tuple[Condition, ...]:
        """All the conditions on the current statement."""
        return (*self.inherited, *self.conditions, *(each.condition for each in self.exits))

    @property
    def reachable(self) -> bool:
        return UNREACHABLE not in self.active

    @property
    def when(self) -> Term:
        """What must be true for the test to get to the current statement."""
        return conjoin([condition.term for condition in self.active if condition.is_branch])

    @property
    def current_branch(self) -> Term:
        """What the blocks around the current statement require, within this frame alone."""
        return conjoin([condition.term for condition in self.conditions if condition.is_branch])

    @contextmanager
    def under(self, *conditions: Condition) -> Iterator[None]:
        """Put the conditions on everything that is followed inside the `with` block."""
        before = self.conditions
        self.conditions += conditions
        yield
        self.conditions = before

    def add_check(self, claim: Claim) -> None:
        self.trace.checks.append(Check(claim, self.active, self.path, self.line, self.statement))

    def add_step(self, term: Term) -> None:
        claim = Claim("runs", term)
        self.trace.steps.append(Check(claim, self.active, self.path, self.line, self.statement))

    def leave(self, statement: type[ast.stmt]) -> None:
        """Record a `return`, `break` or `continue`: what follows runs only if it was not taken."""
        if self.reachable:
            self.exits.append(Exit(statement, only_if(negate(self.current_branch))))
