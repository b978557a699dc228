"""Finds how far a test got before it failed."""

from __future__ import annotations

import traceback
from types import TracebackType


def find_line_in_test(test_id: str, trace: TracebackType | None) -> int:
    """Return the line of the outermost call in the test's own file, or zero if there is none."""
    file = "/" + test_id.partition("::")[0]
    calls = traceback.walk_tb(trace)
    return next((line or 0 for frame, line in calls if frame.f_code.co_filename.endswith(file)), 0)
