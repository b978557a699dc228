"""What a project's files declare, and helpers that read those files whatever they hold.

The files are the patch's to write, so a value may be missing or of any type. Each `get_` function
follows a path of keys, and returns an empty value unless it finds the type that it expects.
"""

import configparser
import re
import tomllib
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from patchgate.containers.sandbox import Unsatisfiable
from patchgate.core.errors import CannotJudge
from patchgate.core.patch.tree import Tree

TESTS = "tests"
"""The group for requirements that a format itself marks as being for the tests."""


@dataclass
class Declared:
    """Everything that one project declares, before anything is chosen from it.

    Each requirement is a line as pip would read it.
    """

    name: str | None = None
    python: str = ""
    runtime: list[str] = field(default_factory=list)
    build: list[str] = field(default_factory=list)
    extras: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    groups: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """Dependency groups, and what serves as one: requirements files and tox or Hatch settings."""


def normalize_name(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def read_declaration(tree: Tree, path: str) -> str:
    """Return the text of a file that says what to install; empty when there is no such file."""
    try:
        return tree.text(path)
    except CannotJudge as error:
        # A patch that saves such a file in a wrong encoding breaks the build, and is blocked.
        raise Unsatisfiable(error.slug, error.cause, error.remedy) from None


def read_toml(tree: Tree, path: str) -> dict[str, Any]:
    """Return {} for invalid TOML, which the build backend or pytest will report by itself."""
    try:
        return tomllib.loads(read_declaration(tree, path))
    except (ValueError, RecursionError):
        return {}


def read_ini(tree: Tree, path: str) -> dict[str, dict[str, str]]:
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    try:
        parser.read_file(read_declaration(tree, path).splitlines(), source=path)
    except configparser.Error:
        return {}
    return {name: dict(parser[name]) for name in parser.sections()}


def get_value(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def get_table(value: Any, *keys: str) -> dict[str, Any]:
    value = get_value(value, *keys)
    return value if isinstance(value, dict) else {}


def get_list(value: Any, *keys: str) -> list[Any]:
    value = get_value(value, *keys)
    return list(value) if isinstance(value, list | tuple) else []


def get_text(value: Any, *keys: str) -> str:
    value = get_value(value, *keys)
    return value.strip() if isinstance(value, str) else ""


def get_lines(value: Any, *keys: str) -> list[str]:
    """Return the lines of a string or of a list of strings, without comments and blanks."""
    strings = [item for item in get_list(value, *keys) if isinstance(item, str)]
    joined = re.sub(r"\\\r?\n", " ", "\n".join([get_text(value, *keys), *strings]))
    bare = (re.sub(r"(^|\s)#.*", "", line).strip() for line in joined.splitlines())
    return [line for line in bare if line]
