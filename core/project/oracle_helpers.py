"""Finds the test helpers that a team's oracles import, so that they too come from the base."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout

# The project's syntax may be newer than this interpreter's, so the source is not parsed.
IMPORT = re.compile(r"^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import\b(\s*\([^)]*\)|.*)", re.MULTILINE)


def find_imported_helpers(oracles: Iterable[str], tree: Tree, layout: Layout) -> set[str]:
    """Return the tests and tooling that these files import, directly or through each other.

    The project's own code is left out, because that is what the oracles judge.
    """
    unread = [path for path in oracles if path.endswith(".py")]
    roots = {*layout.import_roots, *map(posixpath.dirname, unread)}
    helpers: set[str] = set()
    while unread:
        for path in _list_possible_imports(unread.pop(), tree, roots):
            if path in tree and path not in helpers and not layout.is_source(path):
                helpers.add(path)
                unread.append(path)
    return helpers


def _list_possible_imports(importer: str, tree: Tree, roots: set[str]) -> Iterator[str]:
    """Yield every path that an import in this file could load, whether it exists or not."""
    source = re.sub(r"\\\r?\n", " ", tree.escaped_text(importer))
    for package, names in IMPORT.findall(source):
        levels_up = len(package) - len(package.lstrip("."))
        folders = [posixpath.join(importer, *[".."] * levels_up)] if levels_up else roots
        # With no names, as in `import *`, the package itself is still loaded.
        for name in re.findall(r"[\w.]+", names) or [""]:
            parts = [part for part in f"{package}.{name}".split(".") if part]
            for folder in folders:
                for length in range(1, len(parts) + 1):
                    module = posixpath.normpath(posixpath.join(folder, *parts[:length]))
                    yield f"{module}.py"
                    yield f"{module}/__init__.py"
