"""Builds the project offline, and collects what that made so that other guests can reuse it."""

from __future__ import annotations

import json
import os
import re
import time
from pathlib import Path
from typing import Literal

from ..protocol.workspace import BuildAnswer, BuildOutput, BuildProject, PackageToBuild
from . import files, install, processes, wheels, workspace
from .files import Content

MAX_OUTPUT_BYTES = 16 << 20
MAX_FAILURE_LENGTH = 4000
# Through these, build backends take a version that they would otherwise ask git for.
VERSION_VARIABLES = (
    "SETUPTOOLS_SCM_PRETEND_VERSION",
    "PDM_BUILD_SCM_VERSION",
    "POETRY_DYNAMIC_VERSIONING_BYPASS",
    "UV_DYNAMIC_VERSIONING_BYPASS",
    "PBR_VERSION",
)
VERSION_FILE = re.compile(r"(^|/)_*version_*\.py$")
Form = Literal["editable", "beside the tree", "whole"]
"""How a package is installed. The last two come from an ordinary wheel."""


class BuildFailed(Exception):
    """Its message is the end of the failing step's output."""


def build_project(request: BuildProject) -> BuildAnswer:
    builder = Builder(request.version, request.seconds)
    before = _read_signatures()
    command_failure = install_failure = None
    if request.command:
        builder.files_read = None  # Nothing watches what a command reads.
        try:
            builder.run(request.command, workspace.environment())
        except BuildFailed as failure:
            command_failure = str(failure)
    try:
        for package in request.packages:
            builder.install(package)
    except BuildFailed as failure:
        builder.files_read = None
        install_failure = str(failure)
    output = _collect_output(before, builder.installed)
    install.apply_build_output(output)
    return {
        "command_failure": command_failure,
        "install_failure": install_failure,
        "editable_failure": builder.editable_failure,
        "timed_out": builder.timed_out,
        "read": None if builder.files_read is None else sorted(builder.files_read),
        "output": output if _measure_size(output) <= MAX_OUTPUT_BYTES else None,
    }


class Builder:
    """Runs the steps of one build, which share one time limit."""

    def __init__(self, version: str, seconds: float) -> None:
        self.files_read: set[str] | None = set()
        """The files of the tree that the steps read, or None if that is not known."""
        self.installed: dict[str, Content] = {}
        self.editable_failure: str | None = None
        self.timed_out = False
        self._version = version
        self._deadline = time.monotonic() + seconds

    def run(self, argv: list[str], env: dict[str, str], folder: str = ".") -> None:
        seconds = self._deadline - time.monotonic()
        result = processes.run(argv, env=env, cwd=workspace.tree() / folder, timeout=seconds)
        if result["timed_out"]:
            self.timed_out = True
            raise BuildFailed("It ran out of time.")
        if result["exit"] != 0:
            output = result["output"].replace(f"{workspace.tree()}/", "").strip()
            raise BuildFailed(
                output[-MAX_FAILURE_LENGTH:] or f"It ended with status {result['exit']}."
            )

    def install(self, package: PackageToBuild) -> None:
        """Add the files of an editable install to `installed`, or else those of a wheel.

        A setup.py that starts again without its optional extension fails only when editable.
        """
        try:
            self.installed.update(self._build(package, "editable"))
        except BuildFailed as failure:
            if self.timed_out:
                raise
            self.installed.update(self._build(package, "beside the tree"))
            self.editable_failure = str(failure)

    def build_for_users(self, package: PackageToBuild) -> dict[str, Content]:
        """Return the files that an ordinary install would hold."""
        return self._build(package, "whole")

    def _build(self, package: PackageToBuild, form: Form) -> dict[str, Content]:
        try:
            if package["path"].endswith(".whl"):
                return wheels.unpack(workspace.tree() / package["path"])
            return self._build_folder(package, form)
        except BuildFailed:
            raise
        except Exception as error:  # Whatever the backend left behind is the project's doing.
            raise BuildFailed(f"It made no usable wheel ({type(error).__name__}).") from error

    def _build_folder(self, package: PackageToBuild, form: Form) -> dict[str, Content]:
        """Have the package's backend build a wheel, in a process that runs `backend.py`."""
        folder = workspace.scratch("wheel")
        site = str(workspace.dependencies() / "build" / workspace.SITE)
        job = {**package, "folder": str(folder), "site": site, "editable": form == "editable"}
        if package["backend"].startswith("flit_core"):
            # Flit may import the project to read its version, and then asks for its dependencies.
            job["more_paths"] = [str(workspace.dependencies() / "run" / workspace.SITE)]
        script = str(Path(__file__).with_name("backend.py"))
        argv = [workspace.python(), "-S", script, json.dumps(job)]
        self.run(argv, self._prepare_backend_environment(site), package["path"])
        result = json.loads((folder / "result.json").read_bytes())
        self._record_files_read(result["read"])
        # A wheel that is not editable has copies of the sources, which would hide the tree's.
        copies = set() if form == "whole" or result["editable"] else _list_paths_in_wheel()
        return wheels.unpack(folder / result["wheel"], leave_out=copies)

    def _prepare_backend_environment(self, site: str) -> dict[str, str]:
        env = {**workspace.environment(), **dict.fromkeys(VERSION_VARIABLES, self._version)}
        commands = workspace.scratch("tools")
        install.link_commands("build", commands)
        env["PATH"] += f":{commands}"
        env["PYTHONPATH"] = site
        # Bytecode would hide from the watcher which sources were read.
        env["PYTHONDONTWRITEBYTECODE"] = "1"
        return env

    def _record_files_read(self, paths: list[str] | None) -> None:
        if paths is None or self.files_read is None:
            self.files_read = None
            return
        tree = os.path.realpath(workspace.tree()) + "/"
        self.files_read.update(path.removeprefix(tree) for path in paths if path.startswith(tree))


def _list_paths_in_wheel() -> set[str]:
    """Return the paths that the tree's own files would have in a wheel."""
    paths = set(_read_signatures())
    return paths | {path.partition("/")[2] for path in paths if path.startswith(("src/", "lib/"))}


def _read_signatures() -> dict[str, tuple[int, ...]]:
    return {name: files.signature(status) for name, status in files.walk(workspace.tree())}


def _collect_output(
    before: dict[str, tuple[int, ...]], installed: dict[str, Content]
) -> BuildOutput:
    after = _read_signatures()
    changed = [name for name in sorted({*before, *after}) if before.get(name) != after.get(name)]
    # Tools such as setuptools-scm overwrite this file. The committed one is what a patch edits.
    changed = [name for name in changed if not (name in before and VERSION_FILE.search(name))]
    return {
        "tree": {
            name: files.encode(files.read(workspace.tree() / name)) if name in after else None
            for name in changed
        },
        "venv": {
            name: files.encode(Content(install.make_portable(data), mode))
            for name, (data, mode) in installed.items()
        },
    }


def _measure_size(output: BuildOutput) -> int:
    present = filter(None, [*output["tree"].values(), *output["venv"].values()])
    return sum(len(data) for _, data in present)
