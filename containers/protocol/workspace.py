"""Requests that fill a guest's workspace, build the project in it, and reset it.

The guest keeps a pristine copy of the tree in memory, where project code cannot change it. The
tree on disk is reset to that copy before and after anything runs.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypedDict

from .request import Request
from .values import Base64, EncodedFile


class AddFiles(Request[None]):
    """Add files to the pristine tree. A large tree takes several of these."""

    files: Mapping[str, EncodedFile]


class BuildOutput(TypedDict):
    """The files that a build made, by path. None stands for a file that it deleted."""

    tree: dict[str, EncodedFile | None]
    venv: dict[str, EncodedFile]


class PrepareWorkspace(Request[None]):
    """Write the tree to disk as a checkout, once all of its files have been added."""

    import_roots: list[str]
    build_output: BuildOutput | None = None
    """What an earlier build made, so that this guest need not build again."""
    variables: Mapping[str, str] | None = None
    django_settings: str | None = None
    tag: str | None = None
    """The version tag that git should report for the checkout."""
    placeholders: Sequence[str] = ()
    """The files that stand in for Git LFS content which the host does not have."""


class PrepareServices(Request["str | None"]):
    """Have these servers run whenever tests do. The answer says why one cannot, if so."""

    names: Sequence[str]


class ResetTree(Request[None]):
    """Reset the tree to the pristine one, and empty the home and temporary folders."""

    overlay: Mapping[str, Base64 | None] | None = None
    """Files to lay over the tree until the next reset. None removes a file."""


class RewriteTree(Request[None]):
    """Write every file again, so that it has a new inode, as it would in another sandbox."""


class FindReadPlaceholder(Request["str | None"]):
    """Return the path of a placeholder that some process has read, if there is one."""


class PackageToBuild(TypedDict):
    path: str
    """A folder of the tree, or a wheel in it."""
    backend: str
    backend_path: Sequence[str]


class BuildAnswer(TypedDict):
    command_failure: str | None
    install_failure: str | None
    editable_failure: str | None
    """Why a package had to be installed from an ordinary wheel."""
    timed_out: bool
    read: list[str] | None
    """The files that the result depends on, or None when any file may matter."""
    output: BuildOutput | None
    """It is None when it is too large to carry to another guest."""


class BuildProject(Request[BuildAnswer]):
    """Run the build command, if there is one, and then install the packages, all offline."""

    command: list[str] | None
    packages: list[PackageToBuild]
    version: str
    """The version to give to backends that would ask git for it."""
    seconds: float
