"""Requests about what a project's users get: its imports, its dependencies and its wheel."""

from __future__ import annotations

from typing import TypedDict

from .request import Request
from .values import Base64
from .workspace import PackageToBuild

Platform = tuple[int, str]
"""The minor version of Python 3, and `sys.platform`."""


class ImportSite(TypedDict):
    """One module that an import statement names."""

    module: str
    """It is empty for `from . import name`."""
    level: int
    """The number of leading dots."""
    names: list[str]
    line: int
    is_lazy: bool
    """It stands in a function."""
    needed_on: list[int]
    """The indexes of the platforms on which the code cannot do without it."""
    instead_of: list[str]
    """In a handler of ImportError, the dotted names that the `try` imports."""


class ListImports(Request[dict[str, list[ImportSite]]]):
    """Return the imports of each file by its path. It needs no workspace."""

    sources: dict[str, Base64]
    platforms: list[Platform]


class VersionUse(TypedDict):
    """It has either a name or some syntax."""

    line: int
    name: str
    """A full name that the code takes from a module, such as `datetime.UTC`."""
    syntax: str
    """A form of writing that the Python in question does not have."""


class ListVersionUses(Request[dict[str, list[VersionUse]]]):
    """Return what each file would come to on that Python, by its path. It needs no workspace."""

    sources: dict[str, Base64]
    minor: int


class Distribution(TypedDict):
    requires: list[str]
    modules: list[str]
    """The top-level names that it provides."""


class ListDistributions(Request[dict[str, Distribution]]):
    """Return each installed package by its name, including the project's own."""


class ImportFailure(TypedDict):
    error: str
    """The name of the exception's class."""
    message: str
    missing: str
    """The module that was not found, if that was the trouble."""
    module: str
    """The innermost of the project's modules in the traceback."""
    line: int


class Installation(TypedDict):
    build_failure: str | None
    files: list[str]
    """The paths in the wheels."""
    scripts: dict[str, str]
    """The function behind each console script, as `module:name`."""
    imported: dict[str, ImportFailure | None]
    """How it went with each module and each script's function that there was time for."""


class TryInstalling(Request[Installation]):
    """Import modules as a user would, each in a new process that sees only what is named here."""

    packages: list[PackageToBuild]
    """These are built into wheels. If there are none, the modules come from the tree."""
    version: str
    import_roots: list[str]
    dependencies: list[str] | None
    """The installed packages that can be imported, or None for all of them."""
    modules: list[str]
    seconds: float
