"""The checks that every candidate's changes go through, however they arrived."""

from collections.abc import Iterable, Iterator

from patchgate.core.patch.diff.paths import parents, printable, way_out
from patchgate.core.patch.limits import MAX_PATH_BYTES, Budget, check_path
from patchgate.core.patch.model import Defect, Patch
from patchgate.core.patch.tree import Changes, Tree


def patch_from_changes(
    name: str, changes: Changes, base: Tree, repairs: Iterable[str] = ()
) -> Patch:
    size = sum(len(file.data) for file in changes.values() if file)
    Budget().charge(files=len(changes), size=size)
    for path in changes:
        check_path(path)
    defects = tuple(_defects(changes, base.with_changes(changes)))
    return Patch(name, {} if defects else changes, defects, tuple(repairs))


def leaves(path: str, how: str) -> Defect:
    return Defect("leaves-repository", printable(path), printable(f"{path} {how}"))


def misfit(path: str, message: str, line: int | None = None) -> Defect:
    return Defect("does-not-apply", printable(path), printable(message), line)


def through_link(path: str, link: str) -> Defect:
    return leaves(path, f"would be written through the link {link}")


def _defects(changes: Changes, after: Tree) -> Iterator[Defect]:
    folders = {folder for path in after for folder in parents(path)}
    for path, file in changes.items():
        if file is None:
            continue
        blocker = next((folder for folder in parents(path) if folder in after), None)
        if how := way_out(path):
            yield leaves(path, how)
        elif "\0" in path or {"", "."}.intersection(path.split("/")):
            yield misfit(path, f"{path!r} is not a file name")
        elif blocker and after[blocker].mode == "link":
            yield through_link(path, blocker)
        elif blocker:
            yield misfit(path, f"{path} needs a folder where the file {blocker} is")
        elif path in folders and file.mode != "link":
            yield misfit(path, f"{path} is a folder, and cannot also be a file")
        elif path in folders:
            yield leaves(path, "would be a link with files beneath it")
        elif file.mode == "link" and not _is_link_target(file.data):
            yield misfit(path, f"the link {path} has no usable target")


def _is_link_target(target: bytes) -> bool:
    return 0 < len(target) <= MAX_PATH_BYTES and b"\0" not in target
