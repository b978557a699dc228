"""Runs the same cases on both sides at once, with the base against itself to find the noise."""

from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cached_property

from patchgate.tasks.analysis.inputs.recipes import Case
from patchgate.tasks.analysis.inputs.source import for_guest
from patchgate.tasks.analysis.witness.values import Field
from patchgate.tasks.gates.differential.channels import WORDING, leak_mismatches, outcome_mismatches
from patchgate.tasks.gates.differential.judge import Difference, Judge, Kind
from patchgate.tasks.gates.differential.paths import Paths
from patchgate.tasks.gates.differential.replay import SECONDS_PER_CASE, Result, Wire, Worker

OBSERVED = (
    *("value", "raises", "message", "attributes", "arguments", "objects", "abilities"),
    *("stdout", "warnings", "logs", "files", "modes", "process", "attempts", "slept"),
)
# A long value costs many times more in full, and a few examples of one kind are enough.
MAX_IN_FULL_PER_KIND = 4
WHOLE_CASE: Field = ()


@dataclass
class Compared:
    case: Case
    was: Result
    now: Result
    difference: Difference | None = None
    noise: list[Field] = field(default_factory=list)


@dataclass(frozen=True)
class Probed:
    worker: Worker
    paths: Paths

    def run(
        self, batches: Sequence[Sequence[Wire]], seconds: float, in_full: bool = False
    ) -> list[list[Result]]:
        results = self.worker.run(batches, seconds, in_full)
        for batch in results:
            for result in batch:
                self.paths.annotate(result)
        return results


class Comparison:
    """`start_twin` gives a second base, in another process and with another hash seed."""

    def __init__(
        self,
        base: Probed,
        candidate: Probed,
        start_twin: Callable[[], Worker],
        judge: Judge,
        threads: Executor,
    ) -> None:
        self.base = base
        self.candidate = candidate
        self.judge = judge
        self.saw_noise = False
        self._start_twin = start_twin
        self._threads = threads

    @cached_property
    def _twin(self) -> Worker:
        return self._start_twin()

    def begin(
        self, batches: Sequence[Sequence[Case]], seconds: float = SECONDS_PER_CASE
    ) -> Callable[[Callable[[Difference], bool]], list[list[Compared]]]:
        """Starts the batches. The returned function waits for them, and checks for noise in any
        batch with a difference that its argument says is worth it."""
        wires = [[for_guest(case) for case in batch] for batch in batches]
        running = [self._threads.submit(s.run, wires, seconds) for s in (self.base, self.candidate)]

        def finish(worth_checking: Callable[[Difference], bool]) -> list[list[Compared]]:
            before, after = (future.result() for future in running)
            compared = list(map(self._judged, batches, before, after))
            doubtful = [
                index
                for index, batch in enumerate(compared)
                if any(one.difference and worth_checking(one.difference) for one in batch)
            ]
            if doubtful:
                again = self._twin.run([wires[index] for index in doubtful], seconds)
                for index, results in zip(doubtful, again, strict=True):
                    self._mask_noise(compared[index], results)
            for batch in compared:
                self._resolve_digests(batch)
            return compared

        return finish

    def alone(
        self, cases: Sequence[Case], seconds: float = SECONDS_PER_CASE
    ) -> list[Difference | None]:
        """Each case in a process of its own."""
        compared = self.begin([[case] for case in cases], seconds)(lambda _: True)
        return [batch[0].difference if batch else None for batch in compared]

    def _judged(
        self, cases: Sequence[Case], before: list[Result], after: list[Result]
    ) -> list[Compared]:
        compared = list(map(Compared, cases, before, after))
        for one in compared:
            if "void" in one.was:
                one.was["steps"].clear()
            elif "ends" not in one.was and not _are_identical(one.was, one.now):
                one.difference = self.judge.difference(one.case, one.was, one.now, [])
        return compared

    def _mask_noise(self, batch: list[Compared], again: list[Result]) -> None:
        for one, result in zip(batch, again, strict=False):
            if "ends" not in one.was and not _are_identical(one.was, result):
                one.noise = self.judge.noise(one.case, one.was, result)
                self.saw_noise = self.saw_noise or bool(one.noise)
                if one.difference:
                    one.difference = self.judge.difference(one.case, one.was, one.now, one.noise)

    def _resolve_digests(self, batch: list[Compared]) -> None:
        """Where digests differ, run the case again with its long values spelled out.

        Tolerance, noise and the order of sets then count as they do for short values, and the
        witness can name the place. A case that is not run again is no evidence either way.
        """
        times_run: Counter[Kind] = Counter()
        for one in batch:
            if one.difference and one.difference.is_abridged:
                kind, one.difference, one.noise = one.difference.kind, None, [WHOLE_CASE]
                times_run[kind] += 1
                if times_run[kind] <= MAX_IN_FULL_PER_KIND:
                    self._compare_in_full(one)

    def _compare_in_full(self, one: Compared) -> None:
        wires = [[for_guest(one.case)]]
        running = [
            self._threads.submit(side.run, wires, SECONDS_PER_CASE, True)
            for side in (self.base, self.candidate)
        ]
        was, now = (future.result()[0][0] for future in running)
        if "ends" in was or "ends" in now or "void" in was:
            return
        was["in_full"] = True
        one.noise = []
        if self.judge.difference(one.case, was, now, []):
            again = self._twin.run(wires, SECONDS_PER_CASE, True)[0][0]
            one.noise = self.judge.noise(one.case, was, again)
            self.saw_noise = self.saw_noise or bool(one.noise)
            one.difference = self.judge.difference(one.case, was, now, one.noise)


def are_alike(was: Result, now: Result) -> bool:
    """Tell whether two results differ in nothing but wording."""
    if "ends" in now or len(was["steps"]) != len(now["steps"]):
        return False
    pairs = list(zip(was["steps"], now["steps"], strict=True))
    return all(
        old.get("raises") == new.get("raises")
        and not any(leak_mismatches(old, new))
        and all(found.field[0] in WORDING for found in outcome_mismatches(old, new, 0))
        for old, new in (*pairs, *(pair[::-1] for pair in pairs))
    )


def _are_identical(was: Result, now: Result) -> bool:
    return (
        "ends" not in now
        and len(was["steps"]) == len(now["steps"])
        and all(
            old.get(channel) == new.get(channel)
            for old, new in zip(was["steps"], now["steps"], strict=True)
            for channel in OBSERVED
        )
    )
