"""Carries a branch's changes over to a base that has moved on, leaving the repository alone."""

import tempfile
from collections.abc import Mapping
from pathlib import Path

from ..tree import File, Tree
from .git import Git


def merged(
    fork: Tree, ours: Tree, theirs: Tree, renames: Mapping[str, str]
) -> tuple[dict[str, File | None], list[str]]:
    """What merging `theirs` changes in `ours`, and the paths that conflict.

    `renames` are those of one side, of files that the other has kept in place.
    """
    fork, result, theirs = (_moved(tree, renames) for tree in (fork, ours, theirs))
    changes: dict[str, File | None] = {}
    conflicts = []
    for path, new in fork.changes_to(theirs).items():
        old, current = fork.get(path), result.get(path)
        if current in (old, new):
            changes[path] = new
        elif old and current and new and (both := _three_way(old, current, new)):
            changes[path] = both
        else:
            conflicts.append(path)
    return ours.changes_to(result.with_changes(changes)), conflicts


def _moved(tree: Tree, renames: Mapping[str, str]) -> Tree:
    moves = {old: new for old, new in renames.items() if old in tree and new not in tree}
    return Tree({moves.get(path, path): file for path, file in tree.items()})


def _three_way(old: File, current: File, new: File) -> File | None:
    if "link" in (old.mode, current.mode, new.mode):
        return None
    with tempfile.TemporaryDirectory() as folder:
        for name, file in {"current": current, "old": old, "new": new}.items():
            Path(folder, name).write_bytes(file.data)
        text = Git(Path(folder)).ask("merge-file", "--quiet", "current", "old", "new")
        data = Path(folder, "current").read_bytes()
    return None if text is None else File(data, current.mode if new.mode == old.mode else new.mode)
