"""One folder or wheel of the tree, as something to install."""

import io
import re
import zipfile
from dataclasses import dataclass

from patchgate.containers.environment.needs.declared import (
    Declared,
    dig,
    lines,
    read_toml,
    table,
    text,
)
from patchgate.containers.environment.needs.poetry import read_poetry
from patchgate.containers.environment.needs.pyproject import read_pyproject
from patchgate.containers.environment.needs.requirement_files import read_requirement_files
from patchgate.containers.environment.needs.setuptools_files import (
    EXTRA_MARKER,
    metadata_values,
    read_metadata,
    read_setuptools,
)
from patchgate.containers.environment.needs.tox import read_tox
from patchgate.containers.environment.needs.usage import WITH_PKG_RESOURCES
from patchgate.core.patch.tree import Tree

LEGACY_BACKEND = "setuptools.build_meta:__legacy__"
# What backends ask for only once they run, by which time there is no network.
ASKED_FOR_LATER = {"hatchling": "editables", "pdm": "editables", "setuptools": "wheel"}


@dataclass(frozen=True)
class Package:
    path: str
    backend: str = ""
    backend_path: tuple[str, ...] = ()
    must_install: bool = True
    """False when nothing says how to build it, so that it may not be meant for installing."""


def read_folder(whole: Tree, folder: str) -> tuple[Declared, Package | None]:
    tree = whole if folder == "." else _subtree(whole, folder)
    document = read_toml(tree, "pyproject.toml")
    declared = Declared()
    read_pyproject(tree, document, declared)
    read_poetry(table(document, "tool", "poetry"), declared)
    read_setuptools(tree, declared)
    if "project" not in document or "dependencies" in lines(document, "project", "dynamic"):
        read_metadata(tree, declared)
    if folder == ".":
        read_requirement_files(tree, declared)
        read_tox(tree, document, declared)
    package = _package(tree, folder, document, declared)
    if package is None:
        declared.build = []
    else:
        family = package.backend.partition(".")[0]
        declared.build += ["setuptools"] if package.backend == LEGACY_BACKEND else []
        declared.build += (
            [WITH_PKG_RESOURCES] if "pkg_resources" in tree.escaped_text("setup.py") else []
        )
        declared.build += [ASKED_FOR_LATER[family]] if family in ASKED_FOR_LATER else []
    return declared, package


def read_wheel(tree: Tree, path: str) -> tuple[Declared, Package]:
    try:
        with zipfile.ZipFile(io.BytesIO(tree[path].data)) as wheel:
            name = next(n for n in wheel.namelist() if re.fullmatch(r"[^/]+-info/METADATA", n))
            metadata = wheel.open(name).read(1 << 20).decode(errors="replace")
    except (zipfile.BadZipFile, StopIteration):
        metadata = ""
    required = metadata_values(metadata, "Requires-Dist")
    runtime = [line for line in required if not EXTRA_MARKER.search(line)]
    return Declared(path.split("/")[-1].split("-")[0], runtime=runtime), Package(path)


def _package(
    tree: Tree, folder: str, document: dict[str, object], declared: Declared
) -> Package | None:
    tool, system = table(document, "tool"), table(document, "build-system")
    if False in (dig(tool, "uv", "package"), dig(tool, "poetry", "package-mode")):
        return None
    has_script = "setup" in tree.escaped_text("setup.py") and bool(
        re.search(r"setuptools|distutils", tree.escaped_text("setup.py"))
    )
    # The backend says what is wrong with it.
    unreadable = not document and bool(lines(tree.escaped_text("pyproject.toml")))
    if not (has_script or unreadable or "project" in document or (declared.name and system)):
        return None
    backend = text(system, "build-backend") or LEGACY_BACKEND
    paths = tuple(lines(system, "backend-path"))
    names_system = bool(system) or (
        unreadable and "[build-system]" in tree.escaped_text("pyproject.toml")
    )
    return Package(folder, backend, paths, must_install=has_script or names_system)


def _subtree(tree: Tree, folder: str) -> Tree:
    prefix = f"{folder}/"
    return Tree({p.removeprefix(prefix): file for p, file in tree.items() if p.startswith(prefix)})
