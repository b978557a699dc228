"""Reads which names a project's docs, examples, tests and packaging mention."""

import re

from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout

DOCUMENT_ENDINGS = (".md", ".rst", ".txt", ".pyi", ".toml", ".cfg")
MAX_FILE_BYTES = 2_000_000
PACKAGING = ("pyproject.toml", "setup.cfg", "setup.py")
ENTRY_POINT = re.compile(rb"""= *["']?([\w.]+:\w+)""")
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


def read_words(tree: Tree, layout: Layout) -> set[str]:
    text = b"\n".join(list_documents(tree, layout))
    return {word.decode() for word in set(WORD.findall(text))}
