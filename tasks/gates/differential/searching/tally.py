"""What the search has seen: the evidence per change, and examples of each kind of difference."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.recipes import Case
from patchgate.tasks.analysis.inputs.source import measure_case
from patchgate.tasks.analysis.replay.results import CodePath
from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.gates.differential.comparing.comparison import Compared
from patchgate.tasks.gates.differential.comparing.judge import Difference, DifferenceKind, Judge
from patchgate.tasks.gates.differential.comparing.places import Channel
from patchgate.tasks.gates.differential.replaying.paths import symbols_on

MAX_EXAMPLES = 30
ENOUGH_EXAMPLES = 4
FEW_EXAMPLES = 8
MAX_BYTES_HELD = 8 << 20
"""Once the examples' results are this long as JSON, a kind gets only a few."""
MAX_BYTES_OF_A_SPARE_EXAMPLE = 256 << 10
MAX_CARRIERS_PER_ENTRY = 16
MAX_AGREEING = 200


@dataclass(frozen=True)
class Example:
    """One difference. It may depend on its `history`, the cases before it in the same process."""

    difference: Difference
    history: list[Case]
    origin: str


class Agreed(NamedTuple):
    """A case on which the sides agree. Its results are not kept, since they can be large."""

    case: Case
    seconds: float


class Tally:
    def __init__(self, impacts: list[Impact], catalog: Catalog, judge: Judge) -> None:
        self.calls = 0
        """The distinct compared calls that ran changed code."""
        self.reached: Counter[Impact] = Counter()
        """That count for each change."""
        self.reached_publicly: set[Impact] = set()
        """The changes that a call reached which a user of the project could have made."""
        self.reached_in_tests: set[Impact] = set()
        """Those of them whose results were compared inside a running test."""
        self.noisy: set[Impact] = set()
        """The changes that were reached by a call whose result varies on the base."""
        self.differing_in: dict[Impact, str] = {}
        """For each change, a test in which a call to it differs when compared in place."""
        self.examples: dict[DifferenceKind, list[Example]] = defaultdict(list)
        self.carriers: dict[Impact, dict[str, list[Case]]] = {impact: {} for impact in impacts}
        """For each change and entry point, some calls that lead from the one to the other."""
        self.agreeing_paths: dict[str, set[frozenset[str]]] = defaultdict(set)
        """For each entry point, the changed paths along which some call showed no difference."""
        self.ordinary_branches: set[str] = set()
        """The changed branches that an old test takes, or a call on which the sides agree."""
        self.ordinary_functions: set[str] = set()
        """The traced functions that those calls enter."""
        self.agreed: dict[Impact, list[Agreed]] = defaultdict(list)
        """For each change, the cases that did something new there, and on which the sides agree."""
        self._bytes_held = 0
        self._bits = {impact: 1 << position for position, impact in enumerate(impacts)}
        self._counted: dict[int, int] = {}
        """For the hash of each call, the bits of the changes for which it has been counted."""
        self._catalog = catalog
        self._judge = judge
        self._by_class: dict[str, list[Impact]] = defaultdict(list)
        for impact in impacts:
            symbol = impact.change.symbol
            if symbol.kind == "class" or (symbol.kind == "constant" and symbol.owner):
                name = symbol.name if symbol.kind == "class" else symbol.owner
                self._by_class[f"{symbol.module}:{name}"].append(impact)

    @property
    def is_short_of_room(self) -> bool:
        return self._bytes_held > MAX_BYTES_HELD

    def needs_examples(self, difference: Difference) -> bool:
        enough = 1 if self.is_short_of_room else ENOUGH_EXAMPLES
        return len(self.examples.get(difference.kind, ())) < enough

    def differs(self, impact: Impact) -> bool:
        """Tell whether this change has shown more than another way to refuse the same input."""
        keys = {impact.change.symbol.key, *(reader.key for reader in impact.readers)}
        return any(
            keys & symbols_on(kind.branches)
            for kind in self.examples
            if not kind.note and (kind.turn or kind.category != "exception")
        )

    def add(self, batch: list[Compared], origins: list[str]) -> None:
        start = 0
        for position, one in enumerate(batch):
            if not one.was.abnormal_end:
                self._count(one)
            if one.difference and self._has_room_for(one.difference):
                self._bytes_held += _measure_results(one.difference)
                history = [earlier.case for earlier in batch[start:position]]
                self.examples[one.difference.kind].append(
                    Example(one.difference.pack(), history, origins[position])
                )
            if one.ended_abnormally:
                start = position + 1  # The next case ran in a new process.

    def add_agreeing(self, impact: Impact, one: Compared) -> None:
        if not (one.difference or one.noise) and len(self.agreed[impact]) < MAX_AGREEING:
            seconds = 0 if one.now.imported_modules else one.now.seconds
            self.agreed[impact].append(Agreed(one.case, seconds))

    def add_ordinary(self, *paths: CodePath) -> None:
        for path in paths:
            self.ordinary_branches |= path.branches
            self.ordinary_functions |= path.entered

    def best_first(self, kind: DifferenceKind) -> list[Example]:
        """Order the examples by how much they look like real use, and then by their size."""
        return sorted(
            self.examples[kind],
            key=lambda one: (
                self._count_strange(one.difference),
                measure_case(one.difference.case),
            ),
        )

    def _has_room_for(self, difference: Difference) -> bool:
        """Wild guesses may have taken every place, so there are a few more for likelier inputs."""
        count = len(self.examples[difference.kind])
        if self.is_short_of_room and _measure_results(difference) > MAX_BYTES_OF_A_SPARE_EXAMPLE:
            return not count
        if self.is_short_of_room:
            return count < (ENOUGH_EXAMPLES if difference.kind.note else FEW_EXAMPLES)
        return count < MAX_EXAMPLES or (
            count < 2 * MAX_EXAMPLES and not self._count_strange(difference)
        )

    def _count_strange(self, difference: Difference) -> int:
        return self._judge.demotion.inputs.count_strange_arguments(difference.case)

    def _count(self, one: Compared) -> None:
        last = len(one.case) - 1
        for index, (old, new) in enumerate(zip(one.was.steps, one.now.steps, strict=False)):
            step = one.case[min(index, last)]
            if old.failed_before_call or new.failed_before_call:
                return
            # A call that only crashed, was refused its effect or gave only noise shows nothing.
            if old.attempts or self._judge.demotion.is_crash(step, old.once_drained):
                continue
            reached = old.path.reached | new.path.reached
            if not one.difference:
                self.add_ordinary(old.path, new.path)
            if reached and not one.difference:
                self.agreeing_paths[step.target].add(old.path.branches | new.path.branches)
            if one.noise.covers(Channel.VALUE, index):
                self.noisy |= reached
                continue
            # A changed class or class constant has no lines to run. Making an instance reaches it.
            if self._by_class and step.made:
                made = self._catalog[step.made].ancestors
                reached = reached.union(*(self._by_class.get(name, ()) for name in made))
            if reached:
                self._count_evidence(one.case[: index + 1], reached, raised=old.raises is not None)

    def _count_evidence(self, steps: Case, reached: frozenset[Impact], raised: bool) -> None:
        """Many cases begin with the same calls, and the searches of two changes may overlap."""
        identity = hash(repr([(step.callee, step.arguments) for step in steps]))
        counted = self._counted.get(identity, 0)
        new = [impact for impact in reached if not counted & self._bits[impact]]
        if not counted:
            self.calls += 1
        self._counted[identity] = counted + sum(self._bits[impact] for impact in new)
        self.reached.update(new)
        if not reached <= self.reached_publicly and self._catalog.is_public(steps):
            self.reached_publicly |= reached
        if raised:
            return
        for impact in new:
            carriers = self.carriers[impact].setdefault(steps[-1].target, [])
            if len(carriers) < MAX_CARRIERS_PER_ENTRY:
                carriers.append(steps)


def _measure_results(difference: Difference) -> int:
    return difference.was.usual_bytes + difference.now.usual_bytes
