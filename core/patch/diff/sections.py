"""A patch file as it was written: one section per file, before anything is applied."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple


class Line(NamedTuple):
    sign: Literal[" ", "-", "+"]
    text: bytes
    """With its line end, unless the patch says that it has none."""


class Reading(NamedTuple):
    """One way to read a hunk's body, and the repairs that it would amount to."""

    lines: list[Line]
    repairs: list[str]


@dataclass(frozen=True)
class Hunk:
    start: int | None
    """The old line number in the header, if there is one."""
    readings: list[Reading]
    """The first that fits the file is the hunk."""
    may_be_cut_off: bool = False


@dataclass(frozen=True)
class Binary:
    is_delta: bool
    size: int
    lines: list[bytes]


@dataclass
class Section:
    old: str | None = None
    new: str | None = None
    """Names as written, with any prefix. None stands for /dev/null."""
    action: Literal["edit", "create", "delete", "rename", "copy"] = "edit"
    git_header: bool = False
    commit: int = 0
    """Which commit of a series this belongs to."""
    mode: str | None = None
    changes_mode: bool = False
    old_id: str | None = None
    hunks: list[Hunk] = field(default_factory=list)
    binary: Binary | None = None
    fault: str | None = None
    """Why the section cannot be applied, whatever the base holds."""


class Misfit(Exception):
    """A section does not apply. The message continues after the file's name."""

    def __init__(self, message: str, line: int | None = None) -> None:
        super().__init__(message)
        self.line = line


class Repairs:
    """What was repaired, each kind once, with the first few files that needed it."""

    def __init__(self) -> None:
        self._paths: dict[str, dict[str, None]] = {}

    def note(self, repair: str, path: str | None = None) -> None:
        paths = self._paths.setdefault(repair, {})
        if path:
            paths[path] = None

    def sentences(self) -> list[str]:
        return [repair + _some(list(paths)) for repair, paths in self._paths.items()]


def _some(paths: list[str]) -> str:
    more = f" and {len(paths) - 3} more" if len(paths) > 3 else ""
    return f" ({', '.join(paths[:3])}{more})" if paths else ""
