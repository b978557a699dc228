"""Finds a module's tests as pytest and unittest would."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase

from patchgate.tasks.gates.assertions.reading.folding import elements
from patchgate.tasks.gates.assertions.reading.functions import Function
from patchgate.tasks.gates.assertions.reading.logic import truth
from patchgate.tasks.gates.assertions.reading.modules import Project
from patchgate.tasks.gates.assertions.reading.namespaces import Class
from patchgate.tasks.gates.assertions.reading.terms import Term
from patchgate.tasks.gates.assertions.reading.trace import Frame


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
class Definition:
    path: str
    names: tuple[str, ...]
    function: Function
    classes: tuple[Class, ...]
    module: Frame

    @property
    def id(self) -> str:
        return "::".join([self.path, *self.names])

    @property
    def marks(self) -> list[Term]:
        """The decorators and marks of the function, its classes and its module, nearest first."""
        marks = [*reversed(self.function.decorators)]
        for owner in (each for inner in reversed(self.classes) for each in inner.lineage):
            marks += [*owner.decorators, *_listed_marks(owner.body)]
        return [*marks, *_listed_marks(self.module)]


def _listed_marks(frame: Frame) -> list[Term]:
    marks = frame.names.get("pytestmark")
    if marks is None:
        return []
    branches = marks.parts[1:] if marks.kind == "if" else [marks]
    return [mark for branch in branches for mark in elements(branch) or [branch]]


def definitions(project: Project, path: str, naming: Naming) -> Iterator[Definition]:
    module = project.frame(path)

    def visit(members: dict[str, Term], names: tuple[str, ...], *owners: Class) -> Iterator:
        unittest = bool(owners) and owners[-1].is_unittest
        for name, value in members.items():
            if value.kind == "function":
                function: Function = value.payload
                if _named(name, ["test"] if unittest else naming.functions) and _is_test(function):
                    yield (
                        function.closure.path,
                        Definition(path, (*names, name), function, owners, module),
                    )
            elif value.kind == "class" and _is_test_class(name, value.payload, naming):
                owner: Class = value.payload
                inherited = {k: v for c in reversed(owner.lineage) for k, v in c.body.names.items()}
                if owner not in owners:
                    for _, found in visit(inherited, (*names, name), *owners, owner):
                        yield owner.body.path, found

    if naming.collects(path) and _enabled(module.names.get("__test__")):
        for home, definition in visit(dict(module.names), ()):
            # One imported from another test module is judged there.
            if home == path or not naming.collects(home):
                yield definition


def _named(name: str, patterns: list[str]) -> bool:
    return any(name.startswith(pattern) or fnmatchcase(name, pattern) for pattern in patterns)


def _enabled(switch: Term | None) -> bool:
    return switch is None or bool(switch.payload if switch.kind == "constant" else truth(switch))


def _is_test(function: Function) -> bool:
    hidden = function.decorated("fixture", "property", "nottest")
    # An old way to tell unittest what to load, which checks nothing itself.
    hidden = hidden or (function.name == "test_suite" and "TestSuite" in ast.dump(function.node))
    return not hidden and _enabled(function.attributes.get("__test__"))


def _is_test_class(name: str, owner: Class, naming: Naming) -> bool:
    plain = _named(name, naming.classes) and not (owner.find("__init__") or owner.find("__new__"))
    return (owner.is_unittest or plain) and _enabled(owner.find("__test__"))
