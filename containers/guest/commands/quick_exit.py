"""Ends a forked Python program as its interpreter would, but without freeing every object."""

from __future__ import annotations

import atexit
import gc
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

FLUSH_FAILED = 120


class QuickExit:
    """Create it once the program has started, and call it in each fork to exit.

    It takes the ordinary way out whenever some finaliser could make a difference.
    """

    def __init__(self) -> None:
        kinds = set(map(type, gc.get_objects()))
        finalisers = (getattr(kind, "__del__", None) for kind in kinds)
        self._must_unwind = any(hasattr(one, "__code__") for one in finalisers)
        self._flush_c: Any = None
        paths = (getattr(module, "__file__", "") or "" for module in list(sys.modules.values()))
        if any(path.endswith(".so") and "lib-dynload" not in path for path in paths):
            import ctypes

            self._flush_c = ctypes.CDLL(None).fflush

    def __call__(self, status: object) -> NoReturn:
        if self._must_unwind or not isinstance(status, (int, type(None))) or _has_unfinished():
            gc.unfreeze()
            raise SystemExit(status)
        if threading := sys.modules.get("threading"):
            threading._shutdown()
        atexit._run_exitfuncs()
        try:
            for stream in (sys.stdout, sys.__stdout__, sys.stderr):
                if stream is not None and not getattr(stream, "closed", False):
                    stream.flush()
        except Exception:
            status = FLUSH_FAILED
        if self._flush_c:
            self._flush_c(None)
        os._exit((status or 0) & 0xFF)


def _has_unfinished() -> bool:
    """Whether an object made since the fork, such as an open file, acts when it is freed."""
    young = gc.get_objects()
    kinds = {kind for kind in set(map(type, young)) if hasattr(kind, "__del__")}
    return bool(kinds) and any(
        type(one) in kinds and getattr(one, "closed", False) is not True for one in young
    )
