"""Git LFS pointers, and what stands in a tree for content that could not be had."""

import re
from dataclasses import dataclass

from patchgate.core.errors import CannotJudge
from patchgate.core.patch.tree import File, Tree

POINTER = re.compile(rb"version https://\S+\noid sha256:([0-9a-f]{64})\nsize (\d{1,20})\n")
PLACEHOLDER = b"patchgate does not have the Git LFS content of this file.\n"


@dataclass(frozen=True)
class Pointer:
    sha256: str
    size: int


def read_pointer(file: File) -> Pointer | None:
    found = POINTER.fullmatch(file.data) if file.mode != "link" else None
    return Pointer(found[1].decode(), int(found[2])) if found else None


def make_placeholder(pointer: File) -> File:
    return File(PLACEHOLDER + pointer.data, pointer.mode)


def list_placeholders(tree: Tree) -> list[str]:
    return [path for path, file in tree.items() if file.data.startswith(PLACEHOLDER)]


def missing_content_error(path: str) -> CannotJudge:
    return CannotJudge(
        "lfs-content-missing",
        f"{path} is needed, but its Git LFS content is not in the sandbox.",
        "Fetch it for the base and the candidate with `git lfs fetch origin BASE HEAD`. If it is "
        "here already, it did not fit: raise limits.disk-mb and limits.memory-mb.",
    )
