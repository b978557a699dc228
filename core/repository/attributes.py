"""What a project's `.gitattributes` files do to its other files, worked out by git itself."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from patchgate.core.git import join_records
from patchgate.core.patch.scratch import ATTRIBUTES, Scratch, scratch_repository
from patchgate.core.patch.submodule import list_submodules
from patchgate.core.patch.tree import File, Tree

NAMES = ("filter", "eol", "ident", "working-tree-encoding")
CHANGES_CONTENT = re.compile(rb"filter=lfs|eol=crlf|\bident\b|working-tree-encoding=")
# A project's attributes do not reach into its submodules.
FORGET_OUTER = b"* !filter !eol !text !ident !working-tree-encoding\n"


class Attributes:
    """Paths start at the project's folder, which `prefix` leads to from the repository's root."""

    def __init__(self, scratch: Scratch, prefix: str, paths: Collection[str]) -> None:
        self._scratch = scratch
        self._prefix = prefix
        self._values: dict[str, dict[str, str]] = defaultdict(dict)
        question = join_records(prefix + path for path in paths)
        fields = scratch.git.records("check-attr", "--cached", "--stdin", *NAMES, stdin=question)
        for path, name, value in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
            if value not in ("unspecified", "unset"):
                self._values[path.removeprefix(prefix)][name] = value

    def is_in_lfs(self, path: str) -> bool:
        return self._values[path].get("filter") == "lfs"

    def convert_for_checkout(self, files: Mapping[str, File]) -> dict[str, File]:
        """Return the files whose bytes a checkout changes, with the changed bytes."""
        affected = {
            self._prefix + path: file
            for path, file in files.items()
            if self._is_rewritten(path, file) or self._gets_crlf(path, file)
        }
        if not affected:
            return {}
        self._scratch.stage(affected)
        staged = set(self._scratch.git.records("ls-files"))
        wanted = join_records(path for path in affected if path in staged)
        converted = {}
        for record in self._scratch.git.records(
            "checkout-index", "--temp", "--stdin", stdin=wanted
        ):
            copy, path = record.split("\t", 1)
            data = (self._scratch.work_tree / copy).read_bytes()
            converted[path.removeprefix(self._prefix)] = File(data, affected[path].mode)
        return converted

    def convert_for_storage(self, files: Mapping[str, File]) -> dict[str, File]:
        """Return the files whose bytes `git add` changes, other than in their line ends."""
        git, converted = self._scratch.git, {}
        self._scratch.write_attribute_files()
        for path, file in files.items():
            if self._is_rewritten(path, file):
                place = f"--path={self._prefix}{path}"
                blob = git.run("hash-object", "-w", "--stdin", place, stdin=file.data)
                data = git.run("cat-file", "blob", blob.decode().strip())
                converted[path] = File(data, file.mode)
        return converted

    def _is_rewritten(self, path: str, file: File) -> bool:
        values = self._values[path]
        is_affected = "ident" in values or "working-tree-encoding" in values
        return is_affected and file.mode != "link" and not self.is_in_lfs(path)

    def _gets_crlf(self, path: str, file: File) -> bool:
        is_affected = self._values[path].get("eol") == "crlf"
        return is_affected and file.mode != "link" and not self.is_in_lfs(path)


@contextmanager
def read_attributes(
    tree: Tree, paths: Collection[str], prefix: str, outer: Mapping[str, File]
) -> Iterator[Attributes | None]:
    """Yield the attributes, or None if none changes any file's content, as in most projects.

    `outer` holds the attribute files above the project's folder, by their path from the root.
    """
    files = {
        prefix + path: file
        for path, file in tree.items()
        if posixpath.basename(path) == ATTRIBUTES and file.mode != "link"
    }
    files |= outer
    if not (paths and any(CHANGES_CONTENT.search(file.data) for file in files.values())):
        yield None
        return
    for folder in list_submodules(tree):
        path = f"{prefix}{folder}/{ATTRIBUTES}"
        files[path] = File(FORGET_OUTER + files.get(path, File(b"")).data)
    with scratch_repository() as scratch:
        scratch.stage(files)
        yield Attributes(scratch, prefix, paths)
