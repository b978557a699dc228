"""The file that --report names, and others that are written in the same way."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from patchgate.core.errors import UsageError
from patchgate.core.user_files.earlier_outputs import remember_output
from patchgate.core.user_files.output_files import is_stream, resolve_output, write_output

if TYPE_CHECKING:
    from patchgate.core.models.base import Model


def clear_report(path: Path | None) -> None:
    """Fail before the work if the file cannot be written, and leave no older verdict in it."""
    if path is None or (target := find_target(path)) is None:
        return
    with _explain_write_errors(path):
        write_output(target, "")
        target.unlink()


def find_target(path: Path) -> Path | None:
    """Return the file that writing to `path` replaces, or None if the path names a stream."""
    project = get_command_parameters().get("repo")
    with _explain_write_errors(path):
        return None if is_stream(path, project) else resolve_output(path, project)


def write_report(path: Path | None, report: "Model") -> None:
    if path is not None:
        write_text(path, render_json(report))


def write_text(path: Path, text: str) -> None:
    target = find_target(path)
    with _explain_write_errors(path):
        write_output(target or path, text)
    if target:
        remember_output(target)


def render_json(report: "Model") -> str:
    return json.dumps(report.model_dump(), indent=2) + "\n"


def get_command_parameters() -> dict[str, Any]:
    """Return the arguments and options of the command that is running."""
    context = click.get_current_context(silent=True)
    return context.params if context else {}


@contextmanager
def _explain_write_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UsageError(
            "report-unwritable",
            f"Cannot write the report to {path}: {error.strerror}.",
            "Name a file in a writable folder.",
        ) from error
