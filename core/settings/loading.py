"""Finds and validates a team's settings."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from patchgate.core.errors import UsageError
from patchgate.core.patch.tree import File, Tree
from patchgate.core.settings.misplaced import OWN_NAME, find_misnamed_files, find_misnamed_tables
from patchgate.core.settings.patterns import clean_pattern
from patchgate.core.settings.schema import Settings
from patchgate.core.user_files.decoding import SAVE_AS_UTF8, NotText, decode
from patchgate.core.user_files.mistakes import (
    describe_character,
    describe_mistake,
    is_unusual_space,
)
from patchgate.core.user_files.typed_paths import normalize_path

OWN_FOLDER = ".patchgate"
CONFIG = f"{OWN_FOLDER}/config.toml"
PYPROJECT = "pyproject.toml"
NAMES_NO_FILE = re.compile(r"^[A-Za-z]:/|\*")
"""A Windows drive, or a wildcard."""


def load_settings(base_tip: Tree) -> Settings:
    for description in find_misplaced_settings(base_tip).values():
        raise UsageError(
            "bad-settings",
            f"The base has {description}, where patchgate does not read settings.",
            f"Put them under [tool.patchgate] of {PYPROJECT}, or in {CONFIG}.",
        )
    name, table = _find_settings(base_tip)
    try:
        settings = Settings.model_validate(table)
    except ValidationError as error:
        cause, fix = describe_mistake(Settings, error.errors())
        raise UsageError("bad-settings", f"{name} on the base: {cause}.", fix) from None
    for pattern in settings.ownership.protect:
        _check_pattern(name, pattern)
    _check_optional_files(name, settings)
    return settings


def find_misplaced_settings(tree: Tree) -> dict[str, str]:
    """Describe, by path, the settings that would be ignored."""
    found = {path: f"settings in {path}" for path in find_misnamed_files(tree) if path != CONFIG}
    with suppress(UsageError):  # Loading the settings reports a file that cannot be parsed.
        if headings := find_misnamed_tables(_parse(tree, PYPROJECT)):
            found[PYPROJECT] = f"{headings[0]} in {PYPROJECT}"
    for path in (OWN_FOLDER, CONFIG, PYPROJECT):
        if path in tree and tree[path].mode == "link":
            target = tree.escaped_text(path)
            if path != PYPROJECT or "[tool.patchgate" in tree.escaped_text(normalize_path(target)):
                found[path] = f"{path} as a link to {target}"
    return found


def load_settings_from_disk(project: Path) -> Settings:
    """Read a checkout's settings, for commands that write into it and judge nothing."""
    present = (name for name in (CONFIG, PYPROJECT) if (project / name).is_file())
    return load_settings(Tree({name: File((project / name).read_bytes()) for name in present}))


def read_pyproject_table(tree: Tree) -> Any:
    """Return `[tool.patchgate]`, or None if there is no such table."""
    try:
        return _get_tool_table(_parse(tree, PYPROJECT))
    except UsageError:
        # A broken pyproject.toml that holds no settings is the build gate's to report.
        if re.search(OWN_NAME, tree.escaped_text(PYPROJECT), re.IGNORECASE):
            raise
        return None


def _check_pattern(name: str, pattern: str) -> None:
    try:
        clean_pattern(pattern)
    except ValueError as error:
        cause = f"{name} on the base: {pattern!r} in `ownership.protect` is not a pattern."
        raise UsageError("bad-settings", cause, f"{error}.") from None


def _check_optional_files(name: str, settings: Settings) -> None:
    """These files may be absent, so nothing later would notice a path that can name none."""
    for path in (*settings.files.decisions, *settings.command.outputs):
        if NAMES_NO_FILE.search(path):
            raise UsageError(
                "bad-settings",
                f"{name} on the base: {path!r} is not the path of one file in the project.",
                "Name each file from the project's root, with no wildcard.",
            )


def _find_settings(tree: Tree) -> tuple[str, Any]:
    """Return where the settings are, in words for a message, and their table."""
    in_pyproject = read_pyproject_table(tree)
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
    pasted = _get_tool_table(document) if list(document) == ["tool"] else None
    return CONFIG, document if pasted is None else pasted


def _get_tool_table(document: dict[str, Any]) -> Any:
    tool = document.get("tool")
    return tool.get("patchgate") if isinstance(tool, dict) else None


def _parse(tree: Tree, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(decode(tree[name].data)) if name in tree else {}
    except NotText as error:
        raise UsageError("bad-settings", f"{name} on the base: {error}.", SAVE_AS_UTF8) from None
    except (ValueError, RecursionError) as error:
        hint = _describe_unusual_space(tree, name, error)
        raise UsageError(
            "bad-settings",
            f"{name} on the base is not valid TOML: {error}{hint}.",
            "Correct it and commit it to the base branch.",
        ) from None


def _describe_unusual_space(tree: Tree, name: str, error: Exception) -> str:
    """Name a space on the faulty line that an editor shows as an ordinary one."""
    line = re.search(r"at line (\d+)", str(error))
    text = tree.text(name).split("\n")[int(line[1]) - 1] if line else ""
    space = next(filter(is_unusual_space, text), None)
    return f"; that line has {describe_character(space)}" if space else ""
