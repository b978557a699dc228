"""Notes what passes in and out of the project while a test runs, for calls with no recipe.

The host parses each call as a `WatchedCall`.
"""

from __future__ import annotations

import inspect
import json
import os
import random
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from types import FrameType
from typing import Any

from ..boundary.reads import watch_reads
from ..kernel import SPARE_USERS
from ..replay.abilities import Abilities
from ..replay.effects import describe_error, describe_warnings_and_logs
from ..replay.encoding import BRIEF, IN_FULL, MAX_DRAINED, Encoder
from ..replay.written import modes_of
from .functions import RESUMABLE, Function, arguments_of
from .tracing import Tracer
from .watching import LiveEffects

MAX_CALLS = 150


def start(options: dict[str, Any]) -> InPlace:
    return InPlace(**options)


class InPlace(Tracer):
    """`lines` gives, by function, the lines whose running counts as reaching a change.

    `edited` are the source files that the patch changes.
    `bytes_per_test` is how much JSON a test's calls may fill. Its later calls are not noted.
    `in_full` names, by test, function and entry, the calls whose long values are spelled out.
    """

    def __init__(
        self,
        root: str,
        modules: dict[str, str],
        lines: dict[str, list[int]],
        edited: list[str],
        bytes_per_test: int,
        in_full: list[list[Any]],
        internals: list[str],
    ) -> None:
        super().__init__(root, modules)
        self._root = os.path.realpath(root) + os.sep
        self._bytes_per_test = self._room = bytes_per_test
        self._in_full = {tuple(call) for call in in_full}
        self._lines = {key: set(numbers) for key, numbers in lines.items()}
        packages = {name.partition(".")[0] for name in modules.values()}
        masks = {root: "<project>", tempfile.gettempdir(): "<temporary>"}
        self._encoder = Encoder(packages, masks, internals)
        self._effects = LiveEffects(packages)
        self._abilities = Abilities(packages)
        self._test = ""
        self._last_error: BaseException | None = None
        self._resumable_frames: set[FrameType] = set()
        self._tests: dict[str, list[dict[str, Any]]] = {}
        self._calls: list[dict[str, Any]] = []
        self._entries: Counter[str] = Counter()
        self._edited = {self._root + path for path in edited}
        watch_reads(packages, self._stop_recording_at_own_source)
        if os.getuid() in SPARE_USERS:
            for name in ("getuid", "geteuid", "getgid", "getegid"):
                setattr(os, name, self._stop_recording_at(getattr(os, name)))

    def _stop_recording_at(self, read_user: Callable[[], int]) -> Callable[[], int]:
        """Each side has a user of its own, so what follows in the test cannot be compared."""

        def read() -> int:
            if self.functions.of(sys._getframe(1).f_code):
                self._calls = []
            return read_user()

        return read

    def _stop_recording_at_own_source(self, kind: str, name: str, _reader: FrameType) -> None:
        """Code that reads an edited file sees the patch's text, which is not its behaviour."""
        if kind == "file" and os.path.realpath(name) in self._edited:
            self._calls = []

    def enter(self, test_id: str) -> None:
        self._calls = self._tests[test_id] = []
        self._test, self._room = test_id, self._bytes_per_test
        self._entries.clear()
        random.seed(0)
        self.start_tracing()

    def leave(self) -> None:
        self.stop_tracing()
        self._resumable_frames.clear()

    def finish(self) -> dict[str, Any]:
        return self._tests

    def on_call_start(self, frame: FrameType, function: Function) -> Any:
        if function.role == "inner" or len(self._calls) >= MAX_CALLS or self._room <= 0:
            return None
        positional, _, keywords = arguments_of(frame)
        arguments = {**dict(positional), **keywords}
        call = {"function": function.key, "entry": self._entries[function.key], "reached": []}
        if frame.f_code.co_flags & inspect.CO_GENERATOR:
            call["yields"] = []
        self._set_limits(call)
        call.update(given=self._encode_arguments(arguments), live=arguments)
        self._effects.listen()
        return call

    def on_exception(self, error: BaseException) -> None:
        self._last_error = error

    def on_pause(self, call: Any, frame: FrameType, value: Any) -> None:
        if "yields" in call and len(call["yields"]) < MAX_DRAINED:
            call["yields"].append(value)

    def on_call_end(self, call: Any, frame: FrameType, value: Any, error: str | None) -> None:
        raised, self._last_error = self._last_error if error else None, None
        self._set_limits(call)
        self._effects.logged.note_exit(raised)
        call.update(self._describe_effects())
        if "yields" in call:
            value, call["yields"] = call["yields"], True
        arguments = call.pop("live")
        if raised:
            call.update(describe_error(raised, self._root, self._encoder))
        else:
            call["value"] = self._encoder.encode(value)
            call["abilities"] = {"": self._abilities.of(value)}
        # Callers cannot rely on the state that an accidental crash leaves behind.
        if not raised or call["deliberate"]:
            call["arguments"] = self._encode_arguments(arguments)
        self._calls.append(call)
        self._room -= 0 if "in_full" in call else len(json.dumps(call))

    def _set_limits(self, call: dict[str, Any]) -> None:
        if (self._test, call["function"], call["entry"]) in self._in_full:
            call["in_full"] = True
        self._encoder.limits = IN_FULL if "in_full" in call else BRIEF

    def _describe_effects(self) -> dict[str, Any]:
        live, encoder = self._effects, self._encoder
        effects = describe_warnings_and_logs(live.warned, live.logged, encoder)
        if live.printed:
            effects["stdout"] = encoder.encode("".join(live.printed))
        if contents := live.contents():
            effects.update(files=encoder.encode(contents), modes=modes_of(live.places))
        if changes := live.settings.changes():
            effects["process"] = {name: encoder.text(text) for name, text in changes.items()}
        if live.slept:
            effects["slept"] = live.slept
        return effects

    def on_frame(self, frame: FrameType, function: Function, nested: bool) -> Any:
        if function.role != "inner" and frame not in self._resumable_frames:
            self._entries[function.key] += 1
            if frame.f_code.co_flags & RESUMABLE:
                self._resumable_frames.add(frame)
        if function.key not in self._lines:
            return None
        self._reach(function.key, frame.f_code.co_firstlineno)
        return self._trace_lines

    def _trace_lines(self, frame: FrameType, event: str, _argument: Any) -> Any:
        if event == "line":
            self.on_line(frame)
        return self._trace_lines

    def on_line(self, frame: FrameType) -> None:
        function = self.functions.of(frame.f_code)
        if function:
            self._reach(function.key, frame.f_lineno)

    def _reach(self, key: str, line: int) -> None:
        if self.current and line in self._lines[key] and key not in self.current["reached"]:
            self.current["reached"].append(key)

    def _encode_arguments(self, arguments: dict[str, Any]) -> dict[str, Any]:
        return {name: self._encoder.encode(value) for name, value in arguments.items()}
