"""Reads an agent's edits, without the files that it and its tools left behind."""

import base64
import posixpath
import re

from pathspec import GitIgnoreSpec

from patchgate.containers.projects import BATCH_BYTES
from patchgate.containers.protocol.agent import ListEditedFiles, ReadFiles
from patchgate.containers.sandbox import Guest
from patchgate.core.patch.limits import (
    MAX_PATCH_BYTES,
    SizeBudget,
    patch_too_large_error,
    split_by_size,
)
from patchgate.core.patch.tree import File, Tree
from patchgate.core.repository.disk import LEFT_BY_TOOLS

LEFT_BY_AGENTS = re.compile(r"\.aider.*|.+\.traj\.json|\.coverage\..+")


def read_edits(guest: Guest, base: Tree) -> dict[str, File | None]:
    sizes = guest.call(ListEditedFiles())
    is_left_over = _LeftoverFilter(base, list(sizes))
    kept = {
        p: size for p, size in sizes.items() if p in base or not (size is None or is_left_over(p))
    }
    present = {path: size for path, size in kept.items() if size is not None}
    SizeBudget().charge(files=len(kept))
    if sum(present.values()) > MAX_PATCH_BYTES:
        raise patch_too_large_error(f"has more than {MAX_PATCH_BYTES >> 20} MB of edited files")
    edits: dict[str, File | None] = dict.fromkeys(kept)
    for names in split_by_size(present, BATCH_BYTES):
        for path, (mode, data) in guest.call(ReadFiles(paths=names)).items():
            edits[path] = File(base64.b64decode(data), mode)
    return edits


class _LeftoverFilter:
    """Tells which new files are mere leftovers.

    It goes by the base's ignore files, since the agent's own could hide a file that its patch
    needs.
    """

    def __init__(self, base: Tree, new_paths: list[str]) -> None:
        self._environments = tuple(
            path.removesuffix("pyvenv.cfg") for path in new_paths if path.endswith("/pyvenv.cfg")
        )
        self._ignored = {
            path.removesuffix(".gitignore"): GitIgnoreSpec.from_lines(
                base.escaped_text(path).splitlines()
            )
            for path in base
            if posixpath.basename(path) == ".gitignore"
        }

    def __call__(self, path: str) -> bool:
        patterns = (LEFT_BY_TOOLS, LEFT_BY_AGENTS)
        if any(pattern.fullmatch(name) for name in path.split("/") for pattern in patterns):
            return True
        nearest_first = sorted(filter(path.startswith, self._ignored), key=len, reverse=True)
        rulings = (self._ignored[at].check_file(path[len(at) :]).include for at in nearest_first)
        is_ignored = next((ruling for ruling in rulings if ruling is not None), False)
        return is_ignored or path.startswith(self._environments)
