"""Notes what a varied test sees. The host's `variants/watching.py` writes the calls to it."""

from __future__ import annotations

import ast
import contextlib
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from ..replay.encoding import Encoder
from ..replay.raised import error_name, is_deliberate
from .lines import PROJECT, TESTS, Lines

MAX_EVENTS = 120
MAX_VALUES_PER_SITE = 8
MAX_ARGUMENT_LENGTH = 1000


class Watcher:
    """A site is one expression or statement of the test. The host parses each event as `Event`."""

    def __init__(self, lines: Lines, encoder: Encoder, after_body: Callable[[], None]) -> None:
        self.events: list[dict[str, Any]] = []
        self.arguments: dict[str, str] = {}
        """The source of each argument of the test that is plain data, as from a table of rows."""
        self.checks: Counter[str] = Counter()
        """How often each assertion was checked."""
        self._lines = lines
        self._encoder = encoder
        self._after_body = after_body
        self._turns: Counter[str] = Counter()
        self._statements = 0
        self._calls_seen = 0
        self._last_error: BaseException | None = None

    def result(self, site: str, value: Any) -> Any:
        """Note what a call gave, unless it had nothing to do with the project."""
        if self._lines.calls_into_project > self._calls_seen:
            return self.operand(site, value)
        self._turns[site] += 1
        return value

    def operand(self, site: str, value: Any) -> Any:
        """Note a value that an assertion is about."""
        self._turns[site] += 1
        has_room = self._turns[site] <= MAX_VALUES_PER_SITE and len(self.events) < MAX_EVENTS
        if has_room and not self._is_called_back():
            event = self._add_event(site, self._turns[site])
            # Looking at a value may run the project's code, which is no part of the test.
            self._lines.stop()
            try:
                event["value"] = self._encoder.encode(value)
            except Exception:
                event["value"] = f"<{type(value).__name__}>"
            self._lines.start()
        self._calls_seen = self._lines.calls_into_project
        return value

    @contextlib.contextmanager
    def statement(self, site: str) -> Iterator[None]:
        self._turns[site] += 1
        turn, counts = self._turns[site], not self._is_called_back()
        self._statements += counts
        try:
            yield
        except BaseException as error:
            if counts:
                self._note_error(site, turn, error)
            raise

    @contextlib.contextmanager
    def assertion(self, site: str) -> Iterator[None]:
        """The expected values were written for other inputs, so the test goes on if it fails."""
        self.checks[site] += 1
        with contextlib.suppress(BaseException), self.statement(site):
            yield

    @contextlib.contextmanager
    def body(self, arguments: dict[str, Any]) -> Iterator[None]:
        written = ((name, _write_literal(value)) for name, value in arguments.items())
        self.arguments = {name: source for name, source in written if source}
        self._calls_seen = self._lines.calls_into_project
        try:
            yield
        finally:
            with contextlib.suppress(Exception):
                self._after_body()

    def _is_called_back(self) -> bool:
        """The project may call a function of the tests as often as it likes."""
        owners = self._lines.list_owners(sys._getframe())
        # A script of the project, such as manage.py, may be what runs the tests.
        return PROJECT in owners and TESTS in owners[owners.index(PROJECT) :]

    def _note_error(self, site: str, turn: int, error: BaseException) -> None:
        """An error passes through every statement around the one that raised it."""
        if error is self._last_error or len(self.events) >= MAX_EVENTS:
            return
        self._last_error, trace, owners = error, error.__traceback__, []
        while trace:
            owners.append(self._lines.find_owner(trace.tb_frame))
            trace = trace.tb_next
        is_verdict = isinstance(error, AssertionError) or type(error).__name__ == "Failed"
        self._add_event(
            site,
            turn,
            raises=error_name(error),
            ancestors=[kind.__name__ for kind in type(error).__mro__],
            deliberate=owners[-1] == PROJECT and is_deliberate(error, self._lines.root),
            is_failed_check=is_verdict and PROJECT not in owners,
            is_in_test_code=owners[-1] == TESTS,
        )

    def _add_event(self, site: str, turn: int, **fields: Any) -> dict[str, Any]:
        event = {
            "site": site,
            "turn": turn,
            "statements": self._statements,
            "lines": self._lines.take_lines(),
            "entries": self._lines.take_entries(),
            **fields,
        }
        self.events.append(event)
        return event


def _write_literal(value: Any) -> str:
    if type(value) not in (int, float, bool, str, bytes, list, tuple, dict):
        return ""
    try:
        source = repr(value)
        is_plain = len(source) <= MAX_ARGUMENT_LENGTH and ast.literal_eval(source) == value
    except Exception:
        return ""
    return source if is_plain else ""
