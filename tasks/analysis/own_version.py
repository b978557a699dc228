"""Finds a patch's change to the project's own version number."""

import re
from collections.abc import Collection
from typing import NamedTuple

from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout

METADATA = ("pyproject.toml", "setup.cfg", "setup.py")
VERSION_MODULE = re.compile(r"(src/)?(\w+/)?_*(init|about|version|meta)_*\.py", re.IGNORECASE)
TOP_MODULE = re.compile(r"(src/)?(\w+/)?\w+\.py")
"""A module that lies any deeper may be a copy of another project."""
DECLARATION = r"""(?m)^{}[ \t]*(?::[ \w]+)?=[ \t]*["']?(\d+\.\d[\w.+-]*)"""
IN_METADATA = re.compile(DECLARATION.format(r"[ \t]*_*(?i:version)_*"))
IN_VERSION_MODULE = re.compile(DECLARATION.format("(?:__version__|version|VERSION)"))
IN_TOP_MODULE = re.compile(DECLARATION.format("__version__"))


class VersionBump(NamedTuple):
    old: str
    new: str

    def apply_to(self, text: str) -> str:
        return self._pattern.sub(self.new, text)

    def count_old(self, text: str) -> int:
        return len(self._pattern.findall(text))

    @property
    def _pattern(self) -> re.Pattern[str]:
        """The old number where it stands whole. "1.2" is no part of "1.25" or "0.1.2"."""
        return re.compile(rf"(?<!\d)(?<!\d\.){re.escape(self.old)}(?!\.?\d)")


def find_version_bumps(base: Tree, candidate: Tree, changed: Collection[str]) -> list[VersionBump]:
    """Leave out a step back, and a number that the patch replaces in other code as well."""
    layout = Layout(base)
    edited = [path for path in changed if path in base and path in candidate]
    sources = [path for path in edited if layout.is_source(path)]
    bumps = []
    for path in edited:
        if (path in METADATA or path in sources) and (pattern := _choose_declaration(path)):
            old, new = (pattern.search(tree.text(path)) for tree in (base, candidate))
            if old and new and _list_numbers(old[1]) <= _list_numbers(new[1]) and old[1] != new[1]:
                bumps.append(VersionBump(old[1], new[1]))
    return [
        bump
        for bump in dict.fromkeys(bumps)
        if all(_count_uses(bump, base, one) <= _count_uses(bump, candidate, one) for one in sources)
    ]


def _choose_declaration(path: str) -> re.Pattern[str] | None:
    """A `VERSION` in any other module is more likely to be that of a format or a protocol."""
    if path in METADATA:
        return IN_METADATA
    if VERSION_MODULE.fullmatch(path):
        return IN_VERSION_MODULE
    return IN_TOP_MODULE if TOP_MODULE.fullmatch(path) else None


def _list_numbers(version: str) -> list[int]:
    """Return the numbers before any letter, so that 2.0rc1 may become 2.0."""
    return [int(part) for part in re.findall(r"\d+", re.split(r"[^\d.]", version)[0])]


def _count_uses(bump: VersionBump, tree: Tree, path: str) -> int:
    pattern, text = _choose_declaration(path), tree.text(path)
    return bump.count_old(pattern.sub("", text) if pattern else text)
