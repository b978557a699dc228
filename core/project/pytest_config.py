"""Reads a project's pytest options from wherever pytest would."""

import configparser
import shlex
import tomllib
from typing import Any

from patchgate.core.errors import CannotJudge
from patchgate.core.patch.tree import Tree

CONFIG_FILES = (
    "pytest.toml",
    ".pytest.toml",
    "pytest.ini",
    ".pytest.ini",
    "pyproject.toml",
    "tox.ini",
    "setup.cfg",
)


def read_pytest_options(tree: Tree) -> dict[str, Any]:
    """Return the options, or none if they cannot be read: pytest then reports that itself."""
    for name in CONFIG_FILES:
        if name in tree:
            options = _read_options(name, tree)
            if options or "pytest" in name:
                return options
    return {}


def read_pytest_option(tree: Tree, name: str) -> list[str]:
    value = read_pytest_options(tree).get(name, [])
    if isinstance(value, list):
        return [str(word) for word in value]
    try:
        return shlex.split(str(value))
    except ValueError:
        return str(value).split()


def _read_options(name: str, tree: Tree) -> dict[str, Any]:
    try:
        text = tree.text(name)
        if name == "pyproject.toml":
            table = tomllib.loads(text).get("tool", {}).get("pytest", {})
            return dict(table.get("ini_options", table))
        if name.endswith(".toml"):
            return dict(tomllib.loads(text).get("pytest", {}))
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
        return dict(parser["tool:pytest" if name == "setup.cfg" else "pytest"])
    except (CannotJudge, ValueError, TypeError, AttributeError, KeyError, configparser.Error):
        return {}
