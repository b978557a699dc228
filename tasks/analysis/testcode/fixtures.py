"""Finds a test's fixtures in its class, module and conftest files, and follows them."""

from collections.abc import Mapping

from patchgate.tasks.analysis.testcode.interpreter.functions import FunctionValue
from patchgate.tasks.analysis.testcode.interpreter.namespaces import ClassValue
from patchgate.tasks.analysis.testcode.interpreter.trace import Frame
from patchgate.tasks.analysis.testcode.modules import TestCode
from patchgate.tasks.analysis.testcode.rows import ParameterRow, read_table
from patchgate.tasks.analysis.testcode.symbolic.folding import list_elements
from patchgate.tasks.analysis.testcode.symbolic.logic import decide_truth
from patchgate.tasks.analysis.testcode.symbolic.terms import NONE, Term, get_value

Fixtures = dict[str, list[FunctionValue]]
"""The definitions of each fixture name: first the nearest, then those that it overrides."""


def find_plugins(code: TestCode, path: str) -> list[str]:
    """Return the conftest files around a test file, and the plugins in test code that they name."""
    paths = code.find_conftests(path)
    for owner in [path, *paths]:
        listed = code.read_module(owner).names.get("pytest_plugins", NONE)
        for name in [listed] if listed.kind == "constant" else list_elements(listed) or []:
            module = code.import_module(str(name.payload), 0, owner)
            if module.kind == "test module" and (file := code.find_file(module)):
                paths.append(file)
    return paths


def find_fixtures(namespaces: list[Mapping[str, Term]], outer: Fixtures) -> Fixtures:
    fixtures = dict(outer)
    for names in reversed(namespaces):
        for name, value in names.items():
            if value.kind == "function" and (mark := value.payload.find_decorator("fixture")):
                alias = get_value(mark.keywords.get("name"))
                name = alias if isinstance(alias, str) else name
                fixtures[name] = [value.payload, *fixtures.get(name, [])]
    return fixtures


def list_class_namespaces(owner: ClassValue) -> list[Mapping[str, Term]]:
    return [each.body.names for each in owner.lineage]


def _get_option(fixture: FunctionValue, name: str) -> Term | None:
    return (fixture.find_decorator("fixture") or NONE).keywords.get(name)


def list_autouse(fixtures: Fixtures) -> list[str]:
    return [
        name
        for name, found in fixtures.items()
        if decide_truth(_get_option(found[0], "autouse") or NONE)
    ]


def read_fixture_tables(
    fixtures: Fixtures, wanted: list[str], given: set[str]
) -> list[list[ParameterRow]]:
    """Return a table for each fixture with `params` that the test needs, directly or not."""
    tables, pending, seen = [], list(wanted), set(given)
    while pending:
        name = pending.pop()
        if name in fixtures and name not in seen:
            seen.add(name)
            pending += fixtures[name][0].parameters
            if source := _get_option(fixtures[name][0], "params"):
                rows = read_table([name], source, bare=True)
                tables.append([ParameterRow(marks=row.marks, indirect=row.values) for row in rows])
    return tables


class FixtureValues:
    """Works out the fixtures of one case of a test, following each of them once."""

    def __init__(
        self, fixtures: Fixtures, row: ParameterRow, receiver: Term | None, frame: Frame
    ) -> None:
        self._fixtures = fixtures
        self._row = row
        self._receiver = receiver
        self._frame = frame
        self._values = {(name, 0): value for name, value in row.values.items()}

    def get(self, name: str, depth: int = 0) -> Term:
        """`depth` skips that many overrides, for a fixture that asks for the one it overrides."""
        if (name, depth) not in self._values:
            # This term stays if we cannot see the definition. It also ends circular requests.
            self._values[name, depth] = Term("fixture", name)
            for fixture in self._fixtures.get(name, [])[depth : depth + 1]:
                self._values[name, depth] = self._follow(name, depth, fixture)
        return self._values[name, depth]

    def _follow(self, name: str, depth: int, fixture: FunctionValue) -> Term:
        if fixture.owner and self._receiver:
            fixture = fixture.bind_to(self._receiver).payload
        given = {p: self.get(p, depth + 1 if p == name else 0) for p in fixture.parameters}
        if "request" in given and name in self._row.indirect:
            given["request"] = Term("request", "request", [self._row.indirect[name]])
        yielded: list[Term] = []
        result = fixture.enter([], given, self._frame, lambda value, _: yielded.append(value))
        return yielded[0] if yielded else result
