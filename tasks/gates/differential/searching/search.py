"""Looks for inputs on which the two sides differ, steering toward one change.

The search runs the tests' own calls first. It keeps each case that does something new in a corpus,
which makes further cases from those. docs/project/search.md gives the whole picture.
"""

import time
from collections.abc import Callable
from enum import Enum

from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.seeds import Seed
from patchgate.tasks.analysis.inputs.variations import Doubt
from patchgate.tasks.analysis.replay.worker import SECONDS_PER_CASE
from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.gates.differential.comparing.comparison import Compared, Comparison
from patchgate.tasks.gates.differential.searching.attempts import Attempt
from patchgate.tasks.gates.differential.searching.closeness import (
    Closeness,
)
from patchgate.tasks.gates.differential.searching.corpus import Corpus
from patchgate.tasks.gates.differential.searching.novelty import Coverage
from patchgate.tasks.gates.differential.searching.tally import Tally
from patchgate.tasks.gates.differential.searching.time_budget import MAX_BYTES_PER_BATCH, Pace

# The first batches.
FIRST_BATCH_SIZE = 80
INVENTED_PER_ENTRY = 12
OPENING_SECONDS = 0.5
"""The time that an invented case may take. Later limits follow from the recorded cases."""

# Filling the later batches.
MIN_BATCH_SIZE = 40
MAX_CASE_TEXT_LENGTH = 60_000

# Stopping.
STILL_LEARNING = 1 / 4
"""A search draws on its reserve only if this last share of its budget brought something new."""
SLOW_CASE_COST = 25
"""A case that stalls is charged this much more of the budget."""
SLOW_SECONDS_PER_CASE = 0.004
"""Slow cases may take this long in all, for each case of the budget."""
LONGER_WITHOUT_EVIDENCE = 2


class StopReason(Enum):
    """Why a search ended. The last two values are shown to the user."""

    EXHAUSTED = "it spent its budget, or had no new case to try"
    NO_NEW_COVERAGE = "its cases stopped doing anything new"
    FOUND_DIFFERENCE = "it found a difference"
    CALLS_TOO_SLOW = "its calls are slow"
    OUT_OF_TIME = "the time for searching ran out"

    @property
    def is_early(self) -> bool:
        """Whether the search was cut short, so that finding nothing says less than usual."""
        return self in (StopReason.CALLS_TOO_SLOW, StopReason.OUT_OF_TIME)


class Search:
    """The search around one change. It leaves its results in the `tally`."""

    def __init__(
        self, impact: Impact, catalog: Catalog, corpus: Corpus, comparison: Comparison, tally: Tally
    ) -> None:
        self._impact = impact
        self._catalog = catalog
        self._corpus = corpus
        self._mutator = corpus.mutator
        self._comparison = comparison
        self._tally = tally
        self._coverage = Coverage(comparison.base.paths, comparison.candidate.paths)
        self._pace = Pace(catalog)
        self._tried: set[int] = set()  # These are hashes, since a case can be long.
        self._calls_since_new_coverage = 0
        self._budget_left = 0
        self._has_seeds_from_patch = False

    def run(
        self, seeds: list[Seed], entries: list[str], budget: int, reserve: int, deadline: float
    ) -> StopReason:
        """Search with about `budget` cases, until the `time.monotonic()` of `deadline` at most.

        It begins with the recorded `seeds`, and with calls to the `entries` that it makes up.
        If it is still finding new paths at the end, it goes on with up to `reserve` more cases.
        """
        self._budget_left = budget
        self._has_seeds_from_patch = any(seed.side == "candidate" for seed in seeds)
        recorded, invented = self._make_opening(seeds, entries)
        not_run = self._run_recorded(recorded)
        if self._pace.batch_size <= MIN_BATCH_SIZE:
            # There is time for only a few calls, and a guess from a signature is the least likely.
            self._corpus.put_off(invented)
        else:
            not_run += filter(self._admit, invented)
        seconds = max(OPENING_SECONDS, self._pace.seconds_per_case)
        left = self._take_results(not_run, self._start_batch(not_run, seconds)()) if not_run else []
        batch = left + self._make_batch()
        while batch:
            if time.monotonic() >= deadline:
                return StopReason.OUT_OF_TIME
            wait_for_results = self._start_batch(batch, self._pace.seconds_per_case)
            queued = self._make_batch()  # The host does this while the guests work.
            batch = self._take_results(batch, wait_for_results()) + queued
            is_learning = self._calls_since_new_coverage < STILL_LEARNING * budget
            if self._budget_left <= 0 and is_learning and (more := min(reserve, budget // 2)):
                self._budget_left += more
                reserve -= more
            # If nothing was queued, the latest results may have given something new to try.
            batch = batch or self._make_batch()
            if batch and (reason := self._find_reason_to_stop(budget, len(queued))):
                return reason
        return StopReason.EXHAUSTED

    def _run_recorded(self, recorded: list[Attempt]) -> list[Attempt]:
        """The first of them set the pace for the rest. Return those that are still to be run."""
        not_run, start, size = [], 0, FIRST_BATCH_SIZE
        while batch := recorded[start : start + size]:
            results = self._start_batch(batch, SECONDS_PER_CASE)()
            if not start:
                self._calibrate(results)
            not_run += self._take_results(batch, results)
            del results  # They may be huge, and the next batch's are about to come.
            start, size = start + size, max(MIN_BATCH_SIZE, self._pace.batch_size)
        return not_run

    def _calibrate(self, results: list[Compared]) -> None:
        """A call that imported something says nothing of its usual time, but its repeat does."""
        if results and all(compared.was.imported_modules for compared in results):
            [results] = self._comparison.begin([[results[0].case] * 2], SECONDS_PER_CASE)(
                lambda _: False
            )
        self._pace.calibrate([one for one in results if not one.was.imported_modules])

    def _find_reason_to_stop(self, budget: int, queued: int) -> StopReason | None:
        """Return why the search should end before its budget is spent, or None to go on."""
        slow_seconds = budget * SLOW_SECONDS_PER_CASE
        if not self._tally.reached[self._impact]:
            # There is no evidence yet. Calls that need the network may never bring any, and the
            # tests that stand in for it must still get their time.
            is_stuck = self._pace.slow_seconds > LONGER_WITHOUT_EVIDENCE * slow_seconds
            return StopReason.CALLS_TOO_SLOW if is_stuck else None
        if self._is_explained():
            patience, reason = budget // 8, StopReason.FOUND_DIFFERENCE
        else:
            # Batches are made ahead of their results. Wait for three, so that at least one was
            # made with what the search last learned.
            patience, reason = max(budget // 2, 3 * queued), StopReason.NO_NEW_COVERAGE
        if self._calls_since_new_coverage > patience:
            return reason
        if self._pace.slow_seconds > slow_seconds:
            return StopReason.CALLS_TOO_SLOW
        return None

    def _is_explained(self) -> bool:
        """Tell whether a witness probably tells the whole story, so that a brief look will do.

        Whoever accepts the first witness must not let a worse one in with it. So the search goes
        on if several statements changed, or if the patch's tests may intend the difference.
        """
        change = self._impact.change
        is_one_edit = max(len(change.removed), len(change.added)) <= 1
        return is_one_edit and not self._has_seeds_from_patch and self._tally.differs(self._impact)

    def _make_opening(
        self, seeds: list[Seed], entries: list[str]
    ) -> tuple[list[Attempt], list[Attempt]]:
        """Return the recorded cases, and some that are made from the entries' signatures."""
        invented = []
        attempts = [
            Attempt(
                self._mutator.fill_holes(seed.case),
                f"seen in {seed.origin}",
                is_recorded=True,
                is_from_patch=seed.side == "candidate",
            )
            for seed in seeds
        ]
        recorded = [attempt.case for attempt in attempts]
        for target in entries:
            owner = target.rpartition(".")[0]
            with_owner = [
                case
                for case in recorded
                if any(self._catalog.is_a(step.made, owner) for step in case)
            ]
            for _ in range(INVENTED_PER_ENTRY):
                case = self._mutator.invent_call(target, with_owner)
                invented.append(Attempt(case, "generated from the signature"))
        endless = self._comparison.endless
        ending = (one for one in attempts if not (endless and repr(one.case) in endless))
        return list(filter(self._admit, ending)), invented

    def _make_batch(self) -> list[Attempt]:
        # Early batches are small, since what they find steers only the batches made after them.
        growing = max(MIN_BATCH_SIZE, len(self._tried) // 3)
        wanted = min(growing, self._pace.batch_size, self._budget_left)
        return self._corpus.make_batch(wanted, self._admit)

    def _admit(self, attempt: Attempt) -> bool:
        """Mark the case as tried. Return False if it is a repeat, too large, or likely to stall."""
        text = repr([(step.callee, step.arguments, step.style) for step in attempt.case])
        if hash(text) in self._tried or len(text) > MAX_CASE_TEXT_LENGTH:
            return False
        self._tried.add(hash(text))
        return not self._pace.is_likely_to_stall(attempt.case)

    def _start_batch(self, batch: list[Attempt], seconds: float) -> Callable[[], list[Compared]]:
        """Send the batch to both sides, and return a function that waits for the results."""
        self._budget_left -= _count_cost(batch)
        cases = [attempt.case for attempt in batch]
        finish = self._comparison.begin([cases], seconds, MAX_BYTES_PER_BATCH)
        return lambda: finish(self._tally.needs_examples)[0]

    def _take_results(self, batch: list[Attempt], results: list[Compared]) -> list[Attempt]:
        """Learn from the results, and return the cases that are still to be run.

        A guest gives up on a batch with several stalls or huge results, so there may be fewer.
        """
        kinds_of_difference = len(self._tally.examples)
        meant = [
            pair for pair in zip(batch, results, strict=False) if Attempt.could_be_meant(*pair)
        ]
        self._tally.add([one for _, one in meant], [attempt.origin for attempt, _ in meant])
        for attempt, compared in meant:
            self._learn(attempt, compared)
        if len(self._tally.examples) > kinds_of_difference:
            self._calls_since_new_coverage = 0
        not_run = batch[len(results) :]
        self._budget_left += _count_cost(not_run)
        self._budget_left -= SLOW_CASE_COST * sum(map(self._pace.is_slow, results))
        if self._budget_left <= 0:
            return []
        return [attempt for attempt in not_run if not self._pace.is_likely_to_stall(attempt.case)]

    def _learn(self, attempt: Attempt, compared: Compared) -> None:
        """Decide whether the case is worth keeping."""
        self._calls_since_new_coverage += 1
        self._pace.learn(compared)
        if attempt.is_recorded and not attempt.is_from_patch:
            steps = (*compared.was.steps, *compared.now.steps)
            self._tally.add_ordinary(*(step.path for step in steps))
        if compared.ended_abnormally or not (compared.was.steps and compared.now.steps):
            return
        last_call = compared.was.steps[: len(compared.case)][-1]
        if last_call.failed_before_call or attempt.doubt not in (Doubt.NONE, Doubt.OTHER_TYPE):
            return
        if self._pace.is_slow(compared) and self._corpus.has_any():
            return  # Its variants would be slow too.
        raised = last_call.raises is not None
        if attempt.slot:
            self._mutator.learn(attempt.slot, raised)
        novelty = self._coverage.add(compared)
        # A test's call is kept even if its path is known, because its values are realistic.
        is_realistic = attempt.is_recorded and (attempt.is_from_patch or not raised)
        if novelty.is_new or is_realistic or self._corpus.is_good_excerpt(attempt, compared):
            kept = self._corpus.keep(attempt, compared, novelty)
            if any(self._impact in step.path.reached for step in compared.now.steps):
                self._tally.add_agreeing(self._impact, compared)
            if novelty.is_new and kept.rank is not Closeness.ELSEWHERE:
                self._calls_since_new_coverage = 0


def _count_cost(batch: list[Attempt]) -> int:
    """A single call costs 1, and each further step of its case a third of that."""
    return sum(len(attempt.case) + 2 for attempt in batch) // 3
