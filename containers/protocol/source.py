"""Requests that parse source code without running it. They need no workspace.

The host leaves parsing to the guest, because the project's syntax may be newer than its own.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal, Optional, TypedDict

from .request import Request
from .values import Base64

if TYPE_CHECKING:
    from typing import NotRequired

MAX_NESTING = 800
"""How deep the syntax tree of a changed file may be. Each `elif` is one level."""
RECURSION_LIMIT = 10 * MAX_NESTING
"""It is enough to walk such a tree."""


class CompileError(TypedDict):
    line: int | None
    message: str
    is_too_deep: NotRequired[bool]
    """The file compiles, but is nested deeper than MAX_NESTING."""


class FindCompileErrors(Request[dict[str, CompileError]]):
    """Return the first error of each file that has one, by path."""

    sources: dict[str, Base64]


FlatNode = tuple[str, int, dict[str, Any]]
"""A node's class name, line and fields. A child is given by its index, so the JSON never nests."""


class ParseSources(Request["list[list[FlatNode] | None]"]):
    """Return the nodes of each source, root first, or None for a source that does not parse."""

    sources: list[Base64]


class StatementOutline(TypedDict):
    """One statement. A compound statement counts as its header, without its blocks."""

    line: int
    column: int
    end: int
    digest: str
    """It is the same for statements that differ only in how they are written."""
    literals: list[str]
    """The numbers, strings and bytes in it, as source text."""


SymbolKind = Literal["function", "class", "constant", "alias", "import", "script"]


class SymbolOutline(TypedDict):
    kind: SymbolKind
    line: int
    end: int
    statements: list[StatementOutline]
    names: list[str]
    """The plain and dotted names that it reads."""
    attributes: list[str]
    """The attributes that it uses, of whatever object."""
    dynamic: list[str]
    """The functions that it calls, such as `eval`, which can reach any name."""
    runs: bool
    """Whether defining the symbol calls anything."""
    parameters: NotRequired[list[str]]
    """Only a function has these."""
    bases: NotRequired[list[str]]
    """Only a class has these."""
    is_abstract: NotRequired[bool]
    """It is a method that subclasses must replace."""
    is_scratch: NotRequired[bool]
    """It is only ever the variable of a `for` or a `with` outside any function."""
    is_called_internal: NotRequired[bool]
    """It is a function whose docstring says that it is not meant for users."""
    is_demo: NotRequired[bool]
    """It is a `__main__` block that only shows the project off."""
    field_digest: NotRequired[str]
    """A class's annotated field has this. It is the same however the annotation is spelled."""
    conditions: NotRequired[list[str]]
    """An import has these: for each of its statements, a digest of the blocks that it lies in."""
    imports_inside: NotRequired[list[str]]
    """The full names that it imports for itself, without those of relative imports."""


ImportSource = tuple[int, Optional[str], Optional[str]]
"""The number of leading dots, the module, and the name taken from it, if any."""


class ModuleOutline(TypedDict):
    symbols: dict[str, SymbolOutline]
    imports: dict[str, ImportSource]
    """Where each imported name comes from."""
    stars: list[tuple[int, str | None]]
    """The number of leading dots and the module of each `import *`."""
    exports: list[str] | None
    """The names in `__all__`, if the module has one."""


class OutlineFiles(Request["dict[str, ModuleOutline | None]"]):
    """Return the outline of each file by path, or None for a file that does not parse."""

    sources: dict[str, Base64]


class FindUnrunnableLines(Request[list[int]]):
    """Return the lines that cannot run here, such as those for another platform."""

    source: Base64
    lines_run: list[int]
    """Those that ran as the module was imported, or none if that is not known."""


class RestoreDoctests(Request["Base64 | None"]):
    """Return the new file with the old one's doctests, or None if no doctest was edited."""

    old: Base64
    new: Base64
