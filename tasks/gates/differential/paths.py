"""Reads a side's probe hits as the changes that a call reached and the branches that it took."""

from collections import defaultdict
from typing import Any, NamedTuple

from patchgate.tasks.analysis.slice import Focus, Slice
from patchgate.tasks.gates.differential.replay import Result, Worker


class Path(NamedTuple):
    branches: frozenset[str]
    reached: frozenset[Focus]
    entered: frozenset[str]
    swallows: bool


class Paths:
    def __init__(self, side: str, worker: Worker, whole: Slice) -> None:
        self.probes = worker.probes
        self.side = side
        self._known: dict[tuple[int, ...], Path] = {}
        by_symbol, by_read = defaultdict(list), defaultdict(list)
        at_import = {
            self.probes[hit]["symbol"]
            for hit in worker.hits_at_import
            if self.probes[hit]["changed"]
        }
        for focus in whole.foci:
            symbol = focus.change.symbol
            by_symbol[symbol.key].append(focus)
            # A function's readers vouch for it only if its changed lines ran as they were built.
            if symbol.kind != "function" or focus.change.old is None or symbol.key in at_import:
                for reader in focus.readers:
                    by_read[reader.key, symbol.member].append(focus)
        self._foci = [
            [
                *(by_symbol[probe["symbol"]] if probe["changed"] else ()),
                *(focus for name in probe["reads"] for focus in by_read[probe["symbol"], name]),
            ]
            for probe in self.probes
        ]

    def is_changed(self, probe: int) -> bool:
        return self.probes[probe]["changed"] or bool(self._foci[probe])

    def label(self, probe: dict[str, Any]) -> str:
        """Names a branch by its code, so that it keeps its name when lines move."""
        return f"{self.side} {probe['symbol']} {probe['label']}"

    def annotate(self, result: Result) -> None:
        """Adds `branches`, `reached`, `entered` and `swallows` wherever there are hits."""
        for outcome in (*result["steps"], result):
            if "hits" in outcome:
                hits = outcome["hits"] = tuple(outcome["hits"])
                if hits not in self._known:
                    self._known[hits] = self._path(hits)
                outcome.update(zip(Path._fields, self._known[hits], strict=True))

    def _path(self, hits: tuple[int, ...]) -> Path:
        changed = [self.probes[hit] for hit in hits if self.is_changed(hit)]
        forks = [probe for probe in changed if probe["kind"] not in ("comparison", "operand")]
        return Path(
            frozenset(map(self.label, forks)),
            frozenset(focus for hit in hits for focus in self._foci[hit]),
            frozenset(self.probes[hit]["symbol"] for hit in hits),
            any(probe["kind"] == "handler" and probe["changed"] for probe in changed),
        )


def symbols_on(branches: frozenset[str]) -> set[str]:
    return {label.split()[1] for label in branches}
