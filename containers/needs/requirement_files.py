"""Requirements files, in pip's format."""

import codecs
import posixpath
import re
from collections.abc import Iterable, Iterator

from ...core.tree import Tree
from .declared import Declared, lines

FILE = re.compile(
    r"((tests?|testing|ci)/)?[\w.-]*(requirements?|reqs)[\w.-]*\.(txt|in|pip)"
    r"|(requirements|reqs)/[\w.-]+\.(txt|in|pip)"
)
INCLUDE = re.compile(r"(?:-r|--requirement)[\s=]*(\S+)")
EDITABLE = re.compile(r"^(-e|--editable)[\s=]*")


def read_requirement_files(tree: Tree, declared: Declared) -> None:
    """Each file is a group of its name. A compiled file stands in for its source."""
    for path in filter(FILE.fullmatch, tree):
        stem, suffix = posixpath.splitext(path)
        if suffix != ".in" or f"{stem}.txt" not in tree:
            declared.groups[stem] += file_lines(tree, path)


def file_lines(tree: Tree, path: str) -> list[str]:
    return list(expand(tree, [f"-r {path}"]))


def expand(
    tree: Tree, written: Iterable[str], folder: str = "", seen: set[str] | None = None
) -> Iterator[str]:
    """Follows includes and drops options: the index is the operator's to choose."""
    seen = set() if seen is None else seen
    for line in written:
        if include := INCLUDE.match(line):
            path = posixpath.normpath(posixpath.join(folder, include[1]))
            if path in tree and path not in seen and len(seen) < 100:
                seen.add(path)
                yield from expand(tree, lines(_text(tree, path)), posixpath.dirname(path), seen)
        elif not (line := EDITABLE.sub("", line)).startswith("-"):
            yield re.sub(r"\s+--.*", "", line)


def _text(tree: Tree, path: str) -> str:
    data = tree[path].data
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):  # PowerShell's `pip freeze >`.
        return data.decode("utf-16", "replace")
    return tree.text(path)
