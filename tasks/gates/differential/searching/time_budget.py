"""Keeps a search from spending its time on calls that run too long on both sides."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from statistics import median

from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.recipes import Case
from patchgate.tasks.analysis.inputs.recorded import Seed
from patchgate.tasks.gates.differential.comparing.comparison import Compared
from patchgate.tasks.gates.differential.replaying.worker import SECONDS_PER_CASE

MIN_SECONDS = 0.05
SLOWER_THAN_RECORDED = 10
STALLS_TO_AVOID = 2
LARGEST_BATCH = 250
BATCH_SECONDS = 0.5
USUAL_WORK = 1000
MIN_SHARE = 1 / 5
Risk = tuple[str, str, int]


def affordable_share(seeds: list[Seed]) -> float:
    """Heavy calls get less of the budget."""
    usual = median([seed.work for seed in seeds] or [0])
    return max(MIN_SHARE, USUAL_WORK / max(USUAL_WORK, usual))


class Pace:
    """`seconds` is the processor time that a case may take, going by the recorded ones."""

    def __init__(self, catalog: Catalog) -> None:
        self.seconds = MIN_SECONDS
        self.batch = LARGEST_BATCH
        self.slow_seconds = 0.0
        self._catalog = catalog
        self._stalled: Counter[Risk] = Counter()
        self._finished: Counter[Risk] = Counter()

    def set_by(self, recorded: list[Compared]) -> None:
        usual = median([_seconds(one) for one in recorded] or [0])
        self.seconds = min(SECONDS_PER_CASE, max(MIN_SECONDS, SLOWER_THAN_RECORDED * usual))
        self.batch = min(LARGEST_BATCH, max(10, int(BATCH_SECONDS / max(usual, 1e-9))))

    def learn(self, one: Compared) -> None:
        self.slow_seconds += _seconds(one)
        if self.is_slow(one):
            self._stalled.update(set(self._risks(one.case)))
        elif self._stalled and not any(step.raises for step in one.was.steps):
            self._finished.update(set(self._risks(one.case)))

    def is_slow(self, one: Compared) -> bool:
        return one.ended_abnormally or _seconds(one) > self.seconds / 2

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


def _seconds(one: Compared) -> float:
    return 0 if one.was.imported_modules else one.was.seconds
