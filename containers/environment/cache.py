"""The user's cache folder, which concurrent runs share."""

import json
import os
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from patchgate.core.folders import cache_folder


def cache_path(*parts: str) -> Path:
    return cache_folder().joinpath(*parts)


def locked(path: Path) -> AbstractContextManager[object]:
    from filelock import FileLock

    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(f"{path}.lock")


def recall(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError):
        return None


def keep(path: Path, value: object) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_suffix(f".{os.urandom(6).hex()}")
    partial.write_text(json.dumps(value))
    partial.replace(path)


def remembered(path: Path, compute: Callable[[], Any]) -> Any:
    """JSON that is computed once, however many processes ask at the same time."""
    if (value := recall(path)) is None:
        with locked(path):
            if (value := recall(path)) is None:
                keep(path, value := compute())
    return value
