"""Stands in for a submodule whose files are not at hand, so that moving it is still a change."""

from .tree import File

GITLINK = "160000"
POINTER = ".submodule-commit"


def pointer_to(folder: str, commit: str) -> dict[str, File]:
    return {f"{folder}/{POINTER}": File(f"Subproject commit {commit}\n".encode())}
