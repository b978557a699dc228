"""Reads what guards a project from outside its folder, when that is a subfolder of a repository.

A repository can be far larger than the project, so only the files that are followed are read.
"""

import os
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from pathlib import Path

from patchgate.core.git import Git
from patchgate.core.patch.submodule import GITLINK
from patchgate.core.patch.surroundings import OutsideFile, Surroundings
from patchgate.core.patch.tree import GIT_MODES, File, Tree
from patchgate.core.project.ci.definitions import find_protected_content
from patchgate.core.project.ci.parts import RepositoryFiles
from patchgate.core.repository import Base, Repository
from patchgate.core.settings.schema import Settings
from patchgate.core.user_files.decoding import decode_escaped

Readers = dict[str, Callable[[], File]]
MAX_TEXT_BYTES = 1 << 20


def read_surroundings(
    repository: Repository, tip: Base, head: str | None = None, *, working_tree: bool = False
) -> Surroundings | None:
    """Read the files around the project that its CI depends on, and the candidate's changes to
    them.

    The candidate is `head` or the working tree. With neither, it cannot change those files.
    """
    prefix = repository.prefix
    if not prefix or tip.commit is None:
        return None
    git = Git(repository.path.parents[prefix.count("/") - 1])
    base = _LazyFiles(_list_commit_files(git, tip.commit), prefix, tip.tree)
    files = {path: base.describe(path) for path in base.list_followed()}
    changes = {}
    if head or working_tree:
        fork_commit = git.ask("merge-base", tip.commit, head or "HEAD") or tip.commit
        fork = _LazyFiles(_list_commit_files(git, fork_commit), prefix, tip.tree)
        if fork_commit == tip.commit:
            fork = base
        candidate = _LazyFiles(
            _list_commit_files(git, head) if head else _list_disk_files(git), prefix, tip.tree
        )
        for path in sorted({*files, *candidate.list_followed()}):
            if fork.describe(path) != candidate.describe(path):
                files[path], changes[path] = fork.describe(path), candidate.describe(path)
    present = {path: file for path, file in sorted(files.items()) if file}
    return Surroundings(prefix=prefix, files=present, changes=changes)


class _LazyFiles(Mapping[str, File]):
    """The whole repository, with each file outside the project read on first use."""

    def __init__(self, readers: Readers, prefix: str, project: Tree) -> None:
        self._prefix = prefix
        self._readers = {p: read for p, read in readers.items() if not p.startswith(prefix)}
        self._inside = {prefix + path: file for path, file in project.items()}
        self._read: dict[str, File] = {}

    def __getitem__(self, path: str) -> File:
        if path in self._inside:
            return self._inside[path]
        if path not in self._read:
            self._read[path] = self._readers[path]()
        return self._read[path]

    def __iter__(self) -> Iterator[str]:
        return iter([*self._readers, *self._inside])

    def __len__(self) -> int:
        return len(self._readers) + len(self._inside)

    def list_followed(self) -> list[str]:
        """Return the files outside the project that are read in following its CI definitions."""
        find_protected_content(RepositoryFiles(self, self._prefix), Settings())
        return list(self._read)

    def describe(self, path: str) -> OutsideFile | None:
        if (file := self.get(path)) is None:
            return None
        is_text = len(file.data) <= MAX_TEXT_BYTES and b"\0" not in file.data
        # A checkout may have other line ends than the commit.
        text = decode_escaped(file.data).replace("\r\n", "\n") if is_text else file.digest
        return OutsideFile(text=text, mode=file.mode)


def _list_commit_files(git: Git, commit: str) -> Readers:
    readers: Readers = {}
    for record in git.records("ls-tree", "-r", commit):
        details, path = record.split("\t", 1)
        mode, _, object_id = details.split()
        if mode != GITLINK:
            readers[path] = partial(_read_blob, git, object_id, mode)
    return readers


def _list_disk_files(git: Git) -> Readers:
    readers: Readers = {}
    for record in git.records("ls-files", "--stage", "-t"):
        details, path = record.split("\t", 1)
        tag, mode, object_id, _ = details.split()
        if tag == "S" and mode != GITLINK:  # A sparse checkout leaves it off the disk.
            readers[path] = partial(_read_blob, git, object_id, mode)
        elif _is_file(git.folder / path):
            readers[path] = partial(_read_file, git.folder / path, mode)
    for path in git.records("ls-files", "--others", "--exclude-standard"):
        if _is_file(git.folder / path):
            mode = "100755" if os.access(git.folder / path, os.X_OK) else "100644"
            readers[path] = partial(_read_file, git.folder / path, mode)
    return readers


def _is_file(path: Path) -> bool:
    return path.is_symlink() or path.is_file()


def _read_blob(git: Git, object_id: str, mode: str) -> File:
    return File(git.run("cat-file", "blob", object_id), GIT_MODES.get(mode, "file"))


def _read_file(path: Path, mode: str) -> File:
    if path.is_symlink():
        return File(os.fsencode(os.readlink(path)), "link")
    if path.resolve() != path:  # A folder that has become a link must not lead to files outside.
        return File(b"")
    return File(path.read_bytes(), GIT_MODES.get(mode, "file"))
