"""A temporary repository, where git works without the user's configuration.

Filters and merge drivers are programs that configuration names. A repository that has no
configuration cannot start one, whatever its `.gitattributes` files ask for.
"""

import os
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from patchgate.core.git import Git, join_records
from patchgate.core.patch.submodule import GITLINK
from patchgate.core.patch.tree import GIT_MODES, INDEX_MODES, Changes, File

ATTRIBUTES = ".gitattributes"
SETTINGS = {
    # On macOS, git would otherwise merge or respell paths that a tree keeps apart.
    "core.ignoreCase": "false",
    "core.precomposeUnicode": "false",
    # The repository is thrown away, so nothing in it needs to be small or to survive a crash.
    "core.looseCompression": "0",
    "pack.compression": "0",
    "core.fsync": "none",
    "fastimport.unpackLimit": "0",
}


class Scratch:
    def __init__(self, folder: Path, object_format: str) -> None:
        self.work_tree = folder / "work"
        self.git_folder = self.work_tree / ".git"
        self.work_tree.mkdir()
        variables = {
            **dict.fromkeys(("HOME", "XDG_CONFIG_HOME"), str(folder)),
            **dict.fromkeys(("GIT_CONFIG_NOSYSTEM", "GIT_ATTR_NOSYSTEM"), "1"),
            "GIT_CONFIG_GLOBAL": os.devnull,
            "GIT_CONFIG_COUNT": str(len(SETTINGS)),
            "GIT_CONFIG_PARAMETERS": "",
        }
        for number, (key, value) in enumerate(SETTINGS.items()):
            variables |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
        self.git = Git(self.work_tree, variables)
        self.git.run("init", "--quiet", "--template=", f"--object-format={object_format}")

    def stage(self, changes: Changes) -> None:
        """Put files into the index byte for byte, or take them out of it."""
        present = {path: file for path, file in changes.items() if file}
        blobs = self._write_blobs([file.data for file in present.values()])
        added = [
            f"{INDEX_MODES[file.mode]} {blob}\t{path}"
            for (path, file), blob in zip(present.items(), blobs, strict=True)
        ]
        if deleted := [path for path in changes if path not in present]:
            remove = ("update-index", "--force-remove", "-z", "--stdin")
            self.git.run(*remove, stdin=join_records(deleted))
        self.git.run("update-index", "-z", "--index-info", stdin=join_records(added))

    def _write_blobs(self, contents: list[bytes]) -> list[str]:
        """Store the contents and return their ids. One pack is far cheaper than a file for each."""
        script = b"".join(
            b"blob\nmark :%d\ndata %d\n%s\nget-mark :%d\n" % (mark, len(data), data, mark)
            for mark, data in enumerate(contents, 1)
        )
        return self.git.run("fast-import", "--quiet", "--depth=0", stdin=script).decode().split()

    def stage_submodules(self, commits: Mapping[str, str]) -> None:
        """Put a submodule into the index at each of these paths, at the given commit."""
        if commits:
            entries = [f"{GITLINK} {commit}\t{path}" for path, commit in commits.items()]
            self.git.attempt(("update-index", "-z", "--index-info"), stdin=join_records(entries))

    def read_index(self) -> tuple[dict[str, File], dict[str, str]]:
        """Return the files in the index, and the commit of each submodule in it."""
        blobs, submodules = [], {}
        for record in self.git.records("ls-files", "--stage"):
            details, path = record.split("\t", 1)
            mode, object_id, _ = details.split()
            if mode == GITLINK:
                submodules[path] = object_id
            else:
                blobs.append((path, mode, object_id))
        contents = self.git.read_blobs([object_id for _, _, object_id in blobs])
        files = {
            path: File(data, GIT_MODES.get(mode, "file"))
            for (path, mode, _), data in zip(blobs, contents, strict=True)
        }
        return files, submodules

    def write_attribute_files(self) -> None:
        """Copy them from the index to the work tree, where most commands look for them."""
        paths = self.git.run("ls-files", "-z", f":(glob)**/{ATTRIBUTES}")
        self.git.run("checkout-index", "--force", "-z", "--stdin", stdin=paths)


@contextmanager
def scratch_repository(object_format: str = "sha1") -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="patchgate-git-") as folder:
        yield Scratch(Path(folder).resolve(), object_format)
