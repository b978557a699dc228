"""A temporary repository, where git can merge and convert files without the user's configuration.

Filters and merge drivers are programs that configuration names. A repository that has no
configuration cannot start one, whatever its `.gitattributes` files ask for.
"""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from patchgate.core.patch.tree import Changes
from patchgate.core.repository.git import Git, join_records

ATTRIBUTES = ".gitattributes"
INDEX_MODES = {"file": "100644", "executable": "100755", "link": "120000"}


class Scratch:
    def __init__(self, folder: Path, object_format: str) -> None:
        self._folder = folder
        self.work_tree = folder / "work"
        self.git_folder = self.work_tree / ".git"
        self.work_tree.mkdir()
        variables = {
            **dict.fromkeys(("HOME", "XDG_CONFIG_HOME"), str(folder)),
            **dict.fromkeys(("GIT_CONFIG_NOSYSTEM", "GIT_ATTR_NOSYSTEM"), "1"),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_COUNT": "0",
            "GIT_CONFIG_PARAMETERS": "",
        }
        self.git = Git(self.work_tree, variables)
        self.git.run("init", "--quiet", "--template=", f"--object-format={object_format}")

    def stage(self, changes: Changes) -> None:
        """Put files into the index byte for byte, or take them out of it."""
        present = {path: file for path, file in changes.items() if file}
        copies = [self._folder / f"blob-{number}" for number in range(len(present))]
        for copy, file in zip(copies, present.values(), strict=True):
            copy.write_bytes(file.data)
        listing = b"".join(bytes(copy) + b"\n" for copy in copies)
        blobs = self.git.run("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=listing)
        added = [
            f"{INDEX_MODES[file.mode]} {blob}\t{path}"
            for (path, file), blob in zip(present.items(), blobs.decode().split(), strict=True)
        ]
        if deleted := [path for path in changes if path not in present]:
            remove = ("update-index", "--force-remove", "-z", "--stdin")
            self.git.run(*remove, stdin=join_records(deleted))
        self.git.run("update-index", "-z", "--index-info", stdin=join_records(added))

    def write_attribute_files(self) -> None:
        """Copy them from the index to the work tree, where most commands look for them."""
        paths = self.git.run("ls-files", "-z", f":(glob)**/{ATTRIBUTES}")
        self.git.run("checkout-index", "--force", "-z", "--stdin", stdin=paths)


@contextmanager
def scratch_repository(object_format: str = "sha1") -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="patchgate-git-") as folder:
        yield Scratch(Path(folder).resolve(), object_format)
