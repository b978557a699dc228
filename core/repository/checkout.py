"""Turns files as git stores them into files as a checkout holds them, which is what tests read."""

import hashlib
import posixpath
from collections import defaultdict
from collections.abc import Collection, Iterator
from pathlib import Path

from patchgate.core.models.base import Model
from patchgate.core.patch.lfs import Pointer, make_placeholder, read_pointer
from patchgate.core.patch.scratch import ATTRIBUTES
from patchgate.core.patch.tree import Changes, File, Tree
from patchgate.core.repository.attributes import read_attributes


class Checkout(Model):
    """What the conversion needs besides the files themselves."""

    folder: str
    """The project's folder on the machine that submitted the job."""
    is_plain_directory: bool = False
    prefix: str = ""
    outer_attributes: dict[str, str] = {}
    """The attribute files above the project's folder, with each byte as one character."""
    lfs_stores: list[str] = []

    def convert_tree(self, tree: Tree, max_lfs_bytes: int) -> Tree:
        return tree.with_changes(self._convert(tree, tree.keys(), max_lfs_bytes))

    def convert_changes(self, base: Tree, changes: Changes, max_lfs_bytes: int) -> Changes:
        """Return what must be laid over the changes to apply them to the converted base."""
        after = base.with_changes(changes)
        written = [path for path in changes if path in after]
        converted = self._convert(after, written, max_lfs_bytes, base)
        if any(posixpath.basename(path) == ATTRIBUTES for path in changes):
            # New attributes can change files that the patch does not touch.
            old, new = (self.convert_tree(tree, max_lfs_bytes) for tree in (base, after))
            return {**old.changes_to(new), **converted}
        return converted

    def list_lfs_paths(self, tree: Tree, paths: Collection[str]) -> list[str]:
        with read_attributes(tree, paths, self.prefix, self._outer_files) as attributes:
            return [path for path in paths if attributes and attributes.is_in_lfs(path)]

    def restore_stored_form(self, working: Tree, edited: Collection[str]) -> Tree:
        """Undo in the edited files of a working tree what their attributes did on checkout."""
        with read_attributes(working, edited, self.prefix, self._outer_files) as attributes:
            files = {path: working[path] for path in edited}
            return working.with_changes(attributes.convert_for_storage(files) if attributes else {})

    @property
    def _outer_files(self) -> dict[str, File]:
        return {path: File(text.encode("latin-1")) for path, text in self.outer_attributes.items()}

    def _convert(
        self, tree: Tree, paths: Collection[str], max_lfs_bytes: int, base: Tree | None = None
    ) -> dict[str, File]:
        files = {path: tree[path] for path in paths}
        with read_attributes(tree, paths, self.prefix, self._outer_files) as attributes:
            if attributes is None:
                return {}
            converted = {} if self.is_plain_directory else attributes.convert_for_checkout(files)
            in_lfs = [path for path in paths if attributes.is_in_lfs(path)]
        pointers = {path: pointer for path in in_lfs if (pointer := read_pointer(tree[path]))}
        # The checkout may hold the content under another name, if the patch renames the file.
        names: dict[Pointer | None, list[str]] = defaultdict(list)
        for path, file in (*files.items(), *(base or {}).items()):
            names[read_pointer(file)].append(path)
        # Tests read small files far more often than large ones, so those get the room first.
        room = max_lfs_bytes
        for path, pointer in sorted(pointers.items(), key=lambda item: item[1].size):
            data = self._read_content(pointer, names[pointer]) if pointer.size <= room else None
            room -= len(data or b"")
            file = tree[path]
            converted[path] = make_placeholder(file) if data is None else File(data, file.mode)
        return converted

    def _read_content(self, pointer: Pointer, names: list[str]) -> bytes | None:
        for place in self._list_places(pointer, names):
            try:
                if place.is_file() and place.stat().st_size == pointer.size:
                    data = place.read_bytes()
                    if hashlib.sha256(data).hexdigest() == pointer.sha256:
                        return data
            except OSError:
                continue
        return None

    def _list_places(self, pointer: Pointer, names: list[str]) -> Iterator[Path]:
        digest = pointer.sha256
        for store in self.lfs_stores:
            yield Path(store, "objects", digest[:2], digest[2:4], digest)
        for name in names:
            # A link must not bring in a file from outside the project.
            if (place := Path(self.folder, name)).resolve() == place:
                yield place
