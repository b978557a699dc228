"""The versions to prefer: those of a project's lock file, or of its age."""

import json
import re

from patchgate.containers.environment.needs.declared import (
    items,
    normal,
    read_declaration,
    read_toml,
    table,
    text,
)
from patchgate.containers.environment.pythons import fits
from patchgate.core.patch.tree import Tree

TOML_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")


def locked_pins(tree: Tree, own_names: list[str]) -> list[str]:
    versions: list[tuple[str, str]] = []
    for path in TOML_LOCKS:
        lock = read_toml(tree, path)
        for package in items(lock, "package") + items(lock, "packages"):
            versions.append((text(package, "name"), text(package, "version")))
    try:
        pipfile = json.loads(read_declaration(tree, "Pipfile.lock"))
    except (ValueError, RecursionError):
        pipfile = {}
    for name, package in (table(pipfile, "develop") | table(pipfile, "default")).items():
        versions.append((name, text(package, "version").removeprefix("==")))
    pins = (
        f"{normal(name)}=={version}" for name, version in versions if normal(name) not in own_names
    )
    return [pin for pin in pins if re.fullmatch(r"\w[\w-]*==\d[\w.!+]*", pin)]


def newest_python_claimed(tree: Tree) -> int | None:
    """The minor version of the newest Python 3 among the project's classifiers."""
    paths = ("pyproject.toml", "setup.cfg", "setup.py", "PKG-INFO")
    declarations = "".join(map(tree.escaped_text, paths))
    return max(map(int, re.findall(r"Python :: 3\.(\d\d?)\b", declarations)), default=None)


def pytest_of_its_time(claimed: int | None, python: str) -> list[str]:
    """Each major release of pytest breaks older suites, and the classifiers date a project."""
    if claimed is None or claimed >= 14:
        return []
    return ["pytest==7.4.4" if claimed <= 11 and fits(python, "<3.13") else "pytest==8.4.2"]
