"""A patch file as it was written: one section per file, before anything is applied."""

import re
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

SUBMODULE_LINE = re.compile(rb"Subproject commit ([0-9a-f]+)")
MAX_PATHS_PER_REPAIR = 3


class DiffLine(NamedTuple):
    sign: Literal[" ", "-", "+"]
    text: bytes
    """It includes the line end, unless the patch says that the line has none."""


class Reading(NamedTuple):
    """One way to read a hunk's body, and the repairs that this reading would amount to."""

    lines: list[DiffLine]
    repairs: list[str]


@dataclass(frozen=True)
class WrittenHunk:
    start: int | None
    """The old line number in the header, if there is one."""
    readings: list[Reading]
    """With wrong counts it is unclear where the body ends. The first reading that fits is used."""
    may_be_cut_off: bool = False


@dataclass(frozen=True)
class BinaryHunk:
    is_delta: bool
    size: int
    """The size of its data once unpacked."""
    lines: list[bytes]


@dataclass
class Section:
    """What a patch says about one file."""

    old: str | None = None
    new: str | None = None
    """The parser sets the names as written, with None for /dev/null. They become paths later."""
    action: Literal["edit", "create", "delete", "rename", "copy"] = "edit"
    git_header: bool = False
    commit: int = 0
    """The number of the commit that holds this section, in a series."""
    mode: str | None = None
    changes_mode: bool = False
    old_id: str | None = None
    new_id: str | None = None
    hunks: list[WrittenHunk] = field(default_factory=list)
    binary_hunks: list[BinaryHunk] = field(default_factory=list)
    """The first makes the change. The second, if there is one, undoes it."""
    fault: str | None = None
    """Why the section cannot be applied, whatever the base holds."""

    def list_added_lines(self) -> list[DiffLine]:
        return [line for hunk in self.hunks for line in hunk.readings[0].lines if line.sign == "+"]

    def find_submodule_commit(self, sign: Literal["-", "+"]) -> str | None:
        """Return the commit that a submodule moves from (`-`) or to (`+`)."""
        for hunk in self.hunks:
            for line in hunk.readings[-1].lines:
                if line.sign == sign and (found := SUBMODULE_LINE.match(line.text)):
                    return found[1].decode()
        return None


class DoesNotApply(Exception):
    """A section does not fit its file. The message continues a sentence after the file's name."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class Repairs:
    """What was repaired: each kind once, with the first few files that needed it."""

    def __init__(self) -> None:
        self._paths: dict[str, dict[str, None]] = {}

    def add(self, repair: str, path: str | None = None) -> None:
        paths = self._paths.setdefault(repair, {})
        if path:
            paths[path] = None

    def describe(self) -> list[str]:
        return [repair + _describe_paths(list(paths)) for repair, paths in self._paths.items()]


def _describe_paths(paths: list[str]) -> str:
    if not paths:
        return ""
    shown = ", ".join(paths[:MAX_PATHS_PER_REPAIR])
    hidden = len(paths) - MAX_PATHS_PER_REPAIR
    return f" ({shown} and {hidden} more)" if hidden > 0 else f" ({shown})"
