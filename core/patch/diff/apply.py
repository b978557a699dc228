"""Applies a patch's sections in order to a copy of the base."""

import hashlib
import re

from patchgate.core.patch.diff.binary import apply_binary
from patchgate.core.patch.diff.changes import leaves, misfit, through_link
from patchgate.core.patch.diff.paths import parents, way_out
from patchgate.core.patch.diff.sections import Misfit, Repairs, Section
from patchgate.core.patch.diff.text import apply_hunks
from patchgate.core.patch.limits import Budget
from patchgate.core.patch.model import Defect
from patchgate.core.patch.submodule import GITLINK, pointer_to
from patchgate.core.patch.tree import GIT_MODES, File, Tree

SUBMODULE_LINE = re.compile(rb"Subproject commit ([0-9a-f]+)")


class Application:
    def __init__(self, base: Tree, repairs: Repairs) -> None:
        self.files = dict(base)
        self._repairs = repairs
        self._budget = Budget()
        self._commit = 0
        self._before_commit: dict[str, File | None] = {}
        """A copy is made from its source as it was before the commit that holds it."""

    def apply(self, section: Section) -> Defect | None:
        old, new = section.old or "", section.new or ""
        if section.commit != self._commit:
            self._commit, self._before_commit = section.commit, {}
        for path in (new, old):
            if how := way_out(path):
                return leaves(path, how)
        try:
            if section.fault or not new:
                raise Misfit(section.fault or "has a header with no file name")
            if section.mode == GITLINK:
                self._move_submodule(section, new)
            else:
                self._change_file(section, old, new)
        except Misfit as error:
            links = (p for p in parents(old) if p in self.files and self.files[p].mode == "link")
            if link := next(links, None):
                return through_link(old, link)
            return misfit(old, f"{old or 'The patch'} {error}", error.line)
        return None

    def _change_file(self, section: Section, old: str, new: str) -> None:
        source = self._source(section, old)
        if old != new and new in self.files:
            raise Misfit(f"cannot become {new}, which already exists")
        data = self._content(section, source.data, new)
        if section.action == "delete" and data and (section.hunks or section.binary):
            raise Misfit("has more in it than the patch deletes")
        if section.action in ("delete", "rename"):
            self._set(old, None)
        if section.action != "delete":
            sets_mode = section.changes_mode or section.action == "create"
            mode = GIT_MODES.get(section.mode or "", "file") if sets_mode else source.mode
            self._set(new, File(data, mode))

    def _source(self, section: Section, path: str) -> File:
        file = self.files.get(path)
        if section.action == "copy":
            file = self._before_commit.get(path) or file
        if section.action == "create":
            if file:
                raise Misfit("already exists, but the patch creates it")
            return File(b"")
        if file:
            return file
        first_lines = [hunk.readings[-1].lines for hunk in section.hunks]
        only_adds = len(first_lines) == 1 and all(line.sign == "+" for line in first_lines[0])
        if section.action != "edit" or not only_adds or section.hunks[0].start:
            raise Misfit("is not in the base")
        self._repairs.note("created a file whose header does not say that it is new", path)
        return File(b"")

    def _content(self, section: Section, data: bytes, path: str) -> bytes:
        if section.binary:
            self._budget.charge(size=len(data))
            if section.action != "create" and not _has_id(data, section.old_id):
                raise Misfit("is not the file that its binary patch was made from")
            return apply_binary(data, section.binary, self._budget)
        if section.hunks:
            self._budget.charge(size=len(data))
            return apply_hunks(
                data, section.hunks, lambda repair: self._repairs.note(repair, path), self._budget
            )
        if section.action == "edit" and not section.changes_mode:
            raise Misfit("has a header and no hunks")
        return data

    def _move_submodule(self, section: Section, folder: str) -> None:
        self._budget.charge(steps=len(self.files))
        for path in [path for path in self.files if path.startswith(f"{folder}/")]:
            self._set(path, None)
        lines = [line for hunk in section.hunks for line in hunk.readings[-1].lines]
        for sign, text in lines:
            if sign == "+" and (commit := SUBMODULE_LINE.match(text)):
                self.files |= pointer_to(folder, commit[1].decode())

    def _set(self, path: str, file: File | None) -> None:
        self._before_commit.setdefault(path, self.files.pop(path, None))
        if file:
            self.files[path] = file


def _has_id(data: bytes, object_id: str | None) -> bool:
    blob = b"blob %d\0" % len(data) + data
    digests = (hashlib.new(name, blob, usedforsecurity=False) for name in ("sha1", "sha256"))
    return any(digest.hexdigest().startswith(object_id or "") for digest in digests)
