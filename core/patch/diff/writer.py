"""Describes changes as a diff."""

import difflib
import io

from patchgate.core.patch.scratch import scratch_repository
from patchgate.core.patch.tree import Changes, File, Tree


def write_patch(base: Tree, changes: Changes, prefix: str = "") -> bytes:
    """Return the changes as `git diff --binary` writes them.

    `prefix` is where the base lies in its repository. `git apply` takes paths from the
    repository's root, and in a subfolder it silently skips those that lie elsewhere.
    """
    with scratch_repository() as scratch:
        scratch.stage({prefix + path: base[path] for path in changes if path in base})
        before = scratch.git.run("write-tree").decode().strip()
        scratch.stage({prefix + path: file for path, file in changes.items()})
        # A changed `.gitattributes` must not make git write a text file's change as binary data.
        (scratch.git_folder / "info").mkdir()
        (scratch.git_folder / "info/attributes").write_text("* !diff\n", encoding="utf-8")
        return scratch.git.run("diff-index", "--cached", "--patch", "--binary", before)


def count_changed_lines(base: Tree, changes: Changes) -> int:
    """Count the added and the removed lines together."""
    count = 0
    for path, file in changes.items():
        matcher = difflib.SequenceMatcher(None, _read_lines(base.get(path)), _read_lines(file))
        for action, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
            if action != "equal":
                count += (old_stop - old_start) + (new_stop - new_start)
    return count


def _read_lines(file: File | None) -> list[bytes]:
    return io.BytesIO(file.data).readlines() if file else []
