"""Finds and validates a team's settings."""

import re
import tomllib
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec
from pydantic import ValidationError

from .errors import UsageError
from .handwritten import decode, mistake
from .settings import Settings
from .tree import File, Tree

CONFIG = ".patchgate/config.toml"
PYPROJECT = "pyproject.toml"


def load_settings(base_tip: Tree) -> Settings:
    name, table = _find(base_tip)
    try:
        settings = Settings.model_validate(table)
    except ValidationError as error:
        cause, fix = mistake(Settings, error.errors())
        raise UsageError("bad-settings", f"{name} on the base: {cause}.", fix) from None
    for pattern in settings.ownership.protect:
        _check_pattern(name, pattern)
    return settings


def settings_on_disk(project: Path) -> Settings:
    """For commands that write into a checkout, and judge nothing."""
    present = (name for name in (CONFIG, PYPROJECT) if (project / name).is_file())
    return load_settings(Tree({name: File((project / name).read_bytes()) for name in present}))


def pyproject_table(tree: Tree) -> Any:
    """`[tool.patchgate]`, or None when there is no such table."""
    try:
        return _tool_table(_parse(tree, PYPROJECT))
    except UsageError:
        # A broken pyproject.toml that holds no settings is the build gate's to report.
        if "patchgate" in tree.text(PYPROJECT):
            raise
        return None


def _check_pattern(name: str, pattern: str) -> None:
    try:
        GitIgnoreSpec.from_lines([pattern])
    except (ValueError, re.error):
        raise UsageError(
            "bad-settings",
            f"{name} on the base: {pattern!r} in `ownership.protect` is not a pattern.",
            "Write it as a line of .gitignore, such as `migrations/` or `*.sql`.",
        ) from None


def _find(tree: Tree) -> tuple[str, Any]:
    in_pyproject = pyproject_table(tree)
    if CONFIG not in tree:
        return f"[tool.patchgate] of {PYPROJECT}", {} if in_pyproject is None else in_pyproject
    if in_pyproject is not None:
        raise UsageError(
            "bad-settings",
            f"The base has settings in both {CONFIG} and [tool.patchgate] of {PYPROJECT}.",
            "Move them all to one of the two.",
        )
    document = _parse(tree, CONFIG)
    # People paste the table from pyproject.toml with its heading.
    pasted = _tool_table(document) if list(document) == ["tool"] else None
    return CONFIG, document if pasted is None else pasted


def _tool_table(document: dict[str, Any]) -> Any:
    tool = document.get("tool")
    return tool.get("patchgate") if isinstance(tool, dict) else None


def _parse(tree: Tree, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(tree[name].data)) if name in tree else {}
    except (ValueError, RecursionError) as error:
        raise UsageError(
            "bad-settings",
            f"{name} on the base is not valid TOML: {error}.",
            "Correct it and commit it to the base branch.",
        ) from None
