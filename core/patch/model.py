"""A candidate's change, however it arrived: as a file, a revision or a working tree."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from patchgate.core.digest import digest_of
from patchgate.core.patch.surroundings import Surroundings
from patchgate.core.patch.tree import Changes


@dataclass(frozen=True)
class Defect:
    """Why a patch cannot be applied.

    The ownership gate reports a path that leaves the repository, and the build gate reports the
    rest. A conflict with the base is not the patch's fault, so it is inconclusive.
    """

    kind: Literal["leaves-repository", "does-not-apply", "conflict"]
    path: str
    message: str
    line: int | None = None


@dataclass(frozen=True)
class Patch:
    """What a candidate changes.

    A patch applies whole or not at all, so with any defect `changes` is empty.
    """

    name: str
    changes: Changes = field(default_factory=dict)
    defects: tuple[Defect, ...] = ()
    repairs: tuple[str, ...] = ()
    commit: str | None = None
    surroundings: Surroundings | None = None
    """The repository's CI files, for a project in a subfolder."""

    @property
    def is_empty(self) -> bool:
        changes_outside = self.surroundings and self.surroundings.changes
        return not (self.changes or self.defects or changes_outside)

    @cached_property
    def digest(self) -> str:
        files = {path: file and (file.mode, file.digest) for path, file in self.changes.items()}
        around = [self.surroundings.model_dump()] if self.surroundings else []
        return digest_of(files, [vars(defect) for defect in self.defects], *around)
