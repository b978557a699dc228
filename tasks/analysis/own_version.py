"""Finds a patch's change to the project's own version number."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import TEST_FOLDERS

METADATA = ("pyproject.toml", "setup.cfg", "setup.py")
VERSION_MODULE = re.compile(r"(src/)?(\w+/_*(init|about|version|meta)_*|\w+)\.py")
DECLARATION = r"""(?m)^{}[ \t]*(?::[ \w]+)?=[ \t]*["']?(\d+\.\d[\w.+-]*)"""
IN_METADATA = re.compile(DECLARATION.format(r"[ \t]*_*(?i:version)_*"))
IN_MODULE = re.compile(DECLARATION.format("(?:__version__|version|VERSION)"))


class VersionBump(NamedTuple):
    old: str
    new: str

    def apply_to(self, text: str) -> str:
        """Replace the old number where it stands whole. "1.2" is no part of "1.25" or "0.1.2"."""
        return re.sub(rf"(?<!\d)(?<!\d\.){re.escape(self.old)}(?!\.?\d)", self.new, text)


def find_version_bumps(base: Tree, candidate: Tree, changed: Iterable[str]) -> list[VersionBump]:
    bumps = []
    for path in changed:
        if path in base and path in candidate and _may_declare_version(path):
            pattern = IN_METADATA if path in METADATA else IN_MODULE
            old, new = (pattern.search(tree.text(path)) for tree in (base, candidate))
            if old and new and old[1] != new[1]:
                bumps.append(VersionBump(old[1], new[1]))
    return list(dict.fromkeys(bumps))


def _may_declare_version(path: str) -> bool:
    """A `VERSION` deeper in a package is more likely to be that of a format or a protocol."""
    is_among_tests = not TEST_FOLDERS.isdisjoint(path.split("/")) or path.startswith("test_")
    return path in METADATA or (bool(VERSION_MODULE.fullmatch(path)) and not is_among_tests)
