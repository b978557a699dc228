"""Looks for inputs on which the two sides differ, steering toward one change.

The search runs the tests' own calls first. It keeps each case that does something new, and makes
further cases from the kept ones: some by plan, and the rest at random. docs/project/search.md
gives the whole picture.
"""

import heapq
import time
from collections import Counter
from collections.abc import Callable, Iterator
from enum import Enum
from itertools import chain, count, islice
from random import Random
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.case_variations import CaseVariations
from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.constants import Constants
from patchgate.tasks.analysis.inputs.excerpts import plan_excerpts
from patchgate.tasks.analysis.inputs.fields import SettableFields
from patchgate.tasks.analysis.inputs.hints import Hints
from patchgate.tasks.analysis.inputs.moves import Chance
from patchgate.tasks.analysis.inputs.mutation import Mutator
from patchgate.tasks.analysis.inputs.recipes import Case
from patchgate.tasks.analysis.inputs.seeds import Seed
from patchgate.tasks.analysis.inputs.sequence_moves import Start
from patchgate.tasks.analysis.inputs.series import Mixer
from patchgate.tasks.analysis.inputs.source import measure_case
from patchgate.tasks.analysis.inputs.steering import Steering
from patchgate.tasks.analysis.inputs.uses import plan_uses
from patchgate.tasks.analysis.inputs.values import Values
from patchgate.tasks.analysis.inputs.variations import Doubt
from patchgate.tasks.analysis.replay.worker import SECONDS_PER_CASE
from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.analysis.witness.values import type_name_of
from patchgate.tasks.gates.differential.comparing.comparison import Compared, Comparison
from patchgate.tasks.gates.differential.searching.attempts import Attempt, Kept, hash_answers
from patchgate.tasks.gates.differential.searching.closeness import (
    Closeness,
    measure_closeness,
    rank_case,
)
from patchgate.tasks.gates.differential.searching.novelty import Coverage, NewComparison, Novelty
from patchgate.tasks.gates.differential.searching.tally import Tally
from patchgate.tasks.gates.differential.searching.time_budget import MAX_BYTES_PER_BATCH, Pace

# The first batches.
FIRST_BATCH_SIZE = 80
INVENTED_PER_ENTRY = 12
OPENING_SECONDS = 0.5
"""The time that an invented case may take. Later limits follow from the recorded cases."""

# Filling the later batches.
MIN_BATCH_SIZE = 40
VARIED_SHARE = 0.35
PLANNED_SHARE = 0.7
"""Variations and plans together find a bug sooner, but must not crowd out the random cases."""
TRIES_PER_CASE = 4
"""A mutation often repeats an earlier case. A function with few inputs soon has no new ones."""
MAX_CASE_TEXT_LENGTH = 60_000
MUTATION_WEIGHTS = {
    Closeness.ON_THE_BOUNDARY: 4,  # There are only a few of these, so each still gets many turns.
    Closeness.REACHED_CHANGE: 10,  # Only a case that runs the change can show a difference.
    Closeness.NEAR_CHANGE: 3,
    Closeness.ELSEWHERE: 1,
}
"""How often a random mutation starts from a kept case of each rank."""
PREFER_THE_PATCHS_TESTS = Chance(0.5)
"""A patch's own tests hold the inputs closest to its change, though there are few of them."""
ALLOW_LONGER_CASE = Chance(0.5)
"""Short cases are cheaper, and so they are preferred, but some state needs a long one."""

# Planning. A plan with a lower priority number runs first.
FIRST = -1
"""This is for the few cases that put a newly built object to work, or leave one option out.

Such plans take turns, so that a small budget still reaches each new way of building the object.
"""
URGENT = 0
UNCHANGED_COMPARISON_PRIORITY = 2
MAX_CASES_PER_PLAN = 120
MAX_CASES_PER_COMPARISON = 24
MAX_DATE_CASES_PER_COMPARISON = 40
MAX_SWEPT_SIZE = 599
"""A sweep makes hundreds of variants of a case, which costs too much if the case is large."""

FROM_THE_PATCH = 2
"""The variations of a call that the patch's own tests make are this much likelier."""
MAX_TEXTS_CUT_UP = 6
MAX_EXCERPTS_KEPT = 8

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


class Plan(NamedTuple):
    """Cases that are made one at a time, as batches need them. Plans sort by urgency, then age."""

    priority: int
    number: int
    attempts: Iterator[Attempt]


class Search:
    """The search around one change. It leaves its results in the `tally`."""

    def __init__(
        self,
        impact: Impact,
        catalog: Catalog,
        values: Values,
        constants: Constants,
        hints: Hints,
        settings: SettableFields,
        comparison: Comparison,
        tally: Tally,
        random: Random,
    ) -> None:
        self._impact = impact
        self._catalog = catalog
        self._constants = constants
        self._settings = settings
        self._pool = values.pool
        self._comparison = comparison
        self._tally = tally
        self._random = random
        nearest = [
            symbol.member for symbol in (impact.change.symbol, *impact.readers, *impact.users)
        ]
        self._mutator = Mutator(catalog, values, nearest, random)
        self._steering = Steering(catalog, values, constants)
        self._variations = CaseVariations(catalog, values, hints)
        self._varied: Mixer[Attempt] = Mixer()
        self._texts_cut_up = 0
        self._excerpts_kept = 0
        self._coverage = Coverage(comparison.base.paths, comparison.candidate.paths)
        self._pace = Pace(catalog)
        self._kept: dict[Closeness, list[Kept]] = {rank: [] for rank in Closeness}
        self._kept_from_patch: list[Kept] = []
        self._plans: list[Plan] = []  # This is a heap.
        self._plan_numbers = count()
        self._sweeps_by_target: Counter[str] = Counter()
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
            heapq.heappush(self._plans, Plan(1, next(self._plan_numbers), iter(invented)))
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
        """Take the likeliest variations and the most urgent plans, then add random cases."""
        # Early batches are small, since what they find steers only the batches made after them.
        growing = max(MIN_BATCH_SIZE, len(self._tried) // 3)
        wanted = min(growing, self._pace.batch_size, self._budget_left)
        batch: list[Attempt] = []
        while len(batch) < wanted * VARIED_SHARE and (attempt := next(self._varied, None)):
            if self._admit(attempt):
                batch.append(attempt)
        while self._plans and len(batch) < wanted * PLANNED_SHARE:
            attempt = next(self._plans[0].attempts, None)
            if attempt is None:
                heapq.heappop(self._plans)
                continue
            if self._admit(attempt):
                batch.append(attempt)
            if self._plans[0].priority == FIRST:
                to_the_back = self._plans[0]._replace(number=next(self._plan_numbers))
                heapq.heapreplace(self._plans, to_the_back)
        if not self._has_kept_any():
            return batch
        for _ in range(TRIES_PER_CASE * wanted):
            if len(batch) >= wanted:
                break
            kept = self._choose_kept()
            case, slot = self._mutator.mutate(kept.start)
            if self._admit(attempt := kept.make_attempt(case, slot)):
                batch.append(attempt)
        return batch

    def _has_kept_any(self) -> bool:
        return any(self._kept.values())

    def _choose_kept(self) -> Kept:
        if self._kept_from_patch and PREFER_THE_PATCHS_TESTS.happens(self._random):
            return self._random.choice(self._kept_from_patch)
        ranks = [rank for rank, kept in self._kept.items() if kept]
        [rank] = self._random.choices(ranks, [MUTATION_WEIGHTS[rank] for rank in ranks])
        one, other = self._random.choice(self._kept[rank]), self._random.choice(self._kept[rank])
        is_longer = len(one.start.case) > len(other.start.case)
        return other if is_longer and not ALLOW_LONGER_CASE.happens(self._random) else one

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
        if last_call.failed_before_call or attempt.doubt in (Doubt.LOOK_ALIKE, Doubt.FIELD):
            return
        if self._pace.is_slow(compared) and self._has_kept_any():
            return  # Its variants would be slow too.
        raised = last_call.raises is not None
        if attempt.slot:
            self._mutator.learn(attempt.slot, raised)
        novelty = self._coverage.add(compared)
        # A test's call is kept even if its path is known, because its values are realistic.
        is_realistic = attempt.is_recorded and (attempt.is_from_patch or not raised)
        if novelty.is_new or is_realistic or self._is_good_excerpt(attempt, compared):
            self._keep(attempt, compared, novelty)

    def _is_good_excerpt(self, attempt: Attempt, compared: Compared) -> bool:
        if not attempt.is_excerpt or self._excerpts_kept >= MAX_EXCERPTS_KEPT:
            return False
        steps = compared.now.steps
        works = not any(step.raises for step in steps)
        return works and any(self._impact in step.path.reached for step in steps)

    def _keep(self, attempt: Attempt, compared: Compared, novelty: Novelty) -> None:
        """Keep a case, and plan the cases that it suggests. This is how the search advances.

        Say that a patch turns `minutes <= 480` into `minutes < 480`, and that the result matters
        only with `weekend=True`. Chance would hardly hit both at once, so it takes three steps:

        1. A test's `rate(60)` compares 60 with 480. The case is kept, and the plan to make those
           two sides equal gives `rate(480)`.
        2. `rate(480)` returns the same on both sides, but it is the first case on the boundary.
           It is kept, and the plan to vary its options gives `rate(480, weekend=True)`.
        3. That case differs, and the tally records it.
        """
        kept = self._make_kept(attempt, compared, novelty)
        self._kept[kept.rank].append(kept)  # Random mutations can now start from it.
        if any(self._impact in step.path.reached for step in compared.now.steps):
            self._tally.add_agreeing(self._impact, compared)
        is_near = kept.rank is not Closeness.ELSEWHERE
        is_public = self._catalog.is_public(kept.start.case)
        if kept.is_from_patch and is_public and (is_near or attempt.is_recorded):
            self._kept_from_patch.append(kept)
        if is_near and novelty.is_new:
            self._calls_since_new_coverage = 0

        is_excerpt = self._is_good_excerpt(attempt, compared)
        self._excerpts_kept += is_excerpt
        if is_near and (novelty.has_new_path or attempt.is_recorded or is_excerpt):
            self._plan_variations(kept, compared, is_excerpt)
        if attempt.is_recorded and kept.rank <= Closeness.REACHED_CHANGE:
            self._plan_excerpts(kept)
        if kept.rank <= Closeness.REACHED_CHANGE and novelty.has_new_path and kept.start.step.made:
            self._add_plan(FIRST, kept, plan_uses(kept.start, self._catalog, self._pool))
        if kept.is_from_patch and attempt.is_recorded and novelty.has_new_path:
            self._add_plan(FIRST, kept, self._variations.plan_fewer_options(kept.start))
        for comparison in novelty.comparisons:
            # The code may compare with texts that it computes or imports, and never spells out.
            self._constants.learn(comparison.texts)
            self._plan_for_comparison(kept, comparison)

        if kept.rank is Closeness.ON_THE_BOUNDARY:
            # These values are just right, so leave them alone and vary only the options.
            self._add_plan(URGENT, kept, self._steering.plan_options(kept.start))
        elif is_near and novelty.has_new_path and measure_case(kept.start.case) <= MAX_SWEPT_SIZE:
            self._plan_sweep(kept)

    def _plan_excerpts(self, kept: Kept) -> None:
        if self._texts_cut_up < MAX_TEXTS_CUT_UP and (cases := [*plan_excerpts(kept.start)]):
            self._texts_cut_up += 1
            attempts = map(kept.make_excerpt, cases)
            heapq.heappush(self._plans, Plan(FIRST, next(self._plan_numbers), attempts))

    def _plan_variations(self, kept: Kept, compared: Compared, is_excerpt: bool) -> None:
        """Queue the inputs that the changed code hints at."""
        group = (kept.start.step.target, kept.is_from_patch, is_excerpt)
        weight = MUTATION_WEIGHTS[kept.rank] * (FROM_THE_PATCH if kept.is_from_patch else 1)
        fields = [
            self._settings.read(compared.was.step(at).value) if step.made else {}
            for at, step in enumerate(compared.case)
        ]
        several = self._variations.list_series(kept.start, group, fields)
        self._varied.add(series.convert(kept.make_varied_attempt, weight) for series in several)

    def _plan_for_comparison(self, kept: Kept, comparison: NewComparison) -> None:
        """Try to make the comparison's sides equal, which finds a boundary or opens a branch."""
        # A caller's comparison matters only while it may be what keeps the case from the change.
        has_reached = kept.rank <= Closeness.REACHED_CHANGE
        if has_reached and comparison.function not in self._impact.nearby:
            return
        priority = URGENT if comparison.is_changed else UNCHANGED_COMPARISON_PRIORITY
        left, right = comparison.seen.left, comparison.seen.right
        by_value = self._steering.plan_equal_sides(kept.start, left, right)
        by_date = self._steering.plan_equal_times(kept.start, left, right)
        self._add_plan(priority, kept, by_value, MAX_CASES_PER_COMPARISON)
        self._add_plan(priority, kept, by_date, MAX_DATE_CASES_PER_COMPARISON)

    def _plan_sweep(self, kept: Kept) -> None:
        """Go through the usual suspects on a new path: repeats, boundary values and options."""
        start, steering = kept.start, self._steering
        # Each sweep of a target waits longer than the last, so that every target gets a first one.
        self._sweeps_by_target[start.step.target] += 1
        priority = self._sweeps_by_target[start.step.target]
        if kept.rank is Closeness.NEAR_CHANGE:
            priority += 1
        values = chain(steering.plan_repeats(start), steering.plan_boundaries(start))
        self._add_plan(priority, kept, values)
        self._add_plan(priority, kept, steering.plan_options(start))

    def _add_plan(
        self, priority: int, kept: Kept, cases: Iterator[Case], limit: int = MAX_CASES_PER_PLAN
    ) -> None:
        attempts = map(kept.make_attempt, islice(cases, limit))
        heapq.heappush(self._plans, Plan(priority, next(self._plan_numbers), attempts))

    def _make_kept(self, attempt: Attempt, compared: Compared, novelty: Novelty) -> Kept:
        """Find the call that came closest to the change, and rank the case by that call."""
        case = compared.case
        calls = zip(compared.was.steps, compared.now.steps, strict=False)
        ratings = [measure_closeness(old, new, self._impact) for old, new in calls]
        closest = min(ratings)
        # Of equally close calls, the last has the most state behind it. The outcomes can end with
        # a look at the case's objects, which is not a step.
        position = max(index for index, rating in enumerate(ratings) if rating is closest)
        position = min(position, len(case) - 1)
        outcome = compared.was.steps[position]
        rank = rank_case(
            closest,
            on_boundary=novelty.is_on_boundary,
            crashed=self._comparison.judge.demotion.is_crash(case[position], outcome),
            public=self._catalog.is_public(case),
        )
        origin = f"mutated from a call {attempt.origin}" if attempt.is_recorded else attempt.origin
        start = Start(case, position, type_name_of(outcome.value or ""))
        return Kept(start, rank, origin, attempt.is_from_patch, hash_answers(compared.was))


def _count_cost(batch: list[Attempt]) -> int:
    """A single call costs 1, and each further step of its case a third of that."""
    return sum(len(attempt.case) + 2 for attempt in batch) // 3
