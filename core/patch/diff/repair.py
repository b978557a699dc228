"""Rewrites a damaged patch as a clean one, which git then applies."""

from collections.abc import Iterable
from functools import partial

from patchgate.core.patch.diff.changes import (
    describe_escape,
    describe_link_escape,
    describe_mismatch,
    find_path_defects,
)
from patchgate.core.patch.diff.clean_diff import format_section
from patchgate.core.patch.diff.envelope import split_lines
from patchgate.core.patch.diff.git_apply import GitRefused, apply_with_git
from patchgate.core.patch.diff.paths import describe_way_out, parents
from patchgate.core.patch.diff.placement import place_hunks
from patchgate.core.patch.diff.sections import DiffLine, DoesNotApply, Repairs, Section
from patchgate.core.patch.limits import SizeBudget
from patchgate.core.patch.model import Defect
from patchgate.core.patch.submodule import GITLINK, move_submodule
from patchgate.core.patch.tree import GIT_MODES, Changes, File, Mode, Tree, compute_blob_id


def repair_and_apply(
    sections: Iterable[Section], base: Tree, repairs: Repairs
) -> tuple[Changes, tuple[Defect, ...]]:
    """Return the changes that the repaired patch makes, or else why it does not apply."""
    repairer = Repairer(base, repairs)
    for section in sections:
        repairer.add(section)
    repairer.apply_pending()
    if repairer.defects:
        return {}, tuple(repairer.defects.values())
    return base.changes_to(Tree(repairer.files)), ()


class Repairer:
    """Collects clean sections, and hands them to git in as few runs as it can.

    A hunk is repaired against the text of its file. So when a patch comes back to a file that it
    has changed already, as a series does, git must first apply the sections that are pending.
    """

    def __init__(self, base: Tree, repairs: Repairs) -> None:
        self.files = dict(base)
        """The project without the pending sections."""
        self.defects: dict[str, Defect] = {}
        self._repairs = repairs
        self._budget = SizeBudget()
        self._pending: list[tuple[Section, bytes]] = []
        self._pending_modes: dict[str, Mode | None] = {}
        """The mode that each path will have after the pending sections. None means deleted."""

    def add(self, section: Section) -> None:
        old, new = section.old or "", section.new or ""
        if self._needs_pending_result(section):
            self.apply_pending()
        if old in self.defects:
            return None  # A file's later sections would only fail because the first one did.
        for path in (new, old):
            if how := describe_way_out(path):
                return self._add_defect(describe_escape(path, how))
        try:
            if section.fault or not new:
                raise DoesNotApply(section.fault or "has a header with no file name")
            if section.mode == GITLINK:
                self.apply_pending()
                self._budget.charge(steps=len(self.files))
                self._update(move_submodule(self.files, new, section.find_submodule_commit("+")))
            else:
                self._add_file_section(section, old, new)
        except DoesNotApply as error:
            self._add_defect(self._describe_failure(old, error))

    def apply_pending(self) -> None:
        if self._pending:
            diff = b"".join(text for _, text in self._pending)
            try:
                self._update(apply_with_git([diff], self.files, self._budget).changes)
            except GitRefused as refusal:
                for defect in self._explain_refusal(str(refusal)):
                    self._add_defect(defect)
        self._pending, self._pending_modes = [], {}

    def _needs_pending_result(self, section: Section) -> bool:
        if not self._pending:
            return False
        if section.commit != self._pending[-1][0].commit:
            return True
        if section.action == "create":
            return False
        # Within a commit, a copy is made from its source as it was before that commit.
        if section.action == "copy" and section.old in self.files:
            return False
        return section.old in self._pending_modes

    def _add_file_section(self, section: Section, old: str, new: str) -> None:
        source = self._find_source(section, old)
        if old != new and self._will_exist(new):
            raise DoesNotApply(f"cannot become {new}, which already exists")
        lines = self._repair_content(section, source.data if source else b"", new)
        old_mode = source.mode if source else None
        new_mode = _choose_new_mode(section, old_mode)
        changes_text = any(line.sign != " " for line in lines)
        if old == new and old_mode == new_mode and not (changes_text or section.binary_hunks):
            return  # Git refuses a section that changes nothing.
        self._pending.append((section, format_section(section, old_mode, new_mode, lines)))
        if section.action == "rename":
            self._pending_modes[old] = None
        self._pending_modes[new] = new_mode

    def _will_exist(self, path: str) -> bool:
        if path in self._pending_modes:
            return self._pending_modes[path] is not None
        return path in self.files

    def _find_source(self, section: Section, path: str) -> File | None:
        """Return the file that the section starts from, or None if it makes a new one."""
        if section.action == "create":
            if self._will_exist(path):
                raise DoesNotApply("already exists, but the patch creates it")
            return None
        if path in self.files:
            return self.files[path]
        if not _looks_like_new_file(section):
            raise DoesNotApply("is not in the base")
        self._repairs.add("created a file whose header does not say that it is new", path)
        return None

    def _repair_content(self, section: Section, data: bytes, path: str) -> list[DiffLine]:
        """Return the section's change as one hunk over the whole file, if it changes text."""
        lines: list[DiffLine] = []
        if section.binary_hunks:
            if section.action != "create" and not _has_blob_id(data, section.old_id or ""):
                raise DoesNotApply("is not the file that its binary patch was made from")
        elif section.hunks:
            self._budget.charge(size=len(data))
            add_repair = partial(self._repairs.add, path=path)
            lines = place_hunks(data, section.hunks, add_repair, self._budget)
        elif section.action == "edit" and not section.changes_mode:
            raise DoesNotApply("has a header and no hunks")
        if section.action != "delete":
            return lines
        if any(line.sign != "-" for line in lines):
            raise DoesNotApply("has more in it than the patch deletes")
        # A deletion may leave out the content, but git wants to see all of it.
        return [DiffLine("-", text) for text in split_lines(data)]

    def _describe_failure(self, path: str, error: DoesNotApply) -> Defect:
        for folder in parents(path):
            if folder in self.files and self.files[folder].mode == "link":
                return describe_link_escape(path, folder)
        return describe_mismatch(path, f"{path or 'The patch'} {error}", error.line)

    def _explain_refusal(self, git_says: str) -> list[Defect]:
        """The text of a clean patch always fits, so look at its paths, then at its binary data."""
        outline = {path: mode and File(b"x", mode) for path, mode in self._pending_modes.items()}
        if defects := list(find_path_defects(outline, Tree(self.files))):
            return defects
        sections = [section for section, _ in self._pending]
        suspects = [s for s in sections if s.new and s.new in git_says]
        suspects = suspects or [s for s in sections if s.binary_hunks] or sections
        path = suspects[0].new or ""
        problem = "has a damaged binary patch" if suspects[0].binary_hunks else "is refused by git"
        return [describe_mismatch(path, f"{path} {problem} ({git_says})")]

    def _add_defect(self, defect: Defect) -> None:
        self.defects.setdefault(defect.path, defect)

    def _update(self, changes: Changes) -> None:
        for path, file in changes.items():
            if file is None:
                self.files.pop(path, None)
            else:
                self.files[path] = file


def _choose_new_mode(section: Section, old_mode: Mode | None) -> Mode | None:
    if section.action == "delete":
        return None
    if section.changes_mode or section.action == "create":
        return GIT_MODES.get(section.mode or "", "file")
    return old_mode or "file"


def _looks_like_new_file(section: Section) -> bool:
    """Whether the section is a single hunk that adds lines to nothing."""
    if section.action != "edit" or len(section.hunks) != 1 or section.hunks[0].start:
        return False
    return all(line.sign == "+" for line in section.hunks[0].readings[-1].lines)


def _has_blob_id(data: bytes, object_id: str) -> bool:
    return any(compute_blob_id(data, name).startswith(object_id) for name in ("sha1", "sha256"))
