"""Sends a project to a guest, and builds it there."""

import base64
import posixpath
import re
import time
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from typing import Any

from patchgate.containers.environment.needs import read_packages
from patchgate.containers.environment.needs.setuptools_files import package_info
from patchgate.containers.sandbox import Guest
from patchgate.core.models.base import Model
from patchgate.core.patch.limits import in_portions
from patchgate.core.patch.tree import Changes, Tree
from patchgate.core.settings.schema import Settings

BATCH_BYTES = 8 << 20
UNKNOWN_VERSION = "0.0.0"


class Build(Model):
    """How building one tree went."""

    how: str = ""
    """What was done, in words; empty when there was nothing to build."""
    failure: str | None = None
    tolerated: str | None = None
    """Why a project that need not be installable was not installed."""
    timed_out: bool = False
    seconds: float = 0
    read: list[str] | None = []
    """The files that the result depends on, or None when any file may matter."""
    output: dict[str, Any] | None = {"tree": {}, "venv": {}}
    """None when too large to carry, so that each guest has to build for itself."""

    def holds_for(self, tree: Tree, changes: Changes, import_roots: list[str]) -> bool:
        """Whether this build of `tree` would come out the same after the changes."""
        if self.read is None or self.output is None:
            return False
        # A backend also lists folders, to find packages and top-level modules.
        packages = {posixpath.dirname(path) or "." for path in tree if path.endswith(".py")}
        packages -= set(import_roots)
        involved = {*self.read, *self.output["tree"]}

        def is_harmless(path: str) -> bool:
            file = changes[path]
            if not path.endswith(".py") or path in involved or file is None or file.mode == "link":
                return False
            folder, name = posixpath.split(path)
            return path in tree or (folder in packages and name != "__init__.py")

        return all(map(is_harmless, changes))


def send_tree(guest: Guest, tree: Tree) -> None:
    for batch in in_batches({path: file.data for path, file in tree.items()}):
        entries = {path: [tree[path].mode, data] for path, data in batch.items()}
        guest.call("workspace.add", entries=entries)


def in_batches(files: Mapping[str, bytes]) -> Iterator[dict[str, str]]:
    """As base64, a few megabytes at a time, so that no request is a copy of a whole tree."""
    for paths in in_portions({path: len(data) for path, data in files.items()}, BATCH_BYTES):
        yield {path: base64.b64encode(files[path]).decode() for path in paths}


def has_build(tree: Tree, settings: Settings) -> bool:
    return bool(settings.build.command or read_packages(tree, settings.environment))


def build_in(
    guest: Guest, tree: Tree, settings: Settings, tag: str | None, seconds: float
) -> Build:
    """The guest must hold the tree already. With a command, that alone decides the outcome."""
    command, packages = settings.build.command, read_packages(tree, settings.environment)
    started = time.monotonic()
    result = guest.call(
        "building.build",
        timeout=seconds + 60,
        command=command,
        packages=[asdict(package) for package in packages],
        version=_version(tree, tag),
        seconds=seconds,
    )
    failures = result.pop("failures")
    must_install = not command and any(package.must_install for package in packages)
    return Build(
        how="the build command succeeds" if command else "the project installs",
        failure=failures.get("install" if must_install else "command"),
        tolerated=None if must_install else failures.get("install"),
        seconds=time.monotonic() - started,
        **result,
    )


def _version(tree: Tree, tag: str | None) -> str:
    """For backends that would ask git, of which a sandbox holds nothing."""
    archived = re.search(r"^describe-name: ([^$\s]+)", tree.text(".git_archival.txt"), re.M)
    name = tag or (archived[1] if archived else "")
    tagged = re.search(r"\d+(\.\d+)+((a|b|rc)\d+)?", name)
    return package_info(tree, "Version") or (tagged[0] if tagged else UNKNOWN_VERSION)
