"""The user's cache folder, which concurrent runs share."""

import json
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeVar

from patchgate.core.folders import cache_folder

T = TypeVar("T")


def cache_path(*parts: str) -> Path:
    return cache_folder().joinpath(*parts)


def lock_path(path: Path) -> AbstractContextManager[object]:
    """Return a lock on this path that holds across processes."""
    from filelock import FileLock  # It is slow to import, and a warm cache needs no lock.

    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{path}.lock")


def load_json(path: Path) -> Any:
    """Return None if the file is missing or damaged."""
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def save_json(path: Path, value: object) -> None:
    """Write the file in one step, so that no reader sees half of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.urandom(6).hex()}")
    partial.write_text(json.dumps(value))
    partial.replace(path)


def load_or_compute(path: Path, compute: Callable[[], T]) -> T:
    """Return the JSON at this path. It is computed once, however many processes ask at a time."""
    if (value := load_json(path)) is None:
        with lock_path(path):
            if (value := load_json(path)) is None:
                value = compute()
                save_json(path, value)
    return value
