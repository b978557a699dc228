"""Sends a project to a guest, and builds it there."""

import base64
import posixpath
import re
import time
from collections.abc import Iterator, Mapping
from typing import Annotated

from pydantic import GetPydanticSchema

from patchgate.containers.environment.needs import read_packages
from patchgate.containers.environment.needs.project import Package
from patchgate.containers.environment.needs.setuptools_files import read_package_info
from patchgate.containers.protocol.values import EncodedFile
from patchgate.containers.protocol.workspace import (
    AddFiles,
    BuildOutput,
    BuildProject,
    PackageToBuild,
)
from patchgate.containers.sandbox import Guest
from patchgate.core.models.base import Model
from patchgate.core.patch.limits import split_by_size
from patchgate.core.patch.tree import Changes, File, Tree
from patchgate.core.settings.schema import Settings

BATCH_BYTES = 8 << 20
UNKNOWN_VERSION = "0.0.0"

# Before Python 3.12, pydantic cannot read a TypedDict of the standard library.
StoredBuildOutput = Annotated[BuildOutput, GetPydanticSchema(lambda _, schema_of: schema_of(dict))]


class Build(Model):
    """How building one tree went."""

    how: str = ""
    """What was done, in words. It is empty when there was nothing to build."""
    failure: str | None = None
    tolerated: str | None = None
    """Why a project that need not be installable was not installed."""
    editable_failure: str | None = None
    """Why the project was installed from an ordinary wheel."""
    timed_out: bool = False
    seconds: float = 0
    read: list[str] | None = []
    """The files that the result depends on, or None when any file may matter."""
    output: StoredBuildOutput | None = {"tree": {}, "venv": {}}
    """It is None when it is too large to carry, so that each guest has to build for itself."""

    def holds_for(self, tree: Tree, changes: Changes, import_roots: list[str]) -> bool:
        """Whether this build of `tree` would come out the same after the changes."""
        if self.read is None or self.output is None:
            return False
        # A backend also lists folders, to find packages and top-level modules.
        packages = {posixpath.dirname(path) or "." for path in tree if path.endswith(".py")}
        packages -= set(import_roots)
        involved = {*self.read, *self.output["tree"]}

        def is_harmless(path: str) -> bool:
            """Whether it edits a module that the build ignored, or adds one to a package."""
            file = changes[path]
            if not path.endswith(".py") or path in involved or file is None or file.mode == "link":
                return False
            folder, name = posixpath.split(path)
            return path in tree or (folder in packages and name != "__init__.py")

        return all(map(is_harmless, changes))


def send_tree(guest: Guest, tree: Tree) -> None:
    for paths in split_by_size({path: len(file.data) for path, file in tree.items()}, BATCH_BYTES):
        guest.call(AddFiles(files={path: encode_file(tree[path]) for path in paths}))


def encode_file(file: File) -> EncodedFile:
    return file.mode, base64.b64encode(file.data).decode()


def in_batches(files: Mapping[str, bytes]) -> Iterator[dict[str, str]]:
    """Yield the files in base64, a few megabytes at a time, so that no request holds them all."""
    for paths in split_by_size({path: len(data) for path, data in files.items()}, BATCH_BYTES):
        yield {path: base64.b64encode(files[path]).decode() for path in paths}


def has_build(tree: Tree, settings: Settings) -> bool:
    return bool(settings.build.command or read_packages(tree, settings.environment))


def build_in(
    guest: Guest, tree: Tree, settings: Settings, tag: str | None, seconds: float
) -> Build:
    """Build the tree, which the guest must hold already.

    If the settings name a build command, that alone decides whether the build failed.
    """
    command, packages = settings.build.command, read_packages(tree, settings.environment)
    started = time.monotonic()
    request = BuildProject(
        command=command,
        packages=[*map(describe_package, packages)],
        version=guess_version(tree, tag),
        seconds=seconds,
    )
    answer = guest.call(request, timeout=seconds + 60)
    must_install = not command and any(package.must_install for package in packages)
    return Build(
        how="the build command succeeds" if command else "the project installs",
        failure=answer["install_failure"] if must_install else answer["command_failure"],
        tolerated=None if must_install else answer["install_failure"],
        editable_failure=answer["editable_failure"],
        timed_out=answer["timed_out"],
        seconds=time.monotonic() - started,
        read=answer["read"],
        output=answer["output"],
    )


def describe_package(package: Package) -> PackageToBuild:
    return {"path": package.path, "backend": package.backend, "backend_path": package.backend_path}


def guess_version(tree: Tree, tag: str | None) -> str:
    """Return the version for backends that would ask git, since a sandbox has no history."""
    archived = re.search(r"^describe-name: ([^$\s]+)", tree.text(".git_archival.txt"), re.M)
    name = tag or (archived[1] if archived else "")
    tagged = re.search(r"\d+(\.\d+)+((a|b|rc)\d+)?", name)
    return read_package_info(tree, "Version") or (tagged[0] if tagged else UNKNOWN_VERSION)
