"""Runs the same cases on both sides at once, with the base against itself to find the noise."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, field
from functools import cached_property

from .judge import Difference, Judge
from .outcomes import Field
from .paths import Paths
from .recipes import Case
from .replay import SECONDS_PER_CASE, Result, Worker
from .source import for_guest

OBSERVED = ("value", "raises", "arguments", "objects", "stdout", "files", "attempts", "message")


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

    def run(self, batches: Sequence[Sequence[object]], seconds: float) -> list[list[Result]]:
        results = self.worker.run(batches, seconds)  # pyright: ignore[reportArgumentType]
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
            elif "ends" not in one.was and not are_alike(one.was, one.now):
                one.difference = self.judge.difference(one.case, one.was, one.now, [])
        return compared

    def _mask_noise(self, batch: list[Compared], again: list[Result]) -> None:
        for one, result in zip(batch, again, strict=False):
            if "ends" not in one.was and not are_alike(one.was, result):
                one.noise = self.judge.noise(one.case, one.was, result)
                self.saw_noise = self.saw_noise or bool(one.noise)
                if one.difference:
                    one.difference = self.judge.difference(one.case, one.was, one.now, one.noise)


def are_alike(was: Result, now: Result) -> bool:
    return (
        "ends" not in now
        and len(was["steps"]) == len(now["steps"])
        and all(
            old.get(channel) == new.get(channel)
            for old, new in zip(was["steps"], now["steps"], strict=True)
            for channel in OBSERVED
        )
    )
