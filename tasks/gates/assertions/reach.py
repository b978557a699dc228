"""Which test files a patch can affect, worked out from their text without parsing any."""

import posixpath
import re
from collections import defaultdict

from .reading.modules import Project

_IMPORT = re.compile(
    rb"^[ \t]*(?:from|import)[ \t][^\n(]*(?:\([^)]*\))?|pytest_plugins[^\])]*", re.MULTILINE
)


def affected(projects: list[Project], changed: list[str]) -> list[str]:
    """The changed test modules, those that import them, and those under a changed conftest."""
    files = {path for project in projects for path in project.test_files}
    pending = [path for path in changed if path in files]
    if not pending:
        return []
    importers: dict[str, set[str]] = defaultdict(set)
    under: dict[str, list[str]] = defaultdict(list)
    for path in files:
        texts = {project.tree[path].data for project in projects if path in project.tree}
        imports = b" ".join(line for text in texts for line in _IMPORT.findall(text))
        for word in set(re.findall(r"\w+", imports.decode(errors="replace"))):
            importers[word].add(path)
        folders = path.split("/")[:-1]
        for depth in range(len(folders) + 1):
            under["/".join(folders[:depth])].append(path)
    found: set[str] = set()
    while pending:
        path = pending.pop()
        if path not in found:
            found.add(path)
            folder, name = posixpath.split(path.removesuffix(".py"))
            if name in ("conftest", "__init__"):
                pending += under.pop(folder, [])
            pending += importers.pop(posixpath.basename(folder) if name == "__init__" else name, [])
    return sorted(found)
