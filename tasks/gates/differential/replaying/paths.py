"""Reads a side's tracepoint hits as the changes that a call reached and the branches it took."""

import sys
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from patchgate.containers.protocol.replay import CaseSource
from patchgate.tasks.analysis.replay.results import CaseResult, CodePath
from patchgate.tasks.analysis.replay.worker import Worker
from patchgate.tasks.analysis.slice import Impact, Slice
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.project import is_dunder
from patchgate.tasks.analysis.witness.tracepoints import Tracepoint

MAX_PATHS_KEPT = 512
"""In a large patch, each of them takes some 10 kB."""


class Paths:
    """Knows which change each of one side's tracepoints stands for."""

    def __init__(self, side: str, worker: Worker, other: Worker, patch_slice: Slice) -> None:
        """`other` is the worker of the other side."""
        self.tracepoints = worker.tracepoints
        self.side = side
        self._other_choices = {
            (point.symbol, point.choice) for point in other.tracepoints if point.changed
        }
        self.read = lru_cache(MAX_PATHS_KEPT)(self._work_out)
        """Gives the path for some hits. Most calls take one of a few, so those are remembered."""
        at_import = (self.tracepoints[hit] for hit in worker.hits_at_import)
        changed_and_run_at_import = {point.symbol for point in at_import if point.changed}
        by_symbol: dict[str, list[Impact]] = defaultdict(list)
        by_reader_and_name: dict[tuple[str, str], list[Impact]] = defaultdict(list)
        for impact in patch_slice.impacts:
            symbol = impact.change.symbol
            by_symbol[symbol.key].append(impact)
            # Reading a constant reaches it, but naming a function does not. The exception is a
            # function such as a decorator, whose changed lines ran while its readers were built.
            is_old_function = symbol.kind == "function" and impact.change.old is not None
            if not is_old_function or symbol.key in changed_and_run_at_import:
                for reader in impact.readers:
                    by_reader_and_name[reader.key, symbol.member].append(impact)
        self._impacts_by_tracepoint = [
            [
                *(by_symbol[point.symbol] if point.changed else ()),
                *(
                    impact
                    for name in point.reads
                    for impact in by_reader_and_name[point.symbol, name]
                ),
            ]
            for point in self.tracepoints
        ]

    def is_changed(self, hit: int) -> bool:
        """Tell whether the tracepoint's statement is changed, or reads something that is."""
        return self.tracepoints[hit].changed or bool(self._impacts_by_tracepoint[hit])

    def label(self, point: Tracepoint) -> str:
        """Name a branch by its code, so that it keeps its name when lines move."""
        return sys.intern(f"{self.side} {point.symbol} {point.label}")

    @cached_property
    def uses_of_special_methods(self) -> set[str]:
        """The branches that count as changed only because they may run a new special method."""
        return {
            self.label(point)
            for point, impacts in zip(self.tracepoints, self._impacts_by_tracepoint, strict=True)
            if impacts and not point.changed
            if all(_is_special_method(impact.change.symbol) for impact in impacts)
        }

    @cached_property
    def constants_read(self) -> dict[str, set[str]]:
        """For each branch that is changed only through the constants that it reads, their keys."""
        return {
            self.label(point): {impact.change.symbol.key for impact in impacts}
            for point, impacts in zip(self.tracepoints, self._impacts_by_tracepoint, strict=True)
            if impacts and not point.changed
            if all(impact.change.symbol.kind == "constant" for impact in impacts)
        }

    def _is_changed_branch(self, point: Tracepoint) -> bool:
        """An `a if b else c` that an edited statement keeps as it was is no part of the edit."""
        is_kept = point.choice and (point.symbol, point.choice) in self._other_choices
        return point.kind not in ("comparison", "operand") and not (is_kept and not point.reads)

    def _work_out(self, hits: tuple[int, ...]) -> CodePath:
        changed = [self.tracepoints[hit] for hit in hits if self.is_changed(hit)]
        branches = filter(self._is_changed_branch, changed)
        return CodePath(
            hits=hits,
            branches=frozenset(map(self.label, branches)),
            reached=frozenset(
                impact for hit in hits for impact in self._impacts_by_tracepoint[hit]
            ),
            entered=frozenset(self.tracepoints[hit].symbol for hit in hits),
            swallows=any(point.kind == "handler" and point.changed for point in changed),
        )


@dataclass(frozen=True)
class TracedWorker:
    """A worker whose results say which changes each call reached."""

    worker: Worker
    paths: Paths

    def run(
        self,
        batches: Sequence[Sequence[CaseSource]],
        seconds: float,
        in_full: bool = False,
        enough_bytes: int | None = None,
    ) -> list[list[CaseResult]]:
        return self.worker.run(batches, seconds, in_full, self.paths.read, None, enough_bytes)


def _is_special_method(symbol: Symbol) -> bool:
    return symbol.kind == "function" and bool(symbol.owner) and is_dunder(symbol.member)


def select_new_lines(branches: frozenset[str]) -> frozenset[str]:
    """Return the branches that are the candidate's."""
    return frozenset(label for label in branches if label.startswith("candidate "))


def symbols_on(branches: frozenset[str]) -> set[str]:
    """Return the keys of the functions that these branch labels belong to."""
    return {label.split()[1] for label in branches}
