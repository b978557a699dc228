"""Folds a run's journal into the answer that the host gets."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Iterable
from functools import reduce
from operator import or_
from typing import Any

from ...protocol.testing import JournalSummary

FAILING = ("failed", "error")
PASSING = ("passed", "xpassed")
MAX_WHOLE_MESSAGES = 500
SHORT_MESSAGE_LENGTH = 100


class Results:
    """Each `_on_NAME` method takes the fields of the journal's events of that name."""

    def __init__(self, events: Iterable[dict[str, Any]]) -> None:
        self._ids: dict[str, str] = {}
        self._generated: dict[str, str] = {}
        self._canaries: dict[str, str] = {}
        self._outcomes: dict[str, str] = {}
        self._messages: dict[str, str] = {}
        self._failure_lines: dict[str, int] = {}
        self._sessions = 0
        self._begun: list[str] = []
        self._slow: dict[str, float] = {}
        self._ended = False
        self._loaded: dict[str, dict[str, str]] = {}
        self._observations: list[Any] = []
        self._arcs: dict[str, set[tuple[int, int]]] = {}
        self._lines: dict[str, dict[str, int]] = {}
        self._covered: list[tuple[str, dict[str, Any]]] = []
        for event in events:
            getattr(self, f"_on_{event.pop('event')}")(**event)

    def _on_collected(
        self, ids: dict[str, str], generated: dict[str, str], canaries: dict[str, str]
    ) -> None:
        self._ids.update(ids)
        self._generated.update(generated)
        self._canaries.update(canaries)

    def _on_session(self, pid: int) -> None:
        self._sessions += 1

    def _on_started(self, test: str, pid: int) -> None:
        self._begun.append(test)

    def _on_result(self, test: str, outcome: str, message: str, line: int = 0) -> None:
        test = self._ids.get(test, test)
        if self._outcomes.get(test) not in FAILING:
            self._outcomes[test] = outcome
            self._messages[test] = message
            self._failure_lines[test] = line

    def _on_slow(self, test: str, seconds: float) -> None:
        self._slow[test] = seconds

    def _on_finished(self) -> None:
        self._ended = True

    def _on_loaded(self, path: str, origin: str, digest: str) -> None:
        self._loaded.setdefault(path, {})[digest] = origin

    def _on_observed(self, value: Any) -> None:
        self._observations.append(value)

    def _on_covered(self, files: dict[str, Any]) -> None:
        for path, covered in files.items():
            if covered["arcs"]:
                self._covered.append((path, covered))
                self._arcs.setdefault(path, set()).update(map(tuple, covered["arcs"]))
            lines = self._lines.setdefault(path, {})
            for test, bits in covered["lines"].items():
                lines[test] = lines.get(test, 0) | int(bits, 16)

    def summarise(self) -> JournalSummary:
        outcomes = {test: one for test, one in self._outcomes.items() if test not in self._canaries}
        for test in [test for test, outcome in outcomes.items() if outcome == "overruled"]:
            outcomes[test] = "failed"
            self._messages[test] = f"a hook reported a pass despite {self._messages[test]}"
        failed = [test for test, outcome in outcomes.items() if outcome in FAILING]
        unfinished = [test for test in self._ids.values() if test not in self._outcomes]
        running = [test for test in self._begun if test not in self._outcomes]
        return {
            "outcomes": outcomes,
            "messages": {
                **{test: self._messages[test][:SHORT_MESSAGE_LENGTH] for test in failed},
                **{test: self._messages[test] for test in failed[:MAX_WHOLE_MESSAGES]},
            },
            "failure_lines": {test: self._failure_lines[test] for test in failed},
            "generated": {test: one for test, one in self._generated.items() if test in outcomes},
            "slow_tests": self._slow,
            "sessions": self._sessions,
            "finished": self._ended and not unfinished,
            "running": next((test for test in running if test not in self._canaries), None),
            "canaries": self._collect_canary_outcomes(),
            "loaded": self._loaded,
            "observations": self._observations,
            "arcs": {path: sorted(arcs) for path, arcs in self._arcs.items()},
            "passing_arcs": self._collect_passing_arcs(),
            "lines": self._pack_lines(sorted(outcomes)),
            "lines_at_import": {
                path: f"{reduce(or_, (bits for test, bits in by.items() if '::' not in test), 0):x}"
                for path, by in self._lines.items()
            },
        }

    def _collect_passing_arcs(self) -> dict[str, list[tuple[int, int]]]:
        """Return the arcs taken by tests that pass, and those taken outside any test."""
        found: dict[str, set[tuple[int, int]]] = {}
        for path, covered in self._covered:
            bits = 0
            for test, taken in covered["arcs_by_test"].items():
                if self._outcomes.get(test, "passed") in PASSING:
                    bits |= int(taken, 16)
            arcs = (tuple(arc) for place, arc in enumerate(covered["arcs"]) if bits >> place & 1)
            found.setdefault(path, set()).update(arcs)
        return {path: sorted(arcs) for path, arcs in found.items()}

    def _collect_canary_outcomes(self) -> dict[str, str]:
        """Return the outcome of each canary that ran, by the real test beside it."""
        ran = (canary for canary in self._canaries if canary in self._outcomes)
        return {self._canaries[canary]: self._outcomes[canary] for canary in ran}

    def _pack_lines(self, tests: list[str]) -> dict[str, str]:
        """Return, for each file, which lines each test ran.

        That can be a great deal, so it is packed: a test is its index in `tests`, its lines are the
        bits of a hexadecimal number, and the JSON of those pairs is compressed.
        """
        places = {test: place for place, test in enumerate(tests)}
        packed = {}
        for path, lines in self._lines.items():
            pairs = [(places[test], f"{bits:x}") for test, bits in lines.items() if test in places]
            packed[path] = base64.b64encode(zlib.compress(json.dumps(pairs).encode())).decode()
        return packed
