"""Values that many requests and answers carry."""

from __future__ import annotations

from typing import Literal, TypedDict

Base64 = str
"""Bytes, encoded so that JSON can carry them."""

FileMode = Literal["file", "executable", "link"]

EncodedFile = tuple[FileMode, Base64]
"""A file's mode and content. The content of a link is its target."""


class ProcessResult(TypedDict):
    exit: int | None
    """It is None after a timeout, minus the signal after a crash, and 127 if nothing started."""
    timed_out: bool
    output: str
    """The end of stdout and stderr together."""
