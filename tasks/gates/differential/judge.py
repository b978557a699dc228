"""Decides whether two results of one case differ, and whether that is a block or a note."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from patchgate.containers.guest.replay.digests import DIGEST_MARK
from patchgate.tasks.analysis.inputs.recipes import Case
from patchgate.tasks.analysis.witness.values import Field, Mismatch, Noise
from patchgate.tasks.gates.differential.channels import (
    WORDING,
    leak_mismatches,
    outcome_mismatches,
    warned_by_both,
    were_drained_unequally,
)
from patchgate.tasks.gates.differential.demotion import Demotion
from patchgate.tasks.gates.differential.replay import Result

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
    "attributes": "exception",
    "wording": "exception",
    "abilities": "result",
    "modes": "side-effect",
    "process": "side-effect",
    "slept": "sleep",
    "warnings": "warning",
    "warning-text": "warning",
    "secret": "secret",
    "logs": "output",
}
# These share a category with another channel, whose witness must not speak for them.
TOLD_APART = ("attributes", "abilities", "modes", "process")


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
    is_abridged: bool = False
    """Only digests differ, which is no difference until the values are compared in full."""
    is_amid_noise: bool = False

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
        # Noise in one part of a digest must not hide the other parts.
        return [
            mismatch.field
            for mismatch in self._mismatches(case, was, again, careful=False)
            if not _is_abridged(mismatch, was)
        ]

    def difference(
        self, case: Case, was: Result, now: Result, noise: list[Field]
    ) -> Difference | None:
        """Return the first real difference, else one between digests, else one of wording."""
        masks = Noise(noise)
        abridged = reworded = None
        for mismatch in self._mismatches(case, was, now, careful=True):
            if masks.hides(mismatch.field):
                continue
            if mismatch.field[1] in WORDING:
                reworded = reworded or mismatch
            elif _is_abridged(mismatch, was):
                abridged = abridged or mismatch
            # Past the limits of a full comparison, a digest cannot allow for the tolerance.
            elif not (self._tolerance and _is_only_digests(mismatch)):
                found = self._difference(case, mismatch, was, now)
                return replace(found, is_amid_noise=bool(noise))
        weaker = abridged or reworded
        return weaker and self._difference(case, weaker, was, now, is_abridged=bool(abridged))

    def _difference(
        self, case: Case, mismatch: Mismatch, was: Result, now: Result, is_abridged: bool = False
    ) -> Difference:
        kind = self._kind(case, mismatch.field, was, now)
        return Difference(case, kind, mismatch.field, was, now, is_abridged)

    def _mismatches(
        self, case: Case, was: Result, now: Result, careful: bool
    ) -> Iterator[Mismatch]:
        warned: set[str] = set()
        for index, old in enumerate(was["steps"]):
            if "unready" in old:
                return
            if index >= len(now["steps"]):
                if "ends" in now:
                    # A fork that was killed cannot say how far it got.
                    yield Mismatch((index if "hits" in now else len(case) - 1, "ends"), None, None)
                return
            new = now["steps"][index]
            # A leak comes first, so that an intended change to the same call cannot hide it.
            if index < len(case) and "unready" not in new:
                yield from _at_step(index, leak_mismatches(old, new))
            if old.get("raises") != new.get("raises"):
                yield Mismatch((index, "raises"), None, None)
                return
            # What a crash leaves half done is nobody's promise.
            if careful and index < len(case) and self.demotion.is_accident(case[index], old):
                return
            yield from _at_step(index, outcome_mismatches(old, new, self._tolerance, warned))
            if were_drained_unequally(old, new):
                return
            warned |= warned_by_both(old, new)

    def _kind(self, case: Case, field: Field, was: Result, now: Result) -> Kind:
        index, channel = field[:2]
        last = min(index, len(case) - 1)
        old, new = _step(was, index), _step(now, index)
        note = "message" if channel in WORDING else self.demotion.note(case, index, old, new)
        if "unready" in new:
            return Kind(case[last].target, frozenset(), GONE, note=note)
        # An earlier call may have done the harm that this one only shows.
        paths = [_branches(was, at) | _branches(now, at) for at in range(index + 1)]
        on_path = [at for at, path in enumerate(paths) if path]
        cause = max((at for at in on_path if at <= last), default=max(on_path, default=last))
        entry = case[min(cause, last)].target
        if cause > last and channel in ("objects", "abilities"):
            entry = next(step.made or step.target for step in case if step.name == field[2])
        if cause != index and channel not in ("ends", "secret"):
            return Kind(entry, paths[cause], "state", note=note)
        errors = channel if channel in TOLD_APART else ""
        if channel == "raises":
            errors = f"{old.get('raises')} {new.get('raises')}"
        return Kind(entry, paths[cause], CATEGORIES[channel], errors, note)


def _at_step(index: int, found: Iterator[Mismatch]) -> Iterator[Mismatch]:
    return (mismatch._replace(field=(index, *mismatch.field)) for mismatch in found)


def _is_abridged(mismatch: Mismatch, was: Result) -> bool:
    return "in_full" not in was and mismatch.involves_digest


def _is_only_digests(mismatch: Mismatch) -> bool:
    return isinstance(mismatch.was, str) and mismatch.was.startswith(DIGEST_MARK)


def _step(result: Result, index: int) -> dict[str, Any]:
    return result["steps"][index] if index < len(result["steps"]) else {}


def _branches(result: Result, index: int) -> frozenset[str]:
    if index < len(result["steps"]):
        return result["steps"][index]["branches"]
    return result.get("branches", frozenset()) if index == len(result["steps"]) else frozenset()
