"""A patch's source changes as hunks that can be undone one at a time."""

from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from patchgate.core.patch.tree import Changes, File, Tree

LONGEST_SPLIT = 4


class Hunk(NamedTuple):
    """Lines count from zero."""

    path: str
    old: range
    new: range


def hunks_between(base: Tree, candidate: Tree, paths: list[str]) -> Iterator[Hunk]:
    for path in paths:
        if path in base and path in candidate:
            matcher = SequenceMatcher(
                None, _lines(base, path), _lines(candidate, path), autojunk=False
            )
            for tag, a, b, c, d in matcher.get_opcodes():
                if tag != "equal" and b - a == d - c <= LONGEST_SPLIT:
                    # Neighbouring one-line edits may have nothing to do with each other.
                    yield from (
                        Hunk(path, range(a + i, a + i + 1), range(c + i, c + i + 1))
                        for i in range(b - a)
                    )
                elif tag != "equal":
                    yield Hunk(path, range(a, b), range(c, d))


def undone(hunks: Collection[Hunk], base: Tree, candidate: Tree) -> Changes:
    """The candidate's files with these hunks taken back."""
    files = {hunk.path: _lines(candidate, hunk.path) for hunk in hunks}
    for path, old, new in sorted(hunks, key=lambda hunk: -hunk.new.start):
        files[path][new.start : new.stop] = _lines(base, path)[old.start : old.stop]
    return {path: File(b"".join(lines)) for path, lines in files.items()}


def _lines(tree: Tree, path: str) -> list[bytes]:
    return [line + b"\n" for line in tree[path].data.splitlines()]
