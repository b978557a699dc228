"""Adds rows to a decisions file, keeping all that it holds."""

import copy
import fcntl
import json
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from patchgate.core.decisions.files import ROW_KINDS, read_document, validate
from patchgate.core.decisions.rows import DecisionEntry
from patchgate.core.errors import UsageError
from patchgate.core.user_files.output_files import resolve_output, write_output

KEYS = {kind: key for key, kind in ROW_KINDS.items()}


def read_decisions(path: Path) -> list[DecisionEntry]:
    document = read_document(path) if path.exists() else {}
    return [row for rows in validate(str(path), document, ROW_KINDS).values() for row in rows]


def record_decisions(path: Path, rows: Iterable[DecisionEntry]) -> int:
    """Add the rows and return how many were new. A file that cannot be read is left as it is."""
    with edit_document(path) as document:
        known = {describe_subject(row) for row in read_decisions(path)}
        new = {describe_subject(row): row for row in rows if describe_subject(row) not in known}
        for row in new.values():
            document.setdefault(KEYS[type(row)], []).append(row.model_dump(exclude_defaults=True))
    return len(new)


def locate_decisions(project: Path, name: str) -> Path:
    """Return the path of a decisions file. The settings that name it may be a candidate's."""
    if ".git" in name.lower().split("/"):
        cause = f"The settings name {name} for decisions, which is among git's own files."
        raise UsageError("bad-decisions", cause, "Correct `files` in the settings.")
    return resolve_output(project / name, project)


@contextmanager
def edit_document(path: Path, own_key: str | None = None) -> Iterator[dict[str, Any]]:
    """Yield the file's content, and write it back if the block changes it and does not raise."""
    path = resolve_output(path)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _lock_folder(path.parent):
            before = read_document(path, own_key) if path.exists() else {}
            document = copy.deepcopy(before)
            yield document
            if document != before:
                write_output(path, json.dumps(document, indent=2, ensure_ascii=False) + "\n")
    except OSError as error:
        raise UsageError(
            "bad-decisions",
            f"{path} cannot be written ({error.strerror}).",
            "Make its folder writable, or name another file with --decisions.",
        ) from None


def describe_subject(row: DecisionEntry) -> str:
    """Return what a row decides, leaving out who decided it and why."""
    return json.dumps(row.model_dump(exclude={"reason", "owner"}))


@contextmanager
def _lock_folder(folder: Path) -> Iterator[None]:
    # Locking the folder itself leaves no lock file in the user's checkout.
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX)
        yield
    finally:
        os.close(descriptor)
