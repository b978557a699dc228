"""Keeps a search from spending its time on calls that run too long on both sides."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

from .catalog import Catalog
from .comparison import Compared
from .recipes import Case
from .replay import SECONDS_PER_CASE

LEAST_SECONDS = 0.05
SLOWER_THAN_RECORDED = 5
STALLS_TO_AVOID = 2
Risk = tuple[str, str, int]


class Pace:
    """`seconds` is the processor time that a case may take, going by the recorded ones."""

    def __init__(self, catalog: Catalog) -> None:
        self.seconds = LEAST_SECONDS
        self._catalog = catalog
        self._stalled: Counter[Risk] = Counter()
        self._finished: Counter[Risk] = Counter()

    def learn(self, one: Compared, is_recorded: bool) -> None:
        if is_recorded and "ends" not in one.was and not one.was.get("imported"):
            allowed = SLOWER_THAN_RECORDED * one.was.get("seconds", 0)
            self.seconds = min(SECONDS_PER_CASE, max(self.seconds, allowed))
        if "ends" in one.was or "ends" in one.now:
            self._stalled.update(set(self._risks(one.case)))
        elif self._stalled and not any("raises" in step for step in one.was["steps"]):
            self._finished.update(set(self._risks(one.case)))

    def is_risky(self, case: Case) -> bool:
        """A large number that often finishes was only a bystander when another call stalled."""
        return bool(self._stalled) and any(
            self._stalled[risk] >= STALLS_TO_AVOID + self._finished[risk] // 4
            for risk in self._risks(case)
        )

    def _risks(self, case: Case) -> Iterator[Risk]:
        """What tends to make a call run long: a parameter with a large or a negative number."""
        for step in case:
            for parameter, value in self._catalog[step.target].bound(step):
                for _, node in islice(value.walk(), 8):
                    if node.shape in ("int", "float") and not 0 < node.value < 3000:
                        yield step.target, parameter.name, (node.value > 0) + (node.value > 10**6)
