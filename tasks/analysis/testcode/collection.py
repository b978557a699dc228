"""Finds a module's tests as pytest and unittest would."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from patchgate.tasks.analysis.testcode.interpreter.functions import FunctionValue
from patchgate.tasks.analysis.testcode.interpreter.namespaces import ClassValue
from patchgate.tasks.analysis.testcode.interpreter.trace import Frame
from patchgate.tasks.analysis.testcode.modules import TestCode
from patchgate.tasks.analysis.testcode.symbolic.folding import list_elements
from patchgate.tasks.analysis.testcode.symbolic.logic import decide_truth
from patchgate.tasks.analysis.testcode.symbolic.terms import Term


@dataclass(frozen=True)
class Naming:
    """The patterns by which tests are recognised."""

    files: list[str]
    classes: list[str]
    functions: list[str]

    def collects(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        patterns = ((f"/{path}", f"*/{p}") if "/" in p else (name, p) for p in self.files)
        return any(fnmatchcase(text, pattern) for text, pattern in patterns)


@dataclass(frozen=True, eq=False)
class CollectedTest:
    """A test function that the runner would find, before its body has been read."""

    path: str
    names: tuple[str, ...]
    """Its classes' names and its own, as in its id."""
    function: FunctionValue
    classes: tuple[ClassValue, ...]
    module: Frame

    @property
    def id(self) -> str:
        return "::".join([self.path, *self.names])

    @property
    def marks(self) -> list[Term]:
        """The decorators and marks of the function, its classes and its module, nearest first."""
        marks = [*reversed(self.function.decorators)]
        for owner in (each for inner in reversed(self.classes) for each in inner.lineage):
            marks += [*owner.decorators, *_read_pytestmark(owner.body)]
        return [*marks, *_read_pytestmark(self.module)]


def _read_pytestmark(frame: Frame) -> list[Term]:
    marks = frame.names.get("pytestmark")
    if marks is None:
        return []
    branches = marks.parts[1:] if marks.kind == "if" else [marks]
    return [mark for branch in branches for mark in list_elements(branch) or [branch]]


def collect_tests(code: TestCode, path: str, naming: Naming) -> Iterator[CollectedTest]:
    """Yield the tests of one module, with those that its classes inherit."""
    module = code.read_module(path)

    def visit(
        members: dict[str, Term], names: tuple[str, ...], *owners: ClassValue
    ) -> Iterator[tuple[str, CollectedTest]]:
        """Yield each test with the path of the file that defines it or its outermost class."""
        patterns = ["test"] if owners and owners[-1].is_unittest else naming.functions
        for name, value in members.items():
            if value.kind == "function":
                function: FunctionValue = value.payload
                if _matches_name(name, patterns) and _is_test(function):
                    yield (
                        function.closure.path,
                        CollectedTest(path, (*names, name), function, owners, module),
                    )
            elif value.kind == "class" and _is_test_class(name, value.payload, naming):
                owner: ClassValue = value.payload
                inherited = {k: v for c in reversed(owner.lineage) for k, v in c.body.names.items()}
                if owner not in owners:
                    for _, found in visit(inherited, (*names, name), *owners, owner):
                        yield owner.body.path, found

    if naming.collects(path) and _is_enabled(module.names.get("__test__")):
        for home, definition in visit(dict(module.names), ()):
            # A test that is imported from another test module is judged in that module.
            if home == path or not naming.collects(home):
                yield definition


def _matches_name(name: str, patterns: list[str]) -> bool:
    return any(name.startswith(pattern) or fnmatchcase(name, pattern) for pattern in patterns)


def _is_enabled(switch: Term | None) -> bool:
    """Read the value of `__test__`, which turns collection off if it is false."""
    if switch is None:
        return True
    return bool(switch.payload if switch.kind == "constant" else decide_truth(switch))


def _is_test(function: FunctionValue) -> bool:
    hidden = function.find_decorator("fixture", "property", "nottest")
    # `test_suite()` is an old way to tell unittest what to load. It checks nothing itself.
    hidden = hidden or (function.name == "test_suite" and "TestSuite" in ast.dump(function.node))
    return not hidden and _is_enabled(function.attributes.get("__test__"))


def _is_test_class(name: str, owner: ClassValue, naming: Naming) -> bool:
    has_constructor = owner.find("__init__") or owner.find("__new__")
    is_pytest_class = _matches_name(name, naming.classes) and not has_constructor
    return (owner.is_unittest or is_pytest_class) and _is_enabled(owner.find("__test__"))
