"""Looks for inputs on which the sides differ, steering toward one change."""

import heapq
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum
from itertools import chain, count, islice
from random import Random
from typing import Any, NamedTuple

from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.constants import Constants
from patchgate.tasks.analysis.inputs.mutation import Mutator, Slot
from patchgate.tasks.analysis.inputs.recipes import Case
from patchgate.tasks.analysis.inputs.recorded import Seed
from patchgate.tasks.analysis.inputs.source import size
from patchgate.tasks.analysis.inputs.steering import Steering
from patchgate.tasks.analysis.inputs.values import Values
from patchgate.tasks.analysis.slice import Focus
from patchgate.tasks.analysis.witness.values import count_parts, type_name_of
from patchgate.tasks.gates.differential.comparing.comparison import Compared, Comparison
from patchgate.tasks.gates.differential.replaying.paths import Paths
from patchgate.tasks.gates.differential.replaying.results import SeenComparison
from patchgate.tasks.gates.differential.searching.tally import Tally
from patchgate.tasks.gates.differential.searching.time_budget import Pace

PLANNED_SHARE = 0.6
FIRST_BATCH = 40
INVENTED_PER_ENTRY = 12
MAX_FOLLOW_UPS = 120
OPENING_SECONDS = 0.5
SLOW_COST = 25
SLOW_SECONDS_PER_CASE = 0.001


class CutShort(Enum):
    """Why a search ended before it had spent its budget or run out of new things to try."""

    OUT_OF_TIME = "the time for searching ran out"
    SLOW_CALLS = "its calls are slow"


class Attempt(NamedTuple):
    case: Case
    origin: str
    slot: Slot | None = None


@dataclass(frozen=True)
class Find:
    """A case that did something new. Its `rank` is 0 if it met a changed comparison exactly,
    1 if it reached the change, 2 if it came near, and 3 otherwise."""

    case: Case
    origin: str
    index: int
    gave: str
    rank: int


class Search:
    def __init__(
        self,
        focus: Focus,
        catalog: Catalog,
        values: Values,
        constants: Constants,
        comparison: Comparison,
        tally: Tally,
        random: Random,
    ) -> None:
        self._focus = focus
        self._near = {focus.change.symbol.key, *(reader.key for reader in focus.readers)}
        self._catalog = catalog
        self._constants = constants
        self._comparison = comparison
        self._tally = tally
        self._random = random
        wanted = [symbol.member for symbol in (focus.change.symbol, *focus.readers, *focus.users)]
        self._mutator = Mutator(catalog, values, wanted, random)
        self._steering = Steering(catalog, values, constants)
        self._finds: list[list[Find]] = [[], [], [], []]
        self._planned: list[tuple[int, int, Iterator[Attempt]]] = []
        self._order = count()
        self._features: set[Any] = set()
        self._tried: set[str] = set()
        self._pace = Pace(catalog)
        self._swept: Counter[str] = Counter()
        self._since_news = 0
        self._left = 0

    def run(
        self, seeds: list[Seed], entries: list[str], budget: int, deadline: float
    ) -> CutShort | None:
        opening = [
            Attempt(self._mutator.filled(seed.case), f"seen in {seed.origin}") for seed in seeds
        ]
        opening += self._invented(entries, [attempt.case for attempt in opening])
        opening = list(filter(self._is_worth_trying, opening))
        self._left = budget
        batch = self._absorb(opening, self._begin(opening, OPENING_SECONDS)(), len(seeds))
        batch += self._next_batch()
        while batch and time.monotonic() < deadline:
            finish = self._begin(batch, self._pace.seconds)
            following = self._next_batch()  # Made while the guests work.
            batch = self._absorb(batch, finish()) + following
            if self._has_seen_enough(budget, len(following)):
                return None
            batch = batch or self._next_batch()
            is_slow = self._pace.slow_seconds > budget * SLOW_SECONDS_PER_CASE
            if batch and is_slow and self._tally.reached[self._focus]:
                return CutShort.SLOW_CALLS
        return CutShort.OUT_OF_TIME if batch else None

    def _has_seen_enough(self, budget: int, in_flight: int) -> bool:
        if not self._tally.reached[self._focus]:
            return False
        if self._tally.differs(self._focus):
            return self._since_news > budget // 8
        # Two batches were made before the latest news could steer them.
        return self._since_news > max(budget // 2, 3 * in_flight)

    def _begin(self, batch: list[Attempt], seconds: float) -> Callable[[], list[Compared]]:
        self._left -= _cost(batch)
        finish = self._comparison.begin([[attempt.case for attempt in batch]], seconds)
        return lambda: finish(self._tally.needs_examples)[0]

    def _absorb(
        self, batch: list[Attempt], compared: list[Compared], recorded: int = 0
    ) -> list[Attempt]:
        """Returns what is still to run of a batch that stalls cut short."""
        if recorded:
            self._pace.set_by(compared[:recorded])
        kinds = len(self._tally.examples)
        self._tally.add(compared, [attempt.origin for attempt in batch])
        for attempt, one in zip(batch, compared, strict=False):
            self._learn(attempt, one)
        if len(self._tally.examples) > kinds:
            self._since_news = 0
        unfinished = batch[len(compared) :]
        self._left += _cost(unfinished) - SLOW_COST * sum(map(self._pace.is_slow, compared))
        return [a for a in unfinished if self._left > 0 and not self._pace.is_risky(a.case)]

    def _invented(self, entries: list[str], recorded: list[Case]) -> Iterator[Attempt]:
        for target in entries:
            owner = target.rpartition(".")[0]
            makers = [
                c for c in recorded if any(self._catalog.is_a(step.made, owner) for step in c)
            ]
            for _ in range(INVENTED_PER_ENTRY):
                yield Attempt(
                    self._mutator.invented(target, makers), "generated from the signature"
                )

    def _plan(self, priority: int, attempts: Iterable[Attempt], most: int) -> None:
        heapq.heappush(self._planned, (priority, next(self._order), islice(attempts, most)))

    def _next_batch(self) -> list[Attempt]:
        # Early batches are small, since what they find steers only those made after them.
        wanted = min(self._pace.batch, self._left, max(FIRST_BATCH, len(self._tried) // 3))
        batch: list[Attempt] = []
        while self._planned and len(batch) < wanted * PLANNED_SHARE:
            attempt = next(self._planned[0][2], None)
            if attempt is None:
                heapq.heappop(self._planned)
            elif self._is_worth_trying(attempt):
                batch.append(attempt)
        for _ in range(4 * wanted if any(self._finds) else 0):
            if len(batch) >= wanted:
                break
            find = self._some_find()
            case, slot = self._mutator.mutated(find.case, find.index, find.gave)
            if self._is_worth_trying(attempt := Attempt(case, _derived(find.origin), slot)):
                batch.append(attempt)
        return batch

    def _some_find(self) -> Find:
        weights = [
            weight * bool(finds) for weight, finds in zip((4, 10, 3, 1), self._finds, strict=True)
        ]
        finds = self._random.choices(self._finds, weights)[0]
        one, other = self._random.choice(finds), self._random.choice(finds)
        return one if len(one.case) <= len(other.case) or self._random.random() < 0.5 else other

    def _is_worth_trying(self, attempt: Attempt) -> bool:
        key = repr([step[2:5] for step in attempt.case])
        if key in self._tried or len(key) > 60_000:
            return False
        self._tried.add(key)
        return not self._pace.is_risky(attempt.case)

    def _learn(self, attempt: Attempt, one: Compared) -> None:
        self._since_news += 1
        self._pace.learn(one)
        if one.ended_abnormally or not (one.was.steps and one.now.steps):
            return
        steps = one.was.steps[: len(one.case)]
        if steps[-1].failed_before_call or (self._pace.is_slow(one) and any(self._finds)):
            return
        raised = steps[-1].raises is not None
        self._mutator.learn(attempt.slot, raised)
        comparisons = [
            (side.paths, seen)
            for side, result in (
                (self._comparison.base, one.was),
                (self._comparison.candidate, one.now),
            )
            for seen in result.comparisons
            if self._is_new((side.paths.side, seen.site, seen.closeness))
        ]
        is_new = [self._is_new(feature) for feature in _features(one)]
        if comparisons or any(is_new) or (attempt.origin.startswith("seen") and not raised):
            exact = any(
                paths.is_changed(seen.site) and seen.closeness in (0, "same")
                for paths, seen in comparisons
            )
            self._keep(attempt, one, exact, comparisons, any(is_new))

    def _is_new(self, feature: Any) -> bool:
        known = feature in self._features
        self._features.add(feature)
        return not known

    def _keep(
        self,
        attempt: Attempt,
        one: Compared,
        exact: bool,
        comparisons: list[tuple[Paths, SeenComparison]],
        new_path: bool,
    ) -> None:
        find = self._find(attempt, one, exact)
        self._finds[find.rank].append(find)
        case, index, steering = find.case, find.index, self._steering
        if find.rank < 3 and (comparisons or new_path):
            self._since_news = 0
        for paths, (site, _, left, right) in comparisons:
            self._constants.learn(
                t
                for t in (right if isinstance(right, list) else [right])
                if isinstance(t, str) and t
            )
            if paths.tracepoints[site].symbol in self._near or find.rank > 1:
                priority = 0 if paths.is_changed(site) else 2
                self._follow(priority, find, steering.toward(case, index, left, right), 24)
                self._follow(priority, find, steering.in_time(case, index, left, right), 40)
        if find.rank == 0:
            self._follow(0, find, steering.options(case, index))
        elif find.rank < 3 and new_path and size(case) < 600:
            # Each entry point is swept once before any is swept again.
            self._swept[case[index].target] += 1
            priority = find.rank - 1 + self._swept[case[index].target]
            self._follow(
                priority,
                find,
                chain(steering.repeats(case, index, find.gave), steering.boundaries(case, index)),
            )
            self._follow(priority, find, steering.options(case, index))

    def _follow(
        self, priority: int, find: Find, cases: Iterator[Case], most: int = MAX_FOLLOW_UPS
    ) -> None:
        self._plan(priority, (Attempt(case, _derived(find.origin)) for case in cases), most)

    def _find(self, attempt: Attempt, one: Compared, exact: bool) -> Find:
        ranks = [
            1
            if self._focus in old.path.reached | new.path.reached
            else 2
            if self._near & old.path.entered
            else 3
            for old, new in zip(one.was.steps, one.now.steps, strict=False)
        ] or [3]
        best = min(ranks)
        index = min(len(ranks) - 1 - ranks[::-1].index(best), len(one.case) - 1)
        outcome = one.was.steps[index]
        # A crash is a poor start, and a private call can only ever give a note.
        crashed = self._comparison.judge.demotion.is_crash(one.case[index], outcome)
        demoted = crashed or not self._catalog.is_public(one.case)
        rank = min(3, best + 1 + crashed) if demoted else 0 if exact else best
        return Find(one.case, attempt.origin, index, type_name_of(outcome.value or ""), rank)


def _cost(batch: list[Attempt]) -> int:
    """A sequence costs more than a call, though less than its calls one by one."""
    return sum(len(attempt.case) + 2 for attempt in batch) // 3


def _derived(origin: str) -> str:
    return f"mutated from a call {origin}" if origin.startswith("seen") else origin


def _features(one: Compared) -> Iterator[Any]:
    """New lines, new ways through the changed ones, and new kinds of result."""
    for step, old, new in zip(one.case, one.was.steps, one.now.steps, strict=False):
        value = old.value or ""
        gave = old.raises or (
            _sketch(value)
            if isinstance(value, str)
            else (type_name_of(value), min(count_parts(value), 3))
        )
        yield step.target, old.path.branches, new.path.branches, gave
        if len(old.path.hits) < 40:
            yield old.path.hits, new.path.hits
        else:
            yield from (
                (side, hit) for side, outcome in enumerate((old, new)) for hit in outcome.path.hits
            )


def _sketch(scalar: str) -> str:
    if scalar in ("None", "True", "False", "0", "''"):
        return scalar
    return "text" if scalar[:1] in "'\"" else "negative" if scalar[:1] == "-" else "other"
