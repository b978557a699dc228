"""The versions to prefer: those in a project's lock file, or those of the project's own time."""

import json
import re
from datetime import date

from patchgate.containers.environment.needs.declared import (
    get_list,
    get_table,
    get_text,
    normalize_name,
    read_declaration,
    read_toml,
)
from patchgate.containers.environment.pythons import fits
from patchgate.core.patch.tree import Tree

TOML_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")
OTHER_ORIGINS = {"git", "url", "path", "vcs", "directory", "archive", "editable", "virtual"}


def read_locked_pins(tree: Tree, own_names: list[str]) -> list[str]:
    """Return `name==version` for each locked package but the project's own."""
    versions = [(get_text(one, "name"), get_text(one, "version")) for one in _list_locked(tree)]
    try:
        pipfile = json.loads(read_declaration(tree, "Pipfile.lock"))
    except (ValueError, RecursionError):
        pipfile = {}
    for name, package in (get_table(pipfile, "develop") | get_table(pipfile, "default")).items():
        versions.append((name, get_text(package, "version").removeprefix("==")))
    pins = (
        f"{normalize_name(name)}=={version}"
        for name, version in versions
        if normalize_name(name) not in own_names
    )
    return [pin for pin in pins if re.fullmatch(r"\w[\w-]*==\d[\w.!+]*", pin)]


def list_locked_from_index(tree: Tree) -> set[str]:
    """Leave out those from an address or a folder, whose names may be a stranger's on the index."""
    return {
        normalize_name(get_text(package, "name"))
        for package in _list_locked(tree)
        if OTHER_ORIGINS.isdisjoint([*get_table(package), *get_table(package, "source")])
    }


def _list_locked(tree: Tree) -> list[object]:
    locks = (read_toml(tree, path) for path in TOML_LOCKS)
    return [one for lock in locks for one in get_list(lock, "package") + get_list(lock, "packages")]


def read_newest_python(tree: Tree) -> int | None:
    """Return the minor version of the newest Python 3 among the project's classifiers."""
    paths = ("pyproject.toml", "setup.cfg", "setup.py", "PKG-INFO")
    declarations = "".join(map(tree.escaped_text, paths))
    return max(map(int, re.findall(r"Python :: 3\.(\d\d?)\b", declarations)), default=None)


def choose_pytest_by_age(newest_python: int | None, written: date | None, python: str) -> list[str]:
    """Return a pin of pytest to prefer, or none if the latest release will do.

    Each major release of pytest breaks some older suites. The newest Python that a project names
    tells roughly when it was last maintained, and so does the day on which the base was `written`.
    `python` is the version that will run the tests.
    """
    if written:
        # Python 3.n comes out late in the year 2011 + n.
        newest_python = min(newest_python or 99, written.year - 2012)
    if newest_python is None or newest_python >= 14:
        return []
    if newest_python <= 11 and fits(python, "<3.13"):
        return ["pytest==7.4.4"]
    return ["pytest==8.4.2"]
