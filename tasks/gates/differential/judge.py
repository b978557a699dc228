"""Decides whether two results of one case differ, and whether that is a block or a note."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from .demotion import Demotion
from .outcomes import Field, Mismatch, mismatches, overlaps
from .recipes import Case
from .replay import Result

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
    def __init__(self, demotion: Demotion, tolerance: float) -> None:
        self.demotion = demotion
        self._tolerance = tolerance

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
            if careful and index < len(case) and self.demotion.is_accident(case[index], old):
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
        note = "message" if channel == "message" else self.demotion.note(case, index, old, new)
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


def _step(result: Result, index: int) -> dict[str, Any]:
    return result["steps"][index] if index < len(result["steps"]) else {}


def _branches(result: Result, index: int) -> frozenset[str]:
    if index < len(result["steps"]):
        return result["steps"][index]["branches"]
    return result.get("branches", frozenset()) if index == len(result["steps"]) else frozenset()
