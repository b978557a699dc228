"""The file that --report names."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.errors import UsageError

if TYPE_CHECKING:
    from ..core.model import Model


def clear_report(path: Path | None) -> None:
    """Fail before the work if the file cannot be written, and leave no older verdict in it."""
    if path is None:
        return
    with _writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_file() or not path.exists():
            path.write_bytes(b"")
            if not path.is_symlink():
                path.unlink()


def write_report(path: Path | None, report: "Model") -> None:
    if path is not None:
        write_text(path, as_text(report))


def write_text(path: Path, text: str) -> None:
    with _writing(path):
        path.write_text(text, encoding="utf-8")


def as_text(report: "Model") -> str:
    return json.dumps(report.model_dump(), indent=2) + "\n"


@contextmanager
def _writing(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(
            "report-unwritable",
            f"Cannot write the report to {path}: {error.strerror}.",
            "Name a file in a writable folder.",
        ) from error
