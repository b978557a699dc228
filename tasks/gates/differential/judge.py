"""Decides whether two results of one case differ, and whether that is a block or a note."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from .catalog import Catalog
from .declared_types import conforms
from .outcomes import Field, Mismatch, mismatches, overlaps
from .recipes import Case, Step
from .replay import Result
from .values import Pool

# Raising these is how such a method answers, whether or not it says `raise` itself.
PROTOCOL_ERRORS = {
    **dict.fromkeys(("__getitem__", "__delitem__", "pop", "popitem"), ("KeyError", "IndexError")),
    "__next__": ("StopIteration",),
}
GONE = "missing-name"
CATEGORIES = {
    "value": "result",
    "raises": "exception",
    "arguments": "argument",
    "objects": "state",
    "stdout": "output",
    "attempts": "side-effect",
    "files": "side-effect",
    "ends": "hang",
    "message": "exception",
}
NOTES = {
    "message": "only the exception's message changed",
    "accident": "the base crashed by accident on this input",
    "outside-types": "the input is outside the declared types",
    "private": "seen only by calling private code",
}


class Kind(NamedTuple):
    """Differences of one kind share a witness. `note` is empty for those that block."""

    entry: str
    branches: frozenset[str]
    category: str
    errors: str = ""
    note: str = ""


@dataclass(frozen=True)
class Difference:
    """`field` starts with the step's index and what differed: value, raises, arguments..."""

    case: Case
    kind: Kind
    field: Field
    was: Result
    now: Result

    def steps(self) -> tuple[dict[str, Any], dict[str, Any]]:
        """The differing step's outcome on each side; empty where it never finished."""
        return _step(self.was, self.field[0]), _step(self.now, self.field[0])


class Judge:
    """`expected` holds the (target, exception) pairs that the base's tests provoke."""

    def __init__(
        self, catalog: Catalog, pool: Pool, expected: set[tuple[str, str]], tolerance: float
    ) -> None:
        self._catalog = catalog
        self._pool = pool
        self._expected = expected
        self._tolerance = tolerance

    def is_accident(self, step: Step, outcome: dict[str, Any]) -> bool:
        error = outcome.get("raises")
        if error is None or outcome["deliberate"] or (step.target, error) in self._expected:
            return False
        signature = self._catalog[step.target]
        return error not in (
            *PROTOCOL_ERRORS.get(signature.member, ()),
            *signature.documented_errors,
        )

    def noise(self, case: Case, was: Result, again: Result) -> list[Field]:
        """The fields in which the base differs from itself."""
        if "ends" in again or "void" in again:
            return [()]
        return [mismatch.field for mismatch in self._mismatches(case, was, again, careful=False)]

    def difference(
        self, case: Case, was: Result, now: Result, noise: list[Field]
    ) -> Difference | None:
        """The first difference that blocks, else the first note."""
        noted = None
        for mismatch in self._mismatches(case, was, now, careful=True):
            if not any(overlaps(mismatch.field, field) for field in noise):
                kind = self._kind(case, mismatch.field, was, now)
                found = Difference(case, kind, mismatch.field, was, now)
                if kind.note != "message":
                    return found
                noted = noted or found
        return noted

    def _mismatches(
        self, case: Case, was: Result, now: Result, careful: bool
    ) -> Iterator[Mismatch]:
        for index, old in enumerate(was["steps"]):
            if "unready" in old:
                return
            if index >= len(now["steps"]):
                if "ends" in now:
                    # A fork that was killed cannot say how far it got.
                    yield Mismatch((index if "hits" in now else len(case) - 1, "ends"), None, None)
                return
            new = now["steps"][index]
            if old.get("raises") != new.get("raises"):
                yield Mismatch((index, "raises"), None, None)
                return
            # What a crash leaves half done is nobody's promise.
            if careful and index < len(case) and self.is_accident(case[index], old):
                return
            yield from self._within(index, old, new)

    def _within(self, index: int, old: dict[str, Any], new: dict[str, Any]) -> Iterator[Mismatch]:
        for channel in ("value", "stdout", "files"):
            was, now = old.get(channel, "''"), new.get(channel, "''")
            yield from mismatches(was, now, self._tolerance, (index, channel))
        for channel in ("arguments", "objects"):
            for key, was in old.get(channel, {}).items():
                now = new.get(channel, {}).get(key, was)
                yield from mismatches(was, now, self._tolerance, (index, channel, key))
        for channel in ("attempts", "message"):
            if old.get(channel) != new.get(channel):
                yield Mismatch((index, channel), None, None)

    def _kind(self, case: Case, field: Field, was: Result, now: Result) -> Kind:
        index, channel = field[:2]
        last = min(index, len(case) - 1)
        old, new = _step(was, index), _step(now, index)
        note = self._note(case, field, old, new)
        if "unready" in new:
            return Kind(case[last].target, frozenset(), GONE, note=note)
        # An earlier call may have done the harm that this one only shows.
        paths = [_branches(was, at) | _branches(now, at) for at in range(index + 1)]
        on_path = [at for at, path in enumerate(paths) if path]
        cause = max((at for at in on_path if at <= last), default=max(on_path, default=last))
        entry = case[min(cause, last)].target
        if cause > last and channel == "objects":
            entry = next(step.made or step.target for step in case if step.name == field[2])
        if cause != index and channel != "ends":
            return Kind(entry, paths[cause], "state", note=note)
        errors = f"{old.get('raises')} {new.get('raises')}" if channel == "raises" else ""
        return Kind(entry, paths[cause], CATEGORIES[channel], errors, note)

    def _note(self, case: Case, field: Field, old: dict[str, Any], new: dict[str, Any]) -> str:
        index, channel = field[:2]
        if channel == "message":
            return "message"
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


def _step(result: Result, index: int) -> dict[str, Any]:
    return result["steps"][index] if index < len(result["steps"]) else {}


def _branches(result: Result, index: int) -> frozenset[str]:
    if index < len(result["steps"]):
        return result["steps"][index]["branches"]
    return result.get("branches", frozenset()) if index == len(result["steps"]) else frozenset()
