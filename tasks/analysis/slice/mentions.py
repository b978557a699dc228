"""Reads which names a project's docs, examples and tests mention."""

import re

from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout

DOCUMENT_ENDINGS = (".md", ".rst", ".txt", ".pyi", ".toml", ".cfg")
MAX_FILE_BYTES = 2_000_000
WORD = re.compile(rb"[A-Za-z]\w+")


def list_documents(tree: Tree, layout: Layout) -> list[bytes]:
    """Return the contents of the docs, and of all Python that is not the product's own."""
    return [
        file.data
        for path, file in tree.items()
        if path.endswith(DOCUMENT_ENDINGS) or (path.endswith(".py") and not layout.is_source(path))
        if len(file.data) <= MAX_FILE_BYTES
    ]


def read_words(tree: Tree, layout: Layout) -> set[str]:
    text = b"\n".join(list_documents(tree, layout))
    return {word.decode() for word in set(WORD.findall(text))}
