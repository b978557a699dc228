"""Turns git's trees and blobs into files."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from patchgate.core.git import Git
from patchgate.core.patch.limits import SizeBudget
from patchgate.core.patch.submodule import GITLINK, make_pointer
from patchgate.core.patch.tree import GIT_MODES, File


@dataclass(frozen=True)
class GitEntry:
    path: str
    mode: str
    object_id: str


@dataclass
class Objects:
    """Reads a repository's objects.

    Each blob is read once, so that the base, its tip and the candidate share their bytes.
    """

    git: Git
    blobs: dict[str, bytes] = field(default_factory=dict)

    def list_submodules(self, commit: str) -> list[str]:
        """List the submodules that the commit has, and those that the index has."""
        records = self.git.records("ls-tree", "-r", commit)
        records += self.git.records("ls-files", "--stage")
        return [record.split("\t", 1)[1] for record in records if record.startswith(GITLINK)]

    def commit(self, commit: str, budget: SizeBudget, *paths: str) -> dict[str, File]:
        """Return a commit's files under git's folder, or only those at these paths."""
        entries = []
        for record in self.git.records("ls-tree", "-r", commit, "--", *paths):
            details, path = record.split("\t", 1)
            mode, _, object_id = details.split()
            entries.append(GitEntry(path, mode, object_id))
        return self.files(entries, budget)

    def files(self, entries: list[GitEntry], budget: SizeBudget) -> dict[str, File]:
        self._read([entry.object_id for entry in entries if entry.mode != GITLINK], budget)
        files = {}
        for entry in entries:
            if entry.mode == GITLINK:
                files |= self._submodule_files(entry, budget)
            else:
                mode = GIT_MODES.get(entry.mode, "file")
                files[entry.path] = File(self.blobs[entry.object_id], mode)
        return files

    def submodule(self, path: str) -> "Objects | None":
        """Return the repository that is checked out at this path, if any."""
        folder = self.git.folder / path
        checked_out = folder.resolve() == folder and Path(folder, ".git").exists()
        return Objects(Git(folder), self.blobs) if checked_out else None

    def list_submodule_repositories(self) -> list[Path]:
        """List where git keeps the submodules, checked out or not, and nested ones too."""
        # A linked worktree has submodules of its own, beside those of the main one.
        homes = self.git.ask("rev-parse", "--git-dir", "--git-common-dir") or ""
        folders = {(self.git.folder / home / "modules").resolve() for home in homes.split("\n")}
        return [found for folder in sorted(folders) for found in _find_repositories(folder)]

    def _submodule_files(self, entry: GitEntry, budget: SizeBudget) -> dict[str, File]:
        for inner in self._list_holders(entry.path):
            if inner.git.ask("cat-file", "-t", entry.object_id) == "commit":
                files = inner.commit(entry.object_id, budget)
                return {f"{entry.path}/{path}": file for path, file in files.items()}
        return make_pointer(entry.path, entry.object_id)

    def _list_holders(self, path: str) -> Iterator["Objects"]:
        """Yield each repository that may have a submodule's commit. The id proves which does."""
        if checked_out := self.submodule(path):
            yield checked_out
        for folder in self.list_submodule_repositories():
            # Without a work tree of our choosing, git looks for one that may be gone.
            variables = {"GIT_DIR": str(folder), "GIT_WORK_TREE": str(folder)}
            yield Objects(Git(folder, variables), self.blobs)

    def _read(self, object_ids: list[str], budget: SizeBudget) -> None:
        wanted = [name for name in dict.fromkeys(object_ids) if name not in self.blobs]
        if not wanted:
            return
        budget.charge(files=len(wanted))
        request = "".join(f"{name}\n" for name in wanted).encode()
        headers = self.git.run("cat-file", "--batch-check", "--buffer", stdin=request).splitlines()
        if missing := next((header for header in headers if b" blob " not in header), None):
            raise self.git.unreadable(f"object {missing.decode()}.")
        budget.charge(size=sum(int(header.split()[2]) for header in headers))
        self.blobs.update(zip(wanted, self.git.read_blobs(wanted), strict=True))


def _find_repositories(folder: Path) -> Iterator[Path]:
    if (folder / "HEAD").is_file():
        yield folder
        yield from _find_repositories(folder / "modules")
    elif folder.is_dir():
        for child in sorted(folder.iterdir()):
            yield from _find_repositories(child)
