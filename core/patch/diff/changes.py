"""The checks that every candidate's changes go through, however they arrived."""

from collections.abc import Iterable, Iterator

from patchgate.core.patch.diff.paths import describe_way_out, make_printable, parents
from patchgate.core.patch.limits import MAX_PATH_BYTES, SizeBudget, check_path
from patchgate.core.patch.model import Defect, Patch
from patchgate.core.patch.tree import Changes, Tree


def patch_from_changes(
    name: str, changes: Changes, base: Tree, repairs: Iterable[str] = ()
) -> Patch:
    """Check the limits and the paths. With any defect, the Patch has no changes."""
    size = sum(len(file.data) for file in changes.values() if file)
    SizeBudget().charge(files=len(changes), size=size)
    for path in changes:
        check_path(path)
    defects = tuple(find_path_defects(changes, base))
    return Patch(name, {} if defects else changes, defects, tuple(repairs))


def describe_escape(path: str, how: str) -> Defect:
    return Defect("leaves-repository", make_printable(path), make_printable(f"{path} {how}"))


def describe_mismatch(path: str, message: str, line: int | None = None) -> Defect:
    return Defect("does-not-apply", make_printable(path), make_printable(message), line)


def describe_link_escape(path: str, link: str) -> Defect:
    return describe_escape(path, f"would be written through the link {link}")


def find_path_defects(changes: Changes, base: Tree) -> Iterator[Defect]:
    """Yield a defect for each changed file that cannot be written inside the project."""
    after = base.with_changes(changes)
    folders = {folder for path in after for folder in parents(path)}
    for path, file in changes.items():
        if file is None:
            continue
        blocker = next((folder for folder in parents(path) if folder in after), None)
        if how := describe_way_out(path):
            yield describe_escape(path, how)
        elif "\0" in path or {"", "."}.intersection(path.split("/")):
            yield describe_mismatch(path, f"{path!r} is not a file name")
        elif blocker and after[blocker].mode == "link":
            yield describe_link_escape(path, blocker)
        elif blocker:
            yield describe_mismatch(path, f"{path} needs a folder where the file {blocker} is")
        elif path in folders and file.mode != "link":
            yield describe_mismatch(path, f"{path} is a folder, and cannot also be a file")
        elif path in folders:
            yield describe_escape(path, "would be a link with files beneath it")
        elif file.mode == "link" and not _is_link_target(file.data):
            yield describe_mismatch(path, f"the link {path} has no usable target")


def _is_link_target(target: bytes) -> bool:
    return 0 < len(target) <= MAX_PATH_BYTES and b"\0" not in target
