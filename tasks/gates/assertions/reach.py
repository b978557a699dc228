"""Which test files a patch can affect, worked out from their text without parsing any."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from patchgate.tasks.gates.assertions.reading.modules import Project

_IMPORT = re.compile(
    rb"^[ \t]*(?:from|import)[ \t][^\n(]*(?:\([^)]*\))?|pytest_plugins[^\])]*", re.MULTILINE
)


class Reach:
    def __init__(self, sides: Sequence[Project]) -> None:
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

    def dependents(self, changed: list[str]) -> set[str]:
        """Those that import a changed test module, or lie under a changed conftest file."""
        pending = [key for path in changed if path in self.files for key in _keys(path)]
        found, seen = set(), set()
        while pending:
            if (key := pending.pop()) not in seen:
                seen.add(key)
                found.update(users := self._links.get(key, []))
                pending += (each for path in users for each in _keys(path))
        return found


def _keys(path: str) -> Iterator[tuple[str, str]]:
    folder, name = posixpath.split(path.removesuffix(".py"))
    if name in ("conftest", "__init__"):
        yield "folder", folder
    yield "word", posixpath.basename(folder) if name == "__init__" else name
