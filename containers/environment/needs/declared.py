"""What a project's files declare, before anything is chosen from it."""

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


@dataclass
class Declared:
    """Requirements are lines as pip would read them, with paths from the tree's root."""

    name: str | None = None
    python: str = ""
    runtime: list[str] = field(default_factory=list)
    build: list[str] = field(default_factory=list)
    extras: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    groups: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))


def normal(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()


def read_declaration(tree: Tree, path: str) -> str:
    """Return the text of a file that says what to install; empty when there is no such file."""
    try:
        return tree.text(path)
    except CannotJudge as error:
        # A patch that saves such a file in a wrong encoding breaks the build, and is blocked.
        raise Unsatisfiable(error.slug, error.cause, error.remedy) from None


def read_toml(tree: Tree, path: str) -> dict[str, Any]:
    """Empty for invalid TOML: the build backend or pytest then reports that in its own words."""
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


def dig(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def table(value: Any, *keys: str) -> dict[str, Any]:
    value = dig(value, *keys)
    return value if isinstance(value, dict) else {}


def items(value: Any, *keys: str) -> list[Any]:
    value = dig(value, *keys)
    return list(value) if isinstance(value, list | tuple) else []


def text(value: Any, *keys: str) -> str:
    value = dig(value, *keys)
    return value.strip() if isinstance(value, str) else ""


def lines(value: Any, *keys: str) -> list[str]:
    """A list of strings or one string of lines, without comments and blanks."""
    strings = [item for item in items(value, *keys) if isinstance(item, str)]
    joined = re.sub(r"\\\r?\n", " ", "\n".join([text(value, *keys), *strings]))
    bare = (re.sub(r"(^|\s)#.*", "", line).strip() for line in joined.splitlines())
    return [line for line in bare if line]
