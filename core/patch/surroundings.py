"""What guards a project from outside its folder, when that is a subfolder of a repository."""

from patchgate.core.models.base import Model
from patchgate.core.patch.tree import File, Mode


class OutsideFile(Model):
    text: str
    mode: Mode = "file"

    def as_file(self) -> File:
        return File(self.text.encode(), self.mode)


class Surroundings(Model):
    """The repository's CI definitions and what they call, by their paths from its root."""

    prefix: str
    """The project's folder from the repository's root, such as `lib/`."""
    files: dict[str, OutsideFile] = {}
    """The files as the base has them."""
    changes: dict[str, OutsideFile | None] = {}
    """What the candidate makes of them. None deletes."""
