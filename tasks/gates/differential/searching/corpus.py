"""The cases that a search has kept, and the further ones that they suggest.

Some of those are made by plan, and the rest at random.
"""

import heapq
from collections import Counter
from collections.abc import Callable, Iterator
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
from patchgate.tasks.analysis.inputs.sequence_moves import Start
from patchgate.tasks.analysis.inputs.series import Mixer
from patchgate.tasks.analysis.inputs.source import measure_case
from patchgate.tasks.analysis.inputs.steering import Steering
from patchgate.tasks.analysis.inputs.uses import plan_uses
from patchgate.tasks.analysis.inputs.values import Values
from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.analysis.witness.values import type_name_of
from patchgate.tasks.gates.differential.comparing.comparison import Compared
from patchgate.tasks.gates.differential.comparing.demotion import Demotion
from patchgate.tasks.gates.differential.searching.attempts import Attempt, Kept, hash_answers
from patchgate.tasks.gates.differential.searching.closeness import (
    Closeness,
    measure_closeness,
    rank_case,
)
from patchgate.tasks.gates.differential.searching.novelty import NewComparison, Novelty

# Filling a batch.
VARIED_SHARE = 0.35
PLANNED_SHARE = 0.7
"""Variations and plans together find a bug sooner, but must not crowd out the random cases."""
TRIES_PER_CASE = 4
"""A mutation often repeats an earlier case. A function with few inputs soon has no new ones."""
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


class Plan(NamedTuple):
    """Cases that are made one at a time, as batches need them. Plans sort by urgency, then age."""

    priority: int
    number: int
    attempts: Iterator[Attempt]


class Corpus:
    def __init__(
        self,
        impact: Impact,
        catalog: Catalog,
        values: Values,
        constants: Constants,
        hints: Hints,
        settings: SettableFields,
        demotion: Demotion,
        random: Random,
    ) -> None:
        self._impact = impact
        self._catalog = catalog
        self._constants = constants
        self._settings = settings
        self._demotion = demotion
        self._pool = values.pool
        self._random = random
        nearest = [
            symbol.member for symbol in (impact.change.symbol, *impact.readers, *impact.users)
        ]
        self.mutator = Mutator(catalog, values, nearest, random)
        self._steering = Steering(catalog, values, constants)
        self._variations = CaseVariations(catalog, values, hints)
        self._varied: Mixer[Attempt] = Mixer()
        self._texts_cut_up = 0
        self._excerpts_kept = 0
        self._kept: dict[Closeness, list[Kept]] = {rank: [] for rank in Closeness}
        self._kept_from_patch: list[Kept] = []
        self._plans: list[Plan] = []  # This is a heap.
        self._plan_numbers = count()
        self._sweeps_by_target: Counter[str] = Counter()

    def put_off(self, attempts: list[Attempt]) -> None:
        """Have these cases wait behind the urgent plans."""
        heapq.heappush(self._plans, Plan(URGENT + 1, next(self._plan_numbers), iter(attempts)))

    def make_batch(self, wanted: int, admit: Callable[[Attempt], bool]) -> list[Attempt]:
        """Take the likeliest variations and the most urgent plans, then add random cases."""
        batch: list[Attempt] = []
        while len(batch) < wanted * VARIED_SHARE and (attempt := next(self._varied, None)):
            if admit(attempt):
                batch.append(attempt)
        while self._plans and len(batch) < wanted * PLANNED_SHARE:
            attempt = next(self._plans[0].attempts, None)
            if attempt is None:
                heapq.heappop(self._plans)
                continue
            if admit(attempt):
                batch.append(attempt)
            if self._plans[0].priority == FIRST:
                to_the_back = self._plans[0]._replace(number=next(self._plan_numbers))
                heapq.heapreplace(self._plans, to_the_back)
        if not self.has_any():
            return batch
        for _ in range(TRIES_PER_CASE * wanted):
            if len(batch) >= wanted:
                break
            kept = self._choose_kept()
            case, slot = self.mutator.mutate(kept.start)
            if admit(attempt := kept.make_attempt(case, slot)):
                batch.append(attempt)
        return batch

    def has_any(self) -> bool:
        return any(self._kept.values())

    def _choose_kept(self) -> Kept:
        if self._kept_from_patch and PREFER_THE_PATCHS_TESTS.happens(self._random):
            return self._random.choice(self._kept_from_patch)
        ranks = [rank for rank, kept in self._kept.items() if kept]
        [rank] = self._random.choices(ranks, [MUTATION_WEIGHTS[rank] for rank in ranks])
        one, other = self._random.choice(self._kept[rank]), self._random.choice(self._kept[rank])
        is_longer = len(one.start.case) > len(other.start.case)
        return other if is_longer and not ALLOW_LONGER_CASE.happens(self._random) else one

    def is_good_excerpt(self, attempt: Attempt, compared: Compared) -> bool:
        if not attempt.is_excerpt or self._excerpts_kept >= MAX_EXCERPTS_KEPT:
            return False
        steps = compared.now.steps
        works = not any(step.raises for step in steps)
        return works and any(self._impact in step.path.reached for step in steps)

    def keep(self, attempt: Attempt, compared: Compared, novelty: Novelty) -> Kept:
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
        is_near = kept.rank is not Closeness.ELSEWHERE
        is_public = self._catalog.is_public(kept.start.case)
        if kept.is_from_patch and is_public and (is_near or attempt.is_recorded):
            self._kept_from_patch.append(kept)

        is_excerpt = self.is_good_excerpt(attempt, compared)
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
        return kept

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
            crashed=self._demotion.is_crash(case[position], outcome),
            public=self._catalog.is_public(case),
        )
        origin = f"mutated from a call {attempt.origin}" if attempt.is_recorded else attempt.origin
        start = Start(case, position, type_name_of(outcome.value or ""))
        return Kept(start, rank, origin, attempt.is_from_patch, hash_answers(compared.was))
