"""Picks the file sections out of a patch's lines, whatever surrounds them."""

import re

from patchgate.core.patch.diff.envelope import MAIL_START, dedent
from patchgate.core.patch.diff.hunks import (
    BLANK,
    COMMIT_START,
    FENCE,
    NUMBERS,
    RECOUNTED,
    SIGNED,
    is_file_header,
    read_hunk,
)
from patchgate.core.patch.diff.names import (
    is_dated_at_epoch,
    read_git_names,
    read_header_name,
    unquote,
)
from patchgate.core.patch.diff.sections import BinaryHunk, Repairs, Section
from patchgate.core.patch.limits import SizeBudget

GIT_HEADER = re.compile(
    rb"(old mode|new mode|deleted file mode|new file mode|rename from|rename to|copy from|copy to"
    rb"|similarity index|dissimilarity index|index) (.*)"
)
INDEX = re.compile(r"([0-9a-f]+)\.\.([0-9a-f]+)(?: (\d+))?")
# This is as lenient as git, so that no size that git would read goes unmeasured.
BINARY_START = re.compile(rb"(literal|delta) \s*\+?0*(\d{1,30})")
TOOL_NOISE = (b"diff -", b"Index: ", b"====", b"index ")
NO_BINARY_DATA = "is binary, and the patch lacks its content; make it with `git diff --binary`"


class Parser:
    """Walks through the lines once. Each `_read` method consumes what it reads."""

    def __init__(self, lines: list[bytes], repairs: Repairs) -> None:
        self._lines = list(lines)  # Indented fences are dedented in place.
        self._repairs = repairs
        self._at = 0
        self._in_fence = False
        self._dedented_until = 0
        # Mail saved by a client starts with its headers, and has no separator line.
        self._commit = int(bool(MAIL_START.match(b"".join(lines[:500]))))

    def read_sections(self) -> list[Section]:
        found: list[Section] = []
        budget = SizeBudget()
        while self._line:
            section = self._read_section()
            if section is None:
                self._skip_prose()
            else:
                budget.charge(files=1)
                found.append(section)
        return found

    @property
    def _line(self) -> bytes:
        return self._lines[self._at] if self._at < len(self._lines) else b""

    def _take_line(self) -> bytes:
        line = self._line
        self._at += 1
        return line

    def _read_section(self) -> Section | None:
        line = self._line
        if line.startswith(b"diff --git "):
            return self._read_git_section()
        if is_file_header(self._lines, self._at):
            return self._read_hunks(self._read_names(Section(commit=self._commit)))
        if line.startswith((b"diff --cc ", b"diff --combined ")):
            name = unquote(self._take_line().rstrip().split(b" ", 2)[-1])
            return Section(name, name, fault="is a merge's combined diff; diff against one parent")
        if line.startswith(b"Binary files ") and line.rstrip().endswith(b" differ"):
            name = unquote(self._take_line().rstrip()[:-7].rpartition(b" and ")[2])
            return Section(name, name, fault=NO_BINARY_DATA)
        if NUMBERS.match(line) or (line.startswith(b"@@") and not self._commit):
            self._take_line()
            return Section(fault=f"has a hunk with no file header, at its line {self._at}")
        return None

    def _read_git_section(self) -> Section:
        old, new = read_git_names(self._take_line())
        section = Section(old, new, git_header=True, commit=self._commit)
        while header := GIT_HEADER.match(self._line):
            _apply_git_header(section, header[1].decode(), header[2].removesuffix(b"\r"))
            self._take_line()
        while self._line in BLANK and section.action == "edit" and not section.changes_mode:
            self._take_line()
        if self._line.startswith(b"GIT binary patch"):
            self._take_line()
            while len(section.binary_hunks) < 2 and (hunk := self._read_binary_hunk()):
                section.binary_hunks.append(hunk)
            section.fault = None if section.binary_hunks else NO_BINARY_DATA
        elif self._line.startswith(b"Binary files "):
            self._take_line()
            section.fault = None if section.action == "delete" else NO_BINARY_DATA
        elif self._line and is_file_header(self._lines, self._at):
            self._read_hunks(self._read_names(section))
        elif self._line.startswith(b"@@"):
            self._read_hunks(section)
        elif self._line.startswith((b"--- ", b"+++ ")):
            section.fault = "has only one of its `---` and `+++` lines"
        return section

    def _read_names(self, section: Section) -> Section:
        old_line, new_line = self._take_line(), self._take_line()
        old, new = read_header_name(old_line), read_header_name(new_line)
        if section.action in ("rename", "copy"):
            return section
        if old is None or (is_dated_at_epoch(old_line) and not is_dated_at_epoch(new_line)):
            section.action = "create"
        elif new is None or (is_dated_at_epoch(new_line) and not is_dated_at_epoch(old_line)):
            section.action = "delete"
        # Beside /dev/null, the `diff --git` line says more, because it shows both prefixes.
        if (old and new) or not (old or new) or (old or new) not in (section.old, section.new):
            section.old, section.new = old, new
        return section

    def _read_hunks(self, section: Section) -> Section:
        while self._line in BLANK:
            self._take_line()
        bare = self._line.startswith(SIGNED) and not is_file_header(self._lines, self._at)
        while self._line.startswith(b"@@") or (bare and not section.hunks):
            hunk, self._at = read_hunk(
                self._lines, self._at, in_git=section.git_header, fenced=self._in_fence
            )
            section.hunks.append(hunk)
            if self._in_fence and not self._line and RECOUNTED in hunk.readings[0].repairs:
                section.fault = "has a patch that is cut off before its closing fence"
        if not section.hunks and not section.git_header and section.action == "edit":
            section.fault = "has a header and no hunks"
        return section

    def _read_binary_hunk(self) -> BinaryHunk | None:
        start = BINARY_START.match(self._line)
        if start is None:
            return None
        self._take_line()
        lines = []
        while line := self._take_line().strip():
            lines.append(line)
        return BinaryHunk(is_delta=start[1] == b"delta", size=int(start[2]), lines=lines)

    def _skip_prose(self) -> None:
        line = self._take_line()
        if COMMIT_START.match(line):
            self._commit += 1
        # A commit's message needs no repair, and an example in it is not part of the patch.
        if self._commit or not line.strip() or line.startswith(TOOL_NOISE):
            return
        self._repairs.add("ignored text around the diff")
        if fence := FENCE.match(line):
            self._in_fence = not self._in_fence
            if self._in_fence and fence[1] and self._at > self._dedented_until:
                self._dedent_fenced(fence[1], closing=fence[0])

    def _dedent_fenced(self, indent: bytes, closing: bytes) -> None:
        for at in range(self._at, len(self._lines)):
            line = self._lines[at]
            if line.strip() and not line.startswith(indent):
                return
            self._lines[at] = dedent(line, indent)
            self._dedented_until = at + 1
            if line.startswith(closing):
                return


def _apply_git_header(section: Section, key: str, value: bytes) -> None:
    text = value.decode(errors="replace").strip()
    match key.split():
        case ["new", "file", "mode"]:
            section.action, section.mode = "create", text
        case ["deleted", "file", "mode"]:
            section.action, section.mode = "delete", text
        case ["new", "mode"]:
            section.mode, section.changes_mode = text, True
        case ["rename" | "copy" as action, "from"]:
            section.action, section.old = action, unquote(value)
        case ["rename" | "copy" as action, "to"]:
            section.action, section.new = action, unquote(value)
        case ["index"] if index := INDEX.fullmatch(text):
            section.old_id, section.new_id = index[1], index[2]
            section.mode = section.mode or index[3]
