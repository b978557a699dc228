"""Runs the fixtures that differ again, so that chance is not blamed on the patch."""

from collections import Counter
from typing import NamedTuple

from patchgate.core.project.corpus import Fixture
from patchgate.tasks.analysis.testrun.blame import FAILURES_TO_BLAME, FIRST_ROUNDS, SERIES_ROUNDS
from patchgate.tasks.gates.differential.commands.masks import suggest_mask
from patchgate.tasks.gates.differential.commands.outputs import Comparer, Output, Parting
from patchgate.tasks.gates.differential.commands.program import Program

BASE_ROUNDS = 5


class Change(NamedTuple):
    name: str
    was: Output
    now: Output


class Doubts(NamedTuple):
    varying: dict[str, list[str]]
    """For each fixture on which the base differs from itself: where, and the mask if any."""
    unrepeated: dict[str, str]
    """For each on which the candidate seldom differs again: what was seen."""


class Repeater:
    def __init__(
        self, base: Program, candidate: Program, corpus: dict[str, Fixture], comparer: Comparer
    ) -> None:
        self._base, self._candidate = base, candidate
        self._corpus, self._comparer = corpus, comparer

    def find_doubts(self, changes: list[Change]) -> Doubts:
        varying = self._varying(changes, BASE_ROUNDS)
        intermittent = self._intermittent([one for one in changes if one.name not in varying])
        varying |= self._varying(intermittent, SERIES_ROUNDS)
        intermittent = [change for change in intermittent if change.name not in varying]
        counts = self._count_differences(intermittent * SERIES_ROUNDS)
        unrepeated = {
            change.name: f"it differed again in {counts[change.name]} of {SERIES_ROUNDS} reruns"
            for change in intermittent
            if counts[change.name] < FAILURES_TO_BLAME
        }
        return Doubts(varying, unrepeated)

    def _intermittent(self, changes: list[Change]) -> list[Change]:
        """A hang is tried only once more, since each takes all the time that is allowed."""
        rounds = {change.name: 1 if change.now.ran_away else FIRST_ROUNDS for change in changes}
        counts = self._count_differences([one for one in changes for _ in range(rounds[one.name])])
        return [change for change in changes if counts[change.name] < rounds[change.name]]

    def _count_differences(self, changes: list[Change]) -> Counter[str]:
        return Counter(name for name, _ in self._partings(self._candidate, changes))

    def _varying(self, changes: list[Change], rounds: int) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for name, parting in self._partings(self._base, changes * rounds):
            if name not in found:
                found[name] = _describe(parting)
        return found

    def _partings(self, program: Program, changes: list[Change]) -> list[tuple[str, Parting]]:
        """One for each run whose output is not the frozen one."""
        outputs = program.outputs([self._corpus[change.name] for change in changes])
        return [
            (change.name, parting)
            for change, output in zip(changes, outputs, strict=True)
            if (parting := self._comparer.parting(change.was, output))
        ]


def _describe(parting: Parting) -> list[str]:
    field, mask = suggest_mask(*parting.lines) if parting.lines else ("", "")
    place = f"`{field}` in {parting.place}" if field else parting.place or "the exit status"
    return [f"{place} ({parting.was}, then {parting.now})", mask]
