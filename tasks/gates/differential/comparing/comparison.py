"""Runs the same cases on both sides at once, with the base against itself to find the noise."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import cached_property
from operator import attrgetter

from patchgate.containers.protocol.replay import BYTES_PER_ANSWER
from patchgate.tasks.analysis.inputs.recipes import Case
from patchgate.tasks.analysis.inputs.source import write_for_guest
from patchgate.tasks.analysis.replay.results import CaseResult
from patchgate.tasks.analysis.replay.worker import SECONDS_PER_CASE, Worker
from patchgate.tasks.gates.differential.comparing.judge import Difference, DifferenceKind, Judge
from patchgate.tasks.gates.differential.comparing.places import ALL_NOISE, NO_NOISE, Noise
from patchgate.tasks.gates.differential.replaying.paths import TracedWorker

# A long value costs many times more in full, and a few examples of one kind are enough.
MAX_IN_FULL_PER_KIND = 4
HUGE_BYTES = 1 << 20
"""A kind of difference in values this long is read in full only while examples are needed."""
MAX_HELD_APART = 16
"""Cases that each have a process are sent in groups, so that few results are held at a time."""

# The fields of an outcome that a caller can notice. The others only say how the call ran.
_observable_fields = attrgetter(
    *("value", "raises", "message", "attributes", "arguments", "objects", "abilities"),
    *("stdout", "warnings", "logs", "files", "modes", "process", "attempts", "slept"),
)

DifferenceFilter = Callable[[Difference], bool]


@dataclass(slots=True)
class Compared:
    """One case, what each side did with it, and what the judge made of that."""

    case: Case
    was: CaseResult
    now: CaseResult
    difference: Difference | None = None
    noise: Noise = NO_NOISE

    @property
    def ended_abnormally(self) -> bool:
        """The case hung or crashed the interpreter, on either side."""
        return bool(self.was.abnormal_end or self.now.abnormal_end)


class Comparison:
    """`start_twin` gives a second base, in another process and with another hash seed.

    Whatever differs between the base and its twin is noise, for which the patch is not to blame.
    """

    def __init__(
        self,
        base: TracedWorker,
        candidate: TracedWorker,
        start_twin: Callable[[], Worker],
        judge: Judge,
        threads: Executor,
    ) -> None:
        self.base = base
        self.candidate = candidate
        self.judge = judge
        self.saw_noise = False
        self.endless: set[str] = set()
        """The repr of each case that the base did not finish, though it had all the time."""
        self._huge_kinds: dict[DifferenceKind, DifferenceKind] = {}
        """For each kind that huge values had while abridged, the kind that they had in full."""
        self._start_twin = start_twin
        self._threads = threads

    @cached_property
    def _twin(self) -> Worker:
        return self._start_twin()

    def begin(
        self,
        batches: Sequence[Sequence[Case]],
        seconds: float = SECONDS_PER_CASE,
        enough_bytes: int | None = None,
    ) -> Callable[[DifferenceFilter], list[list[Compared]]]:
        """Start the batches, and return a function that waits for their results.

        Running the twin costs as much again, so that function takes a filter. Only the batches
        with a difference that passes the filter are checked for noise. A batch stops short once
        its results on either side pass `enough_bytes`.
        """
        sources = [[write_for_guest(case) for case in batch] for batch in batches]
        sides = (self.base, self.candidate)
        running = [
            self._threads.submit(side.run, sources, seconds, enough_bytes=enough_bytes)
            for side in sides
        ]

        def finish(needs_noise_check: DifferenceFilter) -> list[list[Compared]]:
            before, after = (future.result() for future in running)
            compared = list(map(self._judge_batch, batches, before, after))
            if seconds >= SECONDS_PER_CASE:
                stalled = (one for batch in compared for one in batch if one.was.abnormal_end)
                self.endless.update(repr(one.case) for one in stalled)
            doubtful = [
                index
                for index, batch in enumerate(compared)
                if any(one.difference and needs_noise_check(one.difference) for one in batch)
            ]
            if doubtful:
                again = self._twin.run(
                    [sources[at][: len(compared[at])] for at in doubtful], seconds
                )
                for index, results in zip(doubtful, again, strict=True):
                    self._mask_noise(compared[index], results)
            for batch in compared:
                self._resolve_digests(batch, needs_noise_check)
            return compared

        return finish

    def run_together(
        self,
        cases: Sequence[Case],
        seconds: float = SECONDS_PER_CASE,
        needs_noise_check: DifferenceFilter = lambda _: True,
    ) -> list[Compared]:
        """Run the cases one after another, in one process on each side."""
        return self.begin([cases], seconds)(needs_noise_check)[0]

    def run_some(
        self, cases: Sequence[Case], needs_noise_check: DifferenceFilter
    ) -> list[Compared]:
        """Run the first cases in the same way, for as long as their results fit into one answer."""
        return self.begin([cases], SECONDS_PER_CASE, BYTES_PER_ANSWER)(needs_noise_check)[0]

    def run_apart(
        self,
        cases: Sequence[Case],
        seconds: float = SECONDS_PER_CASE,
        needs_noise_check: DifferenceFilter = lambda _: True,
    ) -> list[Difference | None]:
        """Run each case in a process of its own, and return its difference if it has one."""
        differences = []
        for start in range(0, len(cases), MAX_HELD_APART):
            batches = [[case] for case in cases[start : start + MAX_HELD_APART]]
            compared = self.begin(batches, seconds)(needs_noise_check)
            differences += [batch[0].difference if batch else None for batch in compared]
        return differences

    def find_noise_apart(self, case: Case, was: CaseResult) -> Noise:
        """Return where the base's result for the case, in a process of its own, varies."""
        [again] = self._twin.run([[write_for_guest(case)]])
        return self._find_noise(case, was, again[0]) if again and not was.abnormal_end else NO_NOISE

    def _judge_batch(
        self, cases: Sequence[Case], before: list[CaseResult], after: list[CaseResult]
    ) -> list[Compared]:
        compared = list(map(Compared, cases, before, after))
        for one in compared:
            if one.was.read_surroundings:
                one.was.steps = ()  # So the case counts neither for the patch nor against it.
            elif not (one.was.abnormal_end or _are_identical(one.was, one.now)):
                one.difference = self.judge.find_difference(one.case, one.was, one.now)
        return compared

    def _mask_noise(self, batch: list[Compared], on_twin: list[CaseResult]) -> None:
        for one, again in zip(batch, on_twin, strict=False):
            if one.was.abnormal_end or _are_identical(one.was, again):
                continue
            one.noise = self._find_noise(one.case, one.was, again)
            if one.difference:
                one.difference = self.judge.find_difference(one.case, one.was, one.now, one.noise)

    def _find_noise(self, case: Case, was: CaseResult, again: CaseResult) -> Noise:
        noise = self.judge.find_noise(case, was, again)
        self.saw_noise = self.saw_noise or bool(noise)
        return noise

    def _resolve_digests(self, batch: list[Compared], is_needed: DifferenceFilter) -> None:
        """Where digests differ, run the case again with its long values spelled out.

        Tolerance, noise and the order of sets then count as they do for short values, and the
        witness can name the place. A case that is not run again is not evidence either way.
        """
        times_run: Counter[DifferenceKind] = Counter()
        for one in batch:
            if one.difference and one.difference.is_abridged:
                kind = one.difference.kind
                # Examples are kept under the kind of the full reading, which may be another one.
                in_full = self._huge_kinds.get(kind)
                is_worth_it = not in_full or is_needed(replace(one.difference, kind=in_full))
                one.difference, one.noise = None, ALL_NOISE
                times_run[kind] += 1
                if is_worth_it and times_run[kind] <= MAX_IN_FULL_PER_KIND:
                    self._compare_in_full(one, kind)

    def _compare_in_full(self, one: Compared, abridged_kind: DifferenceKind) -> None:
        sources = [[write_for_guest(one.case)]]
        running = [
            self._threads.submit(side.run, sources, SECONDS_PER_CASE, in_full=True)
            for side in (self.base, self.candidate)
        ]
        was, now = (future.result()[0][0] for future in running)
        if was.abnormal_end or now.abnormal_end or was.read_surroundings:
            return
        one.noise = NO_NOISE
        if self.judge.find_difference(one.case, was, now):
            again = self._twin.run(sources, SECONDS_PER_CASE, in_full=True)[0][0]
            one.noise = self._find_noise(one.case, was, again)
            one.difference = self.judge.find_difference(one.case, was, now, one.noise)
        if one.difference and was.usual_bytes > HUGE_BYTES:
            self._huge_kinds[abridged_kind] = one.difference.kind


def _are_identical(was: CaseResult, now: CaseResult) -> bool:
    """Nearly all cases end here, so that the judge need not look at them."""
    if now.abnormal_end:
        return False
    return [*map(_observable_fields, was.steps)] == [*map(_observable_fields, now.steps)]
