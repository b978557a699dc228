"""Libraries' source distributions, fetched once."""

import shutil
import tarfile
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from patchgate.containers.local.uv_process import uv_program
from patchgate.core.folders import cache_folder

from .processes import require

CACHE = cache_folder() / "benchmarks"
GIT = (
    *("git", "-c", "user.name=bench", "-c", "user.email=bench@example.invalid"),
    *("-c", "commit.gpgsign=false", "-c", "core.autocrlf=false"),
)


@dataclass(frozen=True)
class Release:
    package: str
    version: str

    def __str__(self) -> str:
        return f"{self.package}-{self.version}"

    def archive(self) -> Path:
        def fetch(folder: Path) -> None:
            # pip would run the archive's build backend to read its metadata. unearth only fetches.
            wanted = ["--no-binary", f"{self.package}=={self.version}", "--download", folder]
            require([uv_program(), "tool", "run", "unearth", *wanted])

        return next(made_once(CACHE / "archives" / str(self), fetch).glob("*.tar.gz"))

    def unpack(self, folder: Path) -> None:
        with tarfile.open(self.archive()) as archive, tempfile.TemporaryDirectory() as scratch:
            archive.extractall(scratch, filter="data")
            shutil.copytree(next(Path(scratch).iterdir()), folder, dirs_exist_ok=True)

    def repository(self) -> Path:
        """The release as the only commit of `main`. It is shared, so nothing may edit it."""

        def create(folder: Path) -> None:
            self.unpack(folder)
            commit_all(folder)

        return made_once(CACHE / "repositories" / str(self), create)

    def text(self, path: str) -> str:
        return (self.repository() / path).read_bytes().decode()


def made_once(folder: Path, make: Callable[[Path], None]) -> Path:
    """Fills the folder unless an earlier run finished doing so."""
    done = Path(f"{folder}.done")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{folder}.lock"):
        if not (done.exists() and folder.exists()):
            done.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            make(folder)
            done.touch()
    return folder


def commit_all(folder: Path) -> None:
    require([*GIT, "init", "--initial-branch", "main"], folder)
    require([*GIT, "add", "--all", "--force"], folder)
    require([*GIT, "commit", "--message", "Base"], folder)
