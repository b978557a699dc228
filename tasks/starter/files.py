"""Writes the starter files that a project lacks, and says what became of each."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from patchgate.core.errors import CannotJudge, UsageError
from patchgate.core.settings.loading import CONFIG, read_pyproject_table
from patchgate.core.user_files.output_files import write_output
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.starter.config import make_config
from patchgate.tasks.starter.probes import RELATIONS_EXAMPLE, make_probes
from patchgate.tasks.starter.registry import make_registry


class StarterFile(NamedTuple):
    path: str
    outcome: str


def write_starter(
    context: GateContext, project: Path, requirements: list[str]
) -> Iterator[StarterFile]:
    files = context.settings.files
    example = f"{files.relations.removesuffix('.py')}.example.py"
    has_table = read_pyproject_table(context.base.tree) is not None
    makers = {
        CONFIG: lambda: None if has_table else make_config(context, requirements),
        files.invariants: lambda: make_registry(context),
        files.probes: lambda: make_probes(context),
        example: lambda: None if (project / files.relations).exists() else RELATIONS_EXAMPLE,
    }
    why_not = {
        CONFIG: "the settings are in pyproject.toml",
        files.invariants: "no round trip or normaliser was found that holds",
        files.probes: "the tests pass no public function plain arguments",
        example: f"{files.relations} exists",
    }
    for path, make in makers.items():
        file = project / path
        if file.exists() or file.is_symlink():
            yield StarterFile(path, "kept as it is")
            continue
        try:
            text = make()
        except CannotJudge as obstacle:
            text, why_not[path] = None, f"{obstacle.cause} {obstacle.remedy}"
        if text and os.path.lexists(file):
            text, why_not[path] = None, "it was created in the meantime"
        if text:
            _create(file, text, project)
        yield StarterFile(path, "written" if text else f"not written: {why_not[path]}")


def _create(file: Path, text: str, project: Path) -> None:
    try:
        write_output(file, text, project)
    except OSError as error:
        cause = f"{file} cannot be written ({error.strerror})."
        raise UsageError("bad-oracles", cause, "Make its folder writable.") from None
