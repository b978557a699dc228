"""The projects that a monorepo holds in its folders."""

import posixpath
import re
import tomllib
from pathlib import PurePosixPath
from typing import Any

from patchgate.core.errors import CannotJudge
from patchgate.core.patch.tree import Tree
from patchgate.core.project.pytest_config import read_pytest_options

PACKAGING = re.compile(r"^\s*\[(project|tool\.poetry)\]|\bsetup\(", re.M)
REQUIRED_PATH = re.compile(r"""(?:\{root:uri\}/|\{PROJECT_ROOT\}/|\bpath *= *["'])([\w./-]+)""")
"""Hatch and PDM start such a path with a placeholder, and uv and Poetry give it under a key."""
NOT_PROJECTS = re.compile(r"(^|/)(tests?|testing|docs?|examples?|benchmarks|vendor|third.party)/")


def list_member_folders(tree: Tree) -> list[str]:
    """List the members of a uv workspace, or the projects under a root that declares nothing."""
    if workspace := _read_uv_workspace(tree):
        return [
            folder
            for folder in _list_packaged_folders(tree)
            if _is_listed(folder, workspace.get("members"))
            and not _is_listed(folder, workspace.get("exclude"))
        ]
    inner = list_inner_projects(tree)
    return inner if len(inner) > 1 and not read_pytest_options(tree) else []


def list_inner_projects(tree: Tree) -> list[str]:
    """List the outermost folders that have packaging, unless the root is itself a project."""
    folders = _list_packaged_folders(tree)
    if not folders or _is_packaged(tree, "") or "requirements.txt" in tree:
        return []
    return [one for one in folders if not any(one.startswith(f"{other}/") for other in folders)]


def list_required_folders(tree: Tree) -> list[str]:
    """List the projects in the tree that the root's pyproject.toml requires by their paths."""
    named = set(map(posixpath.normpath, REQUIRED_PATH.findall(tree.escaped_text("pyproject.toml"))))
    return [folder for folder in _list_packaged_folders(tree) if folder in named] if named else []


def _list_packaged_folders(tree: Tree) -> list[str]:
    paths = (path for path in tree if path.endswith(("/pyproject.toml", "/setup.py")))
    folders = {posixpath.dirname(path) for path in paths if not NOT_PROJECTS.search(path)}
    return sorted(f for f in folders if f"{f}/__init__.py" not in tree and _is_packaged(tree, f))


def _is_packaged(tree: Tree, folder: str) -> bool:
    paths = (posixpath.join(folder, name) for name in ("pyproject.toml", "setup.py"))
    return any(PACKAGING.search(tree.escaped_text(path)) for path in paths)


def _read_uv_workspace(tree: Tree) -> dict[str, Any]:
    """Return uv's workspace table. If the file cannot be read, a later step reports that."""
    try:
        text = tree.text("pyproject.toml")
        return dict(tomllib.loads(text)["tool"]["uv"]["workspace"]) if "workspace" in text else {}
    except (CannotJudge, ValueError, TypeError, KeyError, RecursionError):
        return {}


def _is_listed(folder: str, globs: object) -> bool:
    listed = globs if isinstance(globs, list) else []
    return any(PurePosixPath("/", folder).match(f"/{glob}") for glob in listed)
