"""Splits a patch's source changes into edits that can be undone one at a time."""

from collections.abc import Collection, Iterator
from difflib import SequenceMatcher
from typing import NamedTuple

from patchgate.core.patch.tree import Changes, File, Tree

# Neighbouring one-line edits may have nothing to do with each other, so a short run is split up.
MAX_LINES_SPLIT_UP = 4
# Matching lines is quadratic. A longer file is generated data, and counts as one hunk.
MAX_LINES_MATCHED = 15_000


class SourceHunk(NamedTuple):
    """Lines of the base, and the lines that replace them on the candidate. They count from zero."""

    path: str
    old: range
    new: range


def find_hunks(base: Tree, candidate: Tree, paths: list[str]) -> Iterator[SourceHunk]:
    for path in paths:
        if path not in base or path not in candidate:
            continue
        before, after = _read_lines(base, path), _read_lines(candidate, path)
        if max(len(before), len(after)) > MAX_LINES_MATCHED:
            yield SourceHunk(path, range(len(before)), range(len(after)))
            continue
        matcher = SequenceMatcher(None, before, after, autojunk=False)
        for tag, old_start, old_end, new_start, new_end in matcher.get_opcodes():
            if tag == "equal":
                continue
            old, new = range(old_start, old_end), range(new_start, new_end)
            if len(old) == len(new) <= MAX_LINES_SPLIT_UP:
                for offset in range(len(old)):
                    yield SourceHunk(path, old[offset : offset + 1], new[offset : offset + 1])
            else:
                yield SourceHunk(path, old, new)


def undo_hunks(hunks: Collection[SourceHunk], base: Tree, candidate: Tree) -> Changes:
    """Return the candidate's files with these hunks taken back."""
    paths = {hunk.path for hunk in hunks}
    before, files = (
        {path: _read_lines(tree, path) for path in paths} for tree in (base, candidate)
    )
    # The last hunk goes first, so that the others' line numbers stay true.
    for path, old, new in sorted(hunks, key=lambda hunk: -hunk.new.start):
        files[path][new.start : new.stop] = before[path][old.start : old.stop]
    return {path: File(b"".join(lines)) for path, lines in files.items()}


def _read_lines(tree: Tree, path: str) -> list[bytes]:
    return [line + b"\n" for line in tree[path].data.splitlines()]
