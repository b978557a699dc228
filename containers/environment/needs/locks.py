"""The versions to prefer: those in a project's lock file, or those of the project's own time."""

import json
import re
import sys
from collections import Counter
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
MARKERS = {"marker", "markers"}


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
    """Return the packages that can be asked for by their names alone.

    One from an address, a folder or a second index may have a stranger's namesake on the first. One
    that is locked only for some platform or Python may not install here.
    """
    packages = _list_locked(tree)
    indexes = Counter(map(_get_index, packages))
    main_index = max(indexes, key=indexes.__getitem__, default="")
    uses = (use for package in packages for use in _list_uses(package))
    conditional = {name for name, use in uses if MARKERS & get_table(use).keys()}
    names = (
        get_text(package, "name")
        for package in packages
        if _get_index(package) == main_index
        if (OTHER_ORIGINS | MARKERS).isdisjoint(
            [*get_table(package), *get_table(package, "source")]
        )
    )
    unconditional = set(map(normalize_name, names)) - set(map(normalize_name, conditional))
    return unconditional - sys.stdlib_module_names


def _get_index(package: object) -> str:
    return get_text(package, "source", "registry") or get_text(package, "index")


def _list_uses(package: object) -> list[tuple[str, object]]:
    """Poetry writes a package's dependencies as a table, and uv as a list."""
    listed = [(get_text(use, "name"), use) for use in get_list(package, "dependencies")]
    return [*listed, *get_table(package, "dependencies").items()]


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
