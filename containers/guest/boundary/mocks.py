"""Lists the calls that the project makes to a test's mocks, which stand for the outside world.

The host's `varied/mock_calls.py` compares them. A witness's script may carry this file.
"""

from __future__ import annotations

import contextlib
import dis
import re
import sys
from collections.abc import Callable, Collection
from types import FrameType
from typing import Any

from ..hooks import ImportHooks, wrap
from ..replay.callers import package_of
from .masking import Masks

MAX_CALLS = 100
MAX_ITEMS = 20
MAX_DEPTH = 4
ONLY_REPORTS = re.compile(
    r"(?i)(.*[._])?(log(ger|ging)?\b.*|debug|info|warn(ing)?|error|exception|critical|print"
    r"|s?echo|write|flush|sleep|__(?!a?enter)\w+__)"
)
"""How often code makes these calls, and with which pieces, is its own business."""
DATA_MODULES = ("pathlib", "decimal", "datetime", "uuid")
# These lie between a call and the instruction that drops its result, as in `await send()`.
ON_THE_WAY = ("CACHE", "GET_AWAITABLE", "LOAD_CONST", "SEND", "YIELD_VALUE", "YIELD_FROM")
ON_THE_WAY += ("RESUME", "JUMP_BACKWARD_NO_INTERRUPT", "END_SEND")


def watch_mocks(packages: Collection[str], note: Callable[..., None]) -> None:
    """Call `note` with the mock, its name, the arguments, the keywords and the calling frame."""

    def call(original: Any, mock: Any, /, *given: Any, **named: Any) -> Any:
        caller = sys._getframe(2)
        # `autospec` puts a function of its own making in between, and `closing` a method.
        if caller.f_code.co_filename == "<string>" or package_of(caller) == "contextlib":
            caller = caller.f_back or caller
        if package_of(caller) in packages:
            # A test may give a mock any object as its name.
            with contextlib.suppress(TypeError):
                if not ONLY_REPORTS.fullmatch(name := mock._extract_mock_name()):
                    note(mock, name, given, named, caller)
        return original(mock, *given, **named)

    hooks = ImportHooks()
    for module in ("unittest.mock", "mock.mock"):
        hooks.add(module, lambda mocks: wrap(mocks.CallableMixin, "__call__", call))


class MockCalls:
    """It cannot be removed once made."""

    def __init__(self, packages: Collection[str]) -> None:
        self._calls: list[tuple[Any, str, dict[str, Any], bool]] = []
        watch_mocks(packages, self._note)

    def start(self) -> None:
        self._calls = []

    def take(self) -> dict[str, dict[str, Any]]:
        """Return what the host reads as a `Mocked`, by each mock's name."""
        found: dict[str, dict[str, Any]] = {}
        masks = Masks()
        for mock, name, arguments, is_command in self._calls:
            entry = found.setdefault(name, {"calls": [], "commands": 0})
            entry["calls"].append(masks.apply(arguments))
            entry["commands"] += is_command and not name.endswith("enter__")
            if any(kind.__name__ == "AsyncMockMixin" for kind in type(mock).__mro__):
                entry["is_awaited"] = mock.await_count > 0
        return found

    def _note(
        self, mock: Any, name: str, given: tuple[Any, ...], named: dict[str, Any], caller: FrameType
    ) -> None:
        if len(self._calls) < MAX_CALLS:
            arguments = _copy_data({**dict(enumerate(given)), **named}, MAX_DEPTH)
            self._calls.append((mock, name, arguments, _drops_the_result(caller)))


def _copy_data(value: Any, depth: int) -> Any:
    """An object's text may hold its address, so only plain data is kept."""
    kind = type(value)
    if kind is dict and depth and len(value) <= MAX_ITEMS:
        keys = (key for key in value if type(key) in (str, int))
        return {key: _copy_data(value[key], depth - 1) for key in keys}
    if kind in (list, tuple) and depth and len(value) <= MAX_ITEMS:
        return [_copy_data(item, depth - 1) for item in value]
    is_data = value is None or kind in (bool, int, float, str, bytes)
    return value if is_data or kind.__module__.startswith(DATA_MODULES) else "..."


def _drops_the_result(frame: FrameType) -> bool:
    """Tell whether the call is a statement of its own, and so is made only for its effect."""
    later = (dis.opname[code] for code in frame.f_code.co_code[frame.f_lasti :: 2])
    # On Python 3.11, a call is two instructions, and the frame may be at either of them.
    skipped = (*ON_THE_WAY, "CALL") if next(later) == "PRECALL" else ON_THE_WAY
    return next((name for name in later if name not in skipped), "") == "POP_TOP"
