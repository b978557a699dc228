"""Runs the fixtures that differ again, so that chance is not blamed on the patch."""

from collections import Counter
from typing import NamedTuple

from patchgate.core.project.corpus import Fixture
from patchgate.tasks.analysis.testrun.blame import FAILURES_TO_BLAME, FIRST_ROUNDS, SERIES_ROUNDS
from patchgate.tasks.gates.differential.commands.masks import suggest_mask
from patchgate.tasks.gates.differential.commands.outputs import (
    Output,
    OutputComparer,
    OutputDifference,
)
from patchgate.tasks.gates.differential.commands.program import Program
from patchgate.tasks.gates.differential.details import Variation

BASE_ROUNDS = 5


class ChangedFixture(NamedTuple):
    name: str
    was: Output
    now: Output


class Doubts(NamedTuple):
    varying: dict[str, Variation]
    """The fixtures on which the base differs from itself."""
    unrepeated: dict[str, str]
    """Those on which the candidate seldom differs again, each with what the reruns showed."""


class Repeater:
    def __init__(
        self,
        base: Program,
        candidate: Program,
        corpus: dict[str, Fixture],
        comparer: OutputComparer,
    ) -> None:
        self._base, self._candidate = base, candidate
        self._corpus, self._comparer = corpus, comparer

    def find_doubts(self, changes: list[ChangedFixture]) -> Doubts:
        """A difference that comes and goes gets a longer series of runs on both sides."""
        varying = self._find_varying(changes, BASE_ROUNDS)
        intermittent = self._find_intermittent([one for one in changes if one.name not in varying])
        varying |= self._find_varying(intermittent, SERIES_ROUNDS)
        intermittent = [change for change in intermittent if change.name not in varying]
        counts = self._count_differences(intermittent * SERIES_ROUNDS)
        unrepeated = {
            change.name: f"it differed again in {counts[change.name]} of {SERIES_ROUNDS} reruns"
            for change in intermittent
            if counts[change.name] < FAILURES_TO_BLAME
        }
        return Doubts(varying, unrepeated)

    def _find_intermittent(self, changes: list[ChangedFixture]) -> list[ChangedFixture]:
        """A hang is tried only once more, since each takes all the time that is allowed."""
        rounds = {change.name: 1 if change.now.ran_away else FIRST_ROUNDS for change in changes}
        counts = self._count_differences([one for one in changes for _ in range(rounds[one.name])])
        return [change for change in changes if counts[change.name] < rounds[change.name]]

    def _count_differences(self, changes: list[ChangedFixture]) -> Counter[str]:
        return Counter(name for name, _ in self._run_again(self._candidate, changes))

    def _find_varying(self, changes: list[ChangedFixture], rounds: int) -> dict[str, Variation]:
        found: dict[str, Variation] = {}
        for name, difference in self._run_again(self._base, changes * rounds):
            if name not in found:
                found[name] = _describe(difference)
        return found

    def _run_again(
        self, program: Program, changes: list[ChangedFixture]
    ) -> list[tuple[str, OutputDifference]]:
        """Return a difference for each run whose output is not the frozen one."""
        outputs = program.outputs([self._corpus[change.name] for change in changes])
        return [
            (change.name, difference)
            for change, output in zip(changes, outputs, strict=True)
            if (difference := self._comparer.find_difference(change.was, output))
        ]


def _describe(difference: OutputDifference) -> Variation:
    field, mask = suggest_mask(*difference.lines) if difference.lines else ("", "")
    place = f"`{field}` in {difference.place}" if field else difference.place or "the exit status"
    return Variation(f"{place} ({difference.was}, then {difference.now})", mask)
