"""Follows a test as it enters and leaves the project."""

from __future__ import annotations

import dis
import sys
import threading
from types import FrameType
from typing import Any

from .functions import RESUMABLE, Function, Functions

# Benchmark loops and stress tests would take hours under a trace, and show nothing new.
MAX_EVENTS = 150_000
RETURNS = {dis.opmap.get(name) for name in ("RETURN_VALUE", "RETURN_CONST")}
PAUSES = {dis.opmap.get(name) for name in ("YIELD_VALUE", "YIELD_FROM", "RESUME")}


class Tracer:
    """Subclasses hear of each outermost call: one that the test itself makes into the project."""

    def __init__(self, root: str, modules: dict[str, str]) -> None:
        self.functions = Functions(root, modules)
        self._thread = 0
        self.events_left = 0
        self._outer: FrameType | None = None
        self._error: str | None = None
        self._started: dict[FrameType, Any] = {}
        self.current: Any = None

    def on_call_start(self, frame: FrameType, function: Function) -> Any:
        """Return a record of the call, which is `current` while it runs.

        Return None to pass over it, so that the calls which it makes count as outermost.
        """
        raise NotImplementedError

    def on_call_end(self, call: Any, frame: FrameType, value: Any, error: str | None) -> None:
        raise NotImplementedError

    def on_frame(self, frame: FrameType, function: Function, nested: bool) -> Any:
        """This is called for every frame of the project. It may return a tracer for its lines."""
        raise NotImplementedError

    def on_line(self, frame: FrameType) -> None:
        """This is called for each line of an outermost frame, if `on_frame` returned a tracer."""

    def on_exception(self, error: BaseException) -> None:
        """This is called for each exception in an outermost frame, even one that it handles."""

    def on_pause(self, call: Any, frame: FrameType, value: Any) -> None:
        """This is called each time that an outermost frame yields or awaits."""

    def start_tracing(self) -> None:
        self._thread, self.events_left, self._outer = threading.get_ident(), MAX_EVENTS, None
        self.current = None
        threading.settrace(self._on_call)
        sys.settrace(self._on_call)

    def stop_tracing(self) -> None:
        sys.settrace(None)
        threading.settrace(None)  # pyright: ignore[reportArgumentType]
        self._started.clear()

    def is_resumed(self, frame: FrameType) -> bool:
        if not frame.f_code.co_flags & RESUMABLE:
            return False
        if frame in self._started:
            return True
        self._started[frame] = None
        return False

    def _on_call(self, frame: FrameType, _event: str, _argument: Any) -> Any:
        self.events_left -= 1
        if self.events_left < 0:
            sys.settrace(None)
            return None
        try:
            function = self.functions.of(frame.f_code)
            if function is None:
                return None
            if self._outer is not None or threading.get_ident() != self._thread:
                return self.on_frame(frame, function, nested=True)
            return self._on_outermost(frame, function)
        except Exception:
            # A fault in here must not fail the test that is being watched.
            return None

    def _on_outermost(self, frame: FrameType, function: Function) -> Any:
        if function.role == "import":
            call = None
        else:
            call = (
                self._started[frame]
                if self.is_resumed(frame)
                else self.on_call_start(frame, function)
            )
            if call is None:
                return self.on_frame(frame, function, nested=False)
            if frame.f_code.co_flags & RESUMABLE:
                self._started[frame] = call
        self._outer, self._error, self.current = frame, None, call
        frame.f_trace_lines = self.on_frame(frame, function, nested=False) is not None
        return self._on_outer_event

    def _on_outer_event(self, frame: FrameType, event: str, argument: Any) -> Any:
        if event == "line":
            self.on_line(frame)
        elif event == "exception":
            self._error = argument[0].__name__
            self.on_exception(argument[1].with_traceback(argument[2]))
        elif event == "return" and frame is self._outer:
            call, self._outer, self.current = self.current, None, None
            # A trace gets the same event for a return, a yield and an exception on its way out.
            # Only the instruction at which the frame stopped tells them apart.
            operation = frame.f_code.co_code[frame.f_lasti]
            paused = operation in PAUSES and frame.f_code.co_flags & RESUMABLE
            if call is not None and paused:
                self.on_pause(call, frame, argument)
            elif call is not None:
                try:
                    self.on_call_end(
                        call, frame, argument, None if operation in RETURNS else self._error
                    )
                except Exception:
                    return None
        return self._on_outer_event
