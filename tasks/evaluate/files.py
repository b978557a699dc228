"""A file on disk, or at a revision as `REV:PATH`."""

from dataclasses import dataclass
from pathlib import Path

from patchgate.core.errors import UsageError
from patchgate.core.repository import Repository


@dataclass(frozen=True)
class SourceFile:
    name: str
    path: Path
    revision: str | None
    data: bytes

    @property
    def repository(self) -> Repository:
        return _open_repository_around(self.path)


def read_source(name: str) -> SourceFile:
    revision, colon, rest = name.partition(":")
    if not (colon and revision and rest) or Path(name).exists():
        try:
            return SourceFile(name, Path(name).resolve(), None, Path(name).read_bytes())
        except OSError as error:
            raise _unreadable_error(name, error.strerror) from None
    path = Path(rest).resolve()
    file = _open_repository_around(path).file_at(revision, path)
    if file is None or file.mode == "link":
        raise _unreadable_error(name, f"{revision} has no such file")
    return SourceFile(name, path, revision, file.data)


def _open_repository_around(path: Path) -> Repository:
    # The file's folder may exist only at another revision.
    return Repository.open(next(folder for folder in path.parents if folder.is_dir()))


def _unreadable_error(name: str, cause: str | None) -> UsageError:
    return UsageError(
        "unreadable-file",
        f"{name} cannot be read ({cause}).",
        "Name a file, or one at a revision as in main:agent.yaml. Paths start at this folder.",
    )
