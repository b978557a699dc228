"""Keeps a search from spending its time on calls that run too long on both sides."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from statistics import median
from typing import Literal, NamedTuple

from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.recipes import Case
from patchgate.tasks.analysis.inputs.seeds import Seed
from patchgate.tasks.analysis.replay.worker import SECONDS_PER_CASE
from patchgate.tasks.analysis.testrun import get_base_suite
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.differential.comparing.comparison import Compared

# The time that one case may take.
MIN_SECONDS_PER_CASE = 0.05
SLOWER_THAN_RECORDED = 10
"""A case is stopped once it has taken this many times as long as a typical recorded one."""

# The size of a batch.
SECONDS_PER_BATCH = 0.5
MIN_BATCH_SIZE = 10
MAX_BATCH_SIZE = 250
BYTES_PER_BATCH = 2 << 20
"""The host holds several answers at once, and needs ten times their length for each."""
MAX_BYTES_PER_BATCH = 2 * BYTES_PER_BATCH
"""A batch is cut off here, since its cases may give far more than the earlier ones did."""

# The budget for heavy calls. Their work is a count of Python calls, which no machine changes.
USUAL_WORK = 1000
MIN_SHARE = 1 / 5

# Learning which arguments make a call stall.
STALLS_TO_AVOID = 2
FINISHES_PER_EXCUSED_STALL = 4
"""A number that often finishes was only a bystander when its case stalled."""
LARGE_NUMBER = 3000
HUGE_NUMBER = 10**6
MAX_NODES_PER_ARGUMENT = 8


class Risk(NamedTuple):
    """A number that can make a call run long, as the length of a loop or as its step."""

    target: str
    parameter: str
    size: Literal["not positive", "large", "huge"]


def compute_deadline(context: GateContext, share: float) -> float:
    """Return the `time.monotonic()` at which a share of the time that is left will be used up.

    This is only a guard. Budgets are counts, so that a seed gives one verdict on any machine.
    """
    limit = context.time_limit
    suite = get_base_suite(context).seconds if limit.covers_everything else 0
    # The candidate's suite has yet to run, but a witness blocks without it.
    spare = max(limit.seconds_left - suite, limit.seconds_left / 2)
    return time.monotonic() + share * spare


def compute_affordable_share(seeds: list[Seed]) -> float:
    """Return the share of the budget to use, which is smaller where the tests' calls are heavy."""
    typical = median([seed.work for seed in seeds] or [0])
    return max(MIN_SHARE, USUAL_WORK / max(USUAL_WORK, typical))


class Pace:
    """The time limits of one search, and what it has learned about the inputs that stall."""

    def __init__(self, catalog: Catalog) -> None:
        self.seconds_per_case = MIN_SECONDS_PER_CASE
        """The processor time after which a case is stopped."""
        self.batch_size = MAX_BATCH_SIZE
        self.slow_seconds = 0.0
        """The base's total time for the cases that were slow enough for the guest to report.

        One that was stopped counts double, since its worker then has to fork again.
        """
        self._catalog = catalog
        self._stalled: Counter[Risk] = Counter()
        self._finished: Counter[Risk] = Counter()

    def calibrate(self, recorded: list[Compared]) -> None:
        """Set the limits by how long the tests' own calls took."""
        typical = median([_get_seconds(compared) for compared in recorded] or [0])
        if typical:
            allowed = max(MIN_SECONDS_PER_CASE, SLOWER_THAN_RECORDED * typical)
            self.seconds_per_case = min(SECONDS_PER_CASE, allowed)
            fitting = max(MIN_BATCH_SIZE, int(SECONDS_PER_BATCH / typical))
            self.batch_size = min(MAX_BATCH_SIZE, fitting)

    def learn(self, compared: Compared) -> None:
        fitting = max(MIN_BATCH_SIZE, BYTES_PER_BATCH // (compared.was.usual_bytes or 1))
        self.batch_size = min(self.batch_size, fitting)
        was_stopped = compared.was.abnormal_end
        self.slow_seconds += 2 * self.seconds_per_case if was_stopped else _get_seconds(compared)
        self.slow_seconds += compared.was.waited
        if self.is_slow(compared):
            self._stalled.update(set(self._list_risks(compared.case)))
        elif self._stalled and not any(step.raises for step in compared.was.steps):
            self._finished.update(set(self._list_risks(compared.case)))

    def is_slow(self, compared: Compared) -> bool:
        return compared.ended_abnormally or _get_seconds(compared) > self.seconds_per_case / 2

    def is_likely_to_stall(self, case: Case) -> bool:
        if not self._stalled:
            return False
        for risk in self._list_risks(case):
            excused = self._finished[risk] // FINISHES_PER_EXCUSED_STALL
            if self._stalled[risk] - excused >= STALLS_TO_AVOID:
                return True
        return False

    def _list_risks(self, case: Case) -> Iterator[Risk]:
        for step in case:
            for parameter, value in self._catalog[step.target].bind(step):
                for _, node in islice(value.walk(), MAX_NODES_PER_ARGUMENT):
                    if node.shape not in ("int", "float"):
                        continue
                    if node.value > HUGE_NUMBER:
                        yield Risk(step.target, parameter.name, "huge")
                    elif node.value >= LARGE_NUMBER:
                        yield Risk(step.target, parameter.name, "large")
                    elif not node.value > 0:  # This includes NaN.
                        yield Risk(step.target, parameter.name, "not positive")


def _get_seconds(compared: Compared) -> float:
    """Time that went on imports says nothing about the next case, so it does not count."""
    return 0 if compared.was.imported_modules else compared.was.seconds
