"""A folder with one patch file per candidate."""

from pathlib import Path
from typing import Literal

from patchgate.core.errors import UsageError
from patchgate.core.patch.diff import read_patch
from patchgate.core.patch.tree import Tree
from patchgate.tasks.generate.candidates import read_patch_file
from patchgate.tasks.generate.interface import (
    CandidateOrder,
    Draft,
    Generator,
    GeneratorContext,
    RepairRequest,
)

PATCH_SUFFIXES = (".diff", ".patch", ".eml", ".mbox")
# Notes often lie beside patches, so these are candidates only when they hold a diff.
TEXT_SUFFIXES = (".md", ".txt", "")


class Folder(Generator):
    source: Literal["folder"] = "folder"
    path: str
    subfolder: str = ""

    def orders(self) -> list[CandidateOrder]:
        if files := list_patch_files(Path(self.path)):
            return [CandidateOrder(name=file.name, subject=str(file)) for file in files]
        raise _no_patches_error(f"{self.path} holds no patch files")

    def draft(
        self, order: CandidateOrder, context: GeneratorContext, feedback: RepairRequest | None
    ) -> Draft:
        data = read_patch_file(Path(order.subject))
        return Draft(read_patch(order.name, data, context.base, self.subfolder))


def list_patch_files(folder: Path) -> list[Path]:
    try:
        files = sorted(path for path in folder.iterdir() if path.is_file())
    except OSError as error:
        raise _no_patches_error(f"{folder} cannot be read as a folder ({error.strerror})") from None
    return [path for path in files if path.name[0] != "." and _is_patch(path)]


def _is_patch(path: Path) -> bool:
    if path.suffix.lower() not in TEXT_SUFFIXES:
        return path.suffix.lower() in PATCH_SUFFIXES
    try:
        read_patch(path.name, read_patch_file(path), Tree({}))
    except UsageError as error:
        return error.slug != "not-a-patch"
    return True


def _no_patches_error(cause: str) -> UsageError:
    return UsageError(
        "no-patches", f"{cause}.", "Name a folder with one .diff or .patch file per candidate."
    )
