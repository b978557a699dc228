"""Gives a file other contents, without touching it. A witness's script may carry this file."""

from __future__ import annotations

import builtins
import io
import os
import pathlib
import tempfile
from typing import Any


def pretend_contents(path: str, text: str) -> None:
    """From now on, opening that path opens a temporary file with this text."""
    real_open, replaced = io.open, os.path.realpath(path)
    descriptor, copy = tempfile.mkstemp(suffix=os.path.basename(path))
    with real_open(descriptor, "w", encoding="utf-8", newline="") as file:
        file.write(text)

    def open_copy(file: Any, *arguments: Any, **options: Any) -> Any:
        is_replaced = isinstance(file, (str, os.PathLike)) and os.path.realpath(file) == replaced
        return real_open(copy if is_replaced else file, *arguments, **options)

    builtins.open = io.open = pathlib.Path.open = open_copy  # pyright: ignore
