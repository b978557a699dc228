"""Chooses the functions in which the guest puts tracepoints, which show what code a call ran."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from patchgate.containers.protocol.replay import FunctionPlan, TracedFiles
from patchgate.tasks.analysis.slice import Slice
from patchgate.tasks.analysis.slice.project import Project

MAX_TRACED_USERS = 12


@dataclass(frozen=True, slots=True)
class Tracepoint:
    """A spot in a function that reports when it runs. A hit is its index in the side's list."""

    symbol: str
    """The function's key, as the base names it."""
    line: int
    kind: Literal["entry", "line", "branch", "handler", "operand", "comparison"]
    label: str
    """Made from the statement's code, so that it stays the same when lines move."""
    changed: bool
    """The patch adds, edits or removes the statement."""
    reads: Sequence[str]
    """The changed names, such as constants, that the statement uses."""
    refuses: bool
    """The statement raises, or is in a block that ends by raising."""
    choice: str = ""
    """For a branch of `a if b else c`, a digest of that whole expression."""


@dataclass
class TracedFunction:
    key: str
    """The key that its tracepoints report."""
    changed: list[tuple[int, int]] = field(default_factory=list)
    """The line and column of each changed statement."""
    reads: list[str] = field(default_factory=list)
    """The changed names that it uses."""

    def as_json(self) -> FunctionPlan:
        return {"key": self.key, "changed": self.changed, "reads": self.reads}


@dataclass(frozen=True)
class TracePlan:
    files: dict[str, dict[str, TracedFunction]]
    """By path, then by name. Every changed file has an entry, so that its loading is proved."""

    def as_json(self) -> TracedFiles:
        return {
            path: {name: function.as_json() for name, function in functions.items()}
            for path, functions in self.files.items()
        }


class LoadedSource(NamedTuple):
    """The file that a module came from, and the hash of the source that was run for it."""

    path: str
    digest: str


def plan_tracepoints(patch_slice: Slice, project: Project) -> TracePlan:
    """Trace one side's changed functions, those that read a change, and their nearest users."""
    is_base = project is patch_slice.base
    files: dict[str, dict[str, TracedFunction]] = {}

    def trace(key: str) -> TracedFunction | None:
        symbol = project.find(key)
        if symbol is None or symbol.kind != "function":
            return None
        return files.setdefault(symbol.path, {}).setdefault(symbol.name, TracedFunction(key))

    for change in dict.fromkeys(
        [*patch_slice.changes, *(impact.change for impact in patch_slice.impacts)]
    ):
        symbol = change.old if is_base else change.new
        if symbol is None or symbol.kind == "file":
            continue
        files.setdefault(symbol.path, {})
        if function := trace(symbol.key):
            statements = change.removed if is_base else change.added
            function.changed += [(statement.line, statement.column) for statement in statements]
            # A renamed function reports under its old name, so that the sides can be matched.
            function.key = change.symbol.key
    for impact in patch_slice.impacts:
        for reader in impact.readers:
            if function := trace(reader.key):
                function.reads.append(impact.change.symbol.member)
        for user in impact.users[:MAX_TRACED_USERS]:
            trace(user.key)
    return TracePlan(files)
