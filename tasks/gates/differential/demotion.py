"""The rules by which a difference is only a note, and does not block."""

from typing import Any

from .catalog import Catalog
from .declared_types import conforms
from .recipes import Case, Step
from .values import Pool

# Raising these is how such a method answers, whether or not it says `raise` itself.
PROTOCOL_ERRORS = {
    **dict.fromkeys(("__getitem__", "__delitem__", "pop", "popitem"), ("KeyError", "IndexError")),
    "__next__": ("StopIteration",),
}
NOTES = {
    "message": "only the exception's message changed",
    "accident": "the base crashed by accident on this input",
    "outside-types": "the input is outside the declared types",
    "private": "seen only by calling private code",
}


class Demotion:
    """`expected` holds the (target, exception) pairs that the base's tests provoke."""

    def __init__(self, catalog: Catalog, pool: Pool, expected: set[tuple[str, str]]) -> None:
        self._catalog = catalog
        self._pool = pool
        self._expected = expected

    def is_accident(self, step: Step, outcome: dict[str, Any]) -> bool:
        error = outcome.get("raises")
        if error is None or outcome["deliberate"] or (step.target, error) in self._expected:
            return False
        signature = self._catalog[step.target]
        return error not in (
            *PROTOCOL_ERRORS.get(signature.member, ()),
            *signature.documented_errors,
        )

    def note(self, case: Case, index: int, old: dict[str, Any], new: dict[str, Any]) -> str:
        swallowed = new.get("swallows") and "raises" not in new
        if self.is_accident(case[min(index, len(case) - 1)], old) and not swallowed:
            return "accident"
        if not all(map(self._is_within_types, case[: index + 1])):
            return "outside-types"
        return "" if self._catalog.is_public(case[: index + 1]) else "private"

    def _is_within_types(self, step: Step) -> bool:
        for parameter, value in self._catalog[step.target].bound(step):
            tested = [*self._pool.passed(step.target, parameter.name), parameter.default]
            exceptions = [node for node in tested if node and not conforms(node, parameter.type)]
            if not (
                conforms(value, parameter.type) or value.shape in {n.shape for n in exceptions}
            ):
                return False
        return True
