"""Finds the project's own code on the stack. A witness's script may carry this file."""

from __future__ import annotations

import sys
from collections.abc import Collection, Iterator
from types import FrameType


def package_of(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__")).partition(".")[0]


def calling_frames() -> Iterator[FrameType]:
    """Yield the frames that led to the function which asks, innermost first."""
    frame = sys._getframe(1).f_back
    while frame:
        yield frame
        frame = frame.f_back


def project_frames(packages: Collection[str]) -> list[FrameType]:
    return [frame for frame in calling_frames() if package_of(frame) in packages]
