"""Requirements files, in pip's format."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from patchgate.containers.environment.needs.declared import (
    Declared,
    lines,
    normal,
    read_declaration,
)
from patchgate.containers.environment.needs.selection import TOOLS
from patchgate.core.patch.tree import Tree
from patchgate.core.user_files.typed_paths import normalize_path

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
            path = posixpath.normpath(posixpath.join(folder, normalize_path(include[1])))
            if path in tree and path not in seen and len(seen) < 100:
                seen.add(path)
                included = lines(_without_tools_needs(read_declaration(tree, path)))
                yield from expand(tree, included, posixpath.dirname(path), seen)
        elif not (line := EDITABLE.sub("", line)).startswith("-"):
            yield re.sub(r"\s+--.*", "", line)


def _without_tools_needs(text: str) -> str:
    """A compiled file says under each pin what asked for it, which may be only a linter."""
    blocks = re.split(r"\n(?=\S)", text)
    names = [normal(re.split(r"[^\w.-]", block)[0]) for block in blocks]
    askers = [set(map(normal, re.findall(r"[^\s#]+", b.partition("# via")[2]))) for b in blocks]
    unwanted = set(filter(TOOLS.fullmatch, names))
    dropped: set[int] = set()
    while more := {i for i, via in enumerate(askers) if via and via <= unwanted} - dropped:
        dropped |= more
        unwanted |= {names[i] for i in more}
    return "\n".join(block for i, block in enumerate(blocks) if i not in dropped)
