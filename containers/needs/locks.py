"""The versions that a project's lock file names."""

import json
import re

from ...core.tree import Tree
from .declared import items, normal, read_toml, table, text

TOML_LOCKS = ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml")


def locked_pins(tree: Tree, own_names: list[str]) -> list[str]:
    versions: list[tuple[str, str]] = []
    for path in TOML_LOCKS:
        lock = read_toml(tree, path)
        for package in items(lock, "package") + items(lock, "packages"):
            versions.append((text(package, "name"), text(package, "version")))
    try:
        pipfile = json.loads(tree.text("Pipfile.lock"))
    except (ValueError, RecursionError):
        pipfile = {}
    for name, package in (table(pipfile, "develop") | table(pipfile, "default")).items():
        versions.append((name, text(package, "version").removeprefix("==")))
    pins = (
        f"{normal(name)}=={version}" for name, version in versions if normal(name) not in own_names
    )
    return [pin for pin in pins if re.fullmatch(r"\w[\w-]*==\d[\w.!+]*", pin)]
