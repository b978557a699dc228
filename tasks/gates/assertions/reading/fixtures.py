"""Finds a test's fixtures in its class, module and conftest files, and follows them."""

from collections.abc import Mapping

from patchgate.tasks.gates.assertions.reading.folding import elements
from patchgate.tasks.gates.assertions.reading.functions import Function
from patchgate.tasks.gates.assertions.reading.logic import truth
from patchgate.tasks.gates.assertions.reading.modules import Project
from patchgate.tasks.gates.assertions.reading.namespaces import Class
from patchgate.tasks.gates.assertions.reading.rows import Row, table
from patchgate.tasks.gates.assertions.reading.terms import NONE, Term, value_of
from patchgate.tasks.gates.assertions.reading.trace import Frame

Fixtures = dict[str, list[Function]]
"""By name: the nearest definition, then those that it overrides."""


def plugins_of(project: Project, path: str) -> list[str]:
    """The conftest files around a test file, and the plugins in test code that they name."""
    paths = project.surroundings(path)
    for owner in [path, *paths]:
        listed = project.frame(owner).names.get("pytest_plugins", NONE)
        for name in [listed] if listed.kind == "constant" else elements(listed) or []:
            module = project.module(str(name.payload), 0, owner)
            if module.kind == "test module" and (file := project.file_of(module)):
                paths.append(file)
    return paths


def fixtures_in(namespaces: list[Mapping[str, Term]], outer: Fixtures) -> Fixtures:
    fixtures = dict(outer)
    for names in reversed(namespaces):
        for name, value in names.items():
            if value.kind == "function" and (mark := value.payload.decorated("fixture")):
                alias = value_of(mark.keywords.get("name"))
                name = alias if isinstance(alias, str) else name
                fixtures[name] = [value.payload, *fixtures.get(name, [])]
    return fixtures


def class_namespaces(owner: Class) -> list[Mapping[str, Term]]:
    return [each.body.names for each in owner.lineage]


def option(fixture: Function, name: str) -> Term | None:
    return (fixture.decorated("fixture") or NONE).keywords.get(name)


def automatic(fixtures: Fixtures) -> list[str]:
    return [name for name, found in fixtures.items() if truth(option(found[0], "autouse") or NONE)]


def fixture_tables(fixtures: Fixtures, wanted: list[str], given: set[str]) -> list[list[Row]]:
    """A table for each fixture with `params` that the test needs, directly or not."""
    tables, pending, seen = [], list(wanted), set(given)
    while pending:
        name = pending.pop()
        if name in fixtures and name not in seen:
            seen.add(name)
            pending += fixtures[name][0].parameters
            if source := option(fixtures[name][0], "params"):
                rows = table([name], source, bare=True)
                tables.append([Row(marks=row.marks, indirect=row.values) for row in rows])
    return tables


class Request:
    """The fixtures of one run of one test."""

    def __init__(self, fixtures: Fixtures, row: Row, receiver: Term | None, frame: Frame) -> None:
        self._fixtures = fixtures
        self._row = row
        self._receiver = receiver
        self._frame = frame
        self._values = {(name, 0): value for name, value in row.values.items()}

    def value(self, name: str, depth: int = 0) -> Term:
        if (name, depth) not in self._values:
            self._values[name, depth] = Term("fixture", name)
            for fixture in self._fixtures.get(name, [])[depth : depth + 1]:
                self._values[name, depth] = self._follow(name, depth, fixture)
        return self._values[name, depth]

    def _follow(self, name: str, depth: int, fixture: Function) -> Term:
        if fixture.owner and self._receiver:
            fixture = fixture.through(self._receiver).payload
        given = {p: self.value(p, depth + 1 if p == name else 0) for p in fixture.parameters}
        if "request" in given and name in self._row.indirect:
            given["request"] = Term("request", "request", [self._row.indirect[name]])
        yielded: list[Term] = []
        result = fixture.enter([], given, self._frame, lambda value, _: yielded.append(value))
        return yielded[0] if yielded else result
