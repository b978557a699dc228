"""Finds the test files that a patch can affect, from their text alone.

Parsing needs a sandbox and costs far more than a search. A file that is included by mistake is only
read in vain, so any word of an import counts as a module's name.
"""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from patchgate.tasks.analysis.testcode.modules import TestCode

_IMPORT = re.compile(
    rb"^[ \t]*(?:from|import)[ \t][^\n(]*(?:\([^)]*\))?|pytest_plugins[^\])]*", re.MULTILINE
)


class ImportGraph:
    def __init__(self, sides: Sequence[TestCode]) -> None:
        self._sides = sides
        self.files = {path for side in sides for path in side.test_files}

    @cached_property
    def _links(self) -> dict[tuple[str, str], list[str]]:
        """Test files by each word of their imports, and by each folder that they lie under."""
        links = defaultdict(list)
        for path in self.files:
            texts = {side.tree[path].data for side in self._sides if path in side.tree}
            imports = b" ".join(line for text in texts for line in _IMPORT.findall(text))
            for word in set(re.findall(r"\w+", imports.decode(errors="replace"))):
                links["word", word].append(path)
            folders = path.split("/")[:-1]
            for depth in range(len(folders) + 1):
                links["folder", "/".join(folders[:depth])].append(path)
        return links

    def find_dependents(self, changed: list[str]) -> set[str]:
        """Return the test files that import a changed module or lie under a changed conftest."""
        pending = [key for path in changed if path in self.files for key in _list_link_keys(path)]
        found, seen = set(), set()
        while pending:
            if (key := pending.pop()) not in seen:
                seen.add(key)
                found.update(users := self._links.get(key, []))
                pending += (each for path in users for each in _list_link_keys(path))
        return found


def _list_link_keys(path: str) -> Iterator[tuple[str, str]]:
    folder, name = posixpath.split(path.removesuffix(".py"))
    if name in ("conftest", "__init__"):
        yield "folder", folder
    yield "word", posixpath.basename(folder) if name == "__init__" else name
