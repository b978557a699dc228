"""Reads which names a project's docs, examples, tests and packaging mention."""

import re
from collections.abc import Iterable
from functools import cached_property

from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout

DOCUMENT_ENDINGS = (".md", ".rst", ".txt", ".pyi", ".toml", ".cfg")
MAX_FILE_BYTES = 2_000_000
PACKAGING = ("pyproject.toml", "setup.cfg", "setup.py")
ENTRY_POINT = re.compile(rb"""= *["']?([\w.]+:\w+)""")
WHOLE_MODULE = re.compile(
    rb"(?:automodule::|^:::) +([\w.]+)(?![\w.]|.*(?:\n +:.*)*?\n +:members: +\w)", re.MULTILINE
)
"""Sphinx and mkdocstrings write the manual of such a module, unless its members are listed."""
SCRIPTS = re.compile(rb"console.scripts|(?:project|poetry)\.scripts|^scripts[ .]", re.MULTILINE)
WORD = re.compile(rb"[A-Za-z]\w+")


def list_documents(tree: Tree, layout: Layout) -> list[bytes]:
    """Return the contents of the docs, and of all Python that is not the product's own."""
    return [
        file.data
        for path, file in tree.items()
        if path.endswith(DOCUMENT_ENDINGS) or (path.endswith(".py") and not layout.is_source(path))
        if len(file.data) <= MAX_FILE_BYTES
    ]


def list_entry_points(tree: Tree) -> set[str]:
    """Return the keys, such as `shop.cli:main`, of the functions that the packaging exposes."""
    texts = (tree[path].data for path in PACKAGING if path in tree)
    return {key.decode() for text in texts for key in ENTRY_POINT.findall(text)}


class Mentions:
    """Reads each part when it is first asked for."""

    def __init__(self, tree: Tree, layout: Layout) -> None:
        self._tree = tree
        self._layout = layout

    @cached_property
    def anywhere(self) -> set[str]:
        return _list_words(list_documents(self._tree, self._layout))

    @cached_property
    def for_users(self) -> set[str]:
        """The words of the docs and examples, without those of the tests."""
        return _list_words(self._manuals)

    @cached_property
    def documented_modules(self) -> set[str]:
        return {name.decode() for text in self._manuals for name in WHOLE_MODULE.findall(text)}

    @cached_property
    def entry_points(self) -> set[str]:
        return list_entry_points(self._tree)

    @cached_property
    def installs_a_command(self) -> bool:
        tree = self._tree
        return any(SCRIPTS.search(tree[path].data) for path in PACKAGING if path in tree)

    def count_in_all_files(self, name: str) -> int:
        """Any file may name a function for a server to call, as a Procfile does."""
        word = re.compile(rb"\b%s\b" % re.escape(name.encode()))
        return sum(len(word.findall(file.data)) for file in self._tree.values())

    @cached_property
    def _manuals(self) -> list[bytes]:
        files = {path: file for path, file in self._tree.items() if not self._layout.is_test(path)}
        return list_documents(Tree(files), self._layout)


def _list_words(texts: Iterable[bytes]) -> set[str]:
    return {word.decode() for word in set(WORD.findall(b"\n".join(texts)))}
