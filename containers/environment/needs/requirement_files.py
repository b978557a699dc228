"""Reads requirements files, which are in pip's format."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from patchgate.containers.environment.needs.declared import (
    Declared,
    get_lines,
    normalize_name,
    read_declaration,
)
from patchgate.containers.environment.needs.selection import DEVELOPER_TOOLS
from patchgate.core.patch.tree import Tree
from patchgate.core.user_files.typed_paths import normalize_path

REQUIREMENTS_FILE = re.compile(
    r"((tests?|testing|ci)/)?"
    r"([\w.-]*(requirements?|reqs)[\w.-]*|(requirements|reqs)/[\w.-]+)\.(txt|in|pip)"
)
INCLUDE = re.compile(r"(?:-r|--requirement)[\s=]*(\S+)")
EDITABLE = re.compile(r"^(-e|--editable)[\s=]*")
MAX_INCLUDED_FILES = 100


def read_requirement_files(tree: Tree, declared: Declared) -> None:
    """Make each file a group. Where a compiled `.txt` exists, its `.in` source is ignored."""
    for path in filter(REQUIREMENTS_FILE.fullmatch, tree):
        stem, suffix = posixpath.splitext(path)
        if suffix != ".in" or f"{stem}.txt" not in tree:
            declared.groups[stem] += read_requirement_file(tree, path)


def read_requirement_file(tree: Tree, path: str) -> list[str]:
    return list(expand_lines(tree, [f"-r {path}"]))


def expand_lines(
    tree: Tree, written: Iterable[str], folder: str = "", seen: set[str] | None = None
) -> Iterator[str]:
    """Follow includes, and drop options, since only the operator may choose the index."""
    seen = set() if seen is None else seen
    for line in written:
        if include := INCLUDE.match(line):
            path = posixpath.normpath(posixpath.join(folder, normalize_path(include[1])))
            if path in tree and path not in seen and len(seen) < MAX_INCLUDED_FILES:
                seen.add(path)
                included = get_lines(_drop_pins_for_tools(read_declaration(tree, path)))
                yield from expand_lines(tree, included, posixpath.dirname(path), seen)
        elif not (line := EDITABLE.sub("", line)).startswith("-"):
            yield re.sub(r"\s+--.*", "", line)


def _drop_pins_for_tools(text: str) -> str:
    """Drop the pins of a compiled file that only developer tools asked for.

    Under each pin, a `# via` comment names what asked for it. Dropping one pin can leave another
    without a purpose, so this repeats until nothing changes.
    """
    blocks = re.split(r"\n(?=\S)", text)
    names = [normalize_name(re.split(r"[^\w.-]", block)[0]) for block in blocks]
    dependents = [_read_via_comment(block) for block in blocks]
    unwanted = set(filter(DEVELOPER_TOOLS.fullmatch, names))
    dropped: set[int] = set()
    while more := {i for i, via in enumerate(dependents) if via and via <= unwanted} - dropped:
        dropped |= more
        unwanted |= {names[i] for i in more}
    return "\n".join(block for i, block in enumerate(blocks) if i not in dropped)


def _read_via_comment(block: str) -> set[str]:
    return set(map(normalize_name, re.findall(r"[^\s#]+", block.partition("# via")[2])))
