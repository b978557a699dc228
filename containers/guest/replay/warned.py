"""Notes the warnings that the project itself gives. A witness's script may carry this file."""

from __future__ import annotations

import dis
import warnings
from collections.abc import Callable, Collection
from functools import cache
from types import CodeType
from typing import Any

from .callers import calling_frames, package_of
from .raised import public_name

MAX_WARNING_TEXTS = 20
# The public hook, `showwarning`, is replaced by every `catch_warnings`, and so by pytest.
warnings_module: Any = warnings


class Warned:
    """Listens without changing which warnings are shown. It cannot be removed once made."""

    def __init__(self, packages: Collection[str]) -> None:
        self.is_muted: Callable[[], bool] = lambda: False
        self._packages = packages
        self._show = warnings_module._showwarnmsg
        warnings_module._showwarnmsg = self._note
        self.listen()

    def listen(self, to_imports: bool = False) -> None:
        """Start afresh. A module warns only once, so imports are left out of a call's warnings."""
        self.given: dict[str, dict[str, Any]] = {}
        self._to_imports = to_imports
        self._receiver = warnings_module._showwarnmsg_impl

    def counts(self) -> dict[str, int]:
        return {category: seen["count"] for category, seen in sorted(self.given.items())}

    def _note(self, warning: warnings.WarningMessage) -> None:
        # Another receiver means that the project is catching warnings, so no caller sees them.
        reaches_caller = warnings_module._showwarnmsg_impl is self._receiver
        if reaches_caller and not self.is_muted() and self._is_the_projects(warning):
            seen = self.given.setdefault(public_name(warning.category), {"count": 0, "texts": []})
            seen["count"] += 1
            text = str(warning.message)[:200]
            if text not in seen["texts"] and len(seen["texts"]) < MAX_WARNING_TEXTS:
                seen["texts"].append(text)
        self._show(warning)

    def _is_the_projects(self, warning: warnings.WarningMessage) -> bool:
        # These two come whenever the garbage collector happens to run.
        if warning.category is ResourceWarning or "was never awaited" in str(warning.message):
            return False
        frames = [frame for frame in calling_frames() if frame.f_globals is not globals()]
        if not self._to_imports and any(package_of(frame) == "importlib" for frame in frames):
            return False
        if warning.category.__module__.partition(".")[0] in self._packages:
            return True
        if not any(package_of(frame) in self._packages for frame in frames):
            # A decorator such as `@deprecated` warns before the project's function starts.
            return not self._to_imports
        # Compiled code has no frame, so its warnings seem to come from the function that called it.
        issuer = frames[0]
        return package_of(issuer) in self._packages and _calls_warn(issuer.f_code, issuer.f_lineno)


@cache
def _calls_warn(code: CodeType, line: int) -> bool:
    starts, current = dict(dis.findlinestarts(code)), None
    for step in dis.get_instructions(code):
        current = starts.get(step.offset, current)
        is_name = step.opname.startswith("LOAD") and step.opname != "LOAD_CONST"
        if current == line and is_name and str(step.argval).endswith(("warn", "warn_explicit")):
            return True
    return False


def show_every_warning() -> None:
    """Undo the rule of once per place, by which one call's warning would hide the next one's."""
    warnings.simplefilter("always")
    # The usual format reads the source line from disk, which is slow and differs between sides.
    warnings.formatwarning = lambda message, *_, **__: f"{message}\n"
