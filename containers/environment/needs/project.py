"""Reads one folder or wheel of the tree: what it declares, and how to install it."""

import io
import re
import zipfile
from dataclasses import dataclass
from typing import NamedTuple

from patchgate.containers.environment.needs.declared import (
    Declared,
    get_lines,
    get_table,
    get_text,
    get_value,
    read_toml,
)
from patchgate.containers.environment.needs.poetry import read_poetry
from patchgate.containers.environment.needs.pyproject import read_pyproject
from patchgate.containers.environment.needs.requirement_files import read_requirement_files
from patchgate.containers.environment.needs.setuptools_files import (
    EXTRA_MARKER,
    find_metadata_values,
    read_metadata,
    read_setuptools,
)
from patchgate.containers.environment.needs.tox import read_tox
from patchgate.containers.environment.needs.usage import WITH_PKG_RESOURCES
from patchgate.core.patch.tree import Tree

LEGACY_BACKEND = "setuptools.build_meta:__legacy__"
# Backends ask for these packages only once they run, and by then there is no network.
LATE_BUILD_REQUIREMENTS = {"hatchling": "editables", "pdm": "editables", "setuptools": "wheel"}
MAX_METADATA_BYTES = 1 << 20


@dataclass(frozen=True)
class Package:
    """A folder or a wheel to install from the tree."""

    path: str
    backend: str = ""
    backend_path: tuple[str, ...] = ()
    must_install: bool = True
    """It is False when nothing says how to build it, so it may not be meant for installing."""


class LocalProject(NamedTuple):
    declared: Declared
    package: Package | None
    """It is None when there is nothing to install."""


def read_folder(whole_tree: Tree, folder: str) -> LocalProject:
    """Read every format that the folder may use. The first to give a name or a Python decides."""
    tree = whole_tree if folder == "." else _subtree(whole_tree, folder)
    pyproject = read_toml(tree, "pyproject.toml")
    declared = Declared()
    read_pyproject(tree, pyproject, declared)
    read_poetry(get_table(pyproject, "tool", "poetry"), declared)
    read_setuptools(tree, declared)
    if "project" not in pyproject or "dependencies" in get_lines(pyproject, "project", "dynamic"):
        read_metadata(tree, declared)
    if folder == ".":
        read_requirement_files(tree, declared)
        read_tox(tree, pyproject, declared)
    package = _find_package(tree, folder, pyproject, declared)
    if package is None:
        declared.build = []
    else:
        declared.build += _list_undeclared_build_requirements(tree, package)
    return LocalProject(declared, package)


def read_wheel(tree: Tree, path: str) -> LocalProject:
    try:
        with zipfile.ZipFile(io.BytesIO(tree[path].data)) as wheel:
            member = next(n for n in wheel.namelist() if re.fullmatch(r"[^/]+-info/METADATA", n))
            metadata = wheel.open(member).read(MAX_METADATA_BYTES).decode(errors="replace")
    except (zipfile.BadZipFile, StopIteration):
        metadata = ""
    required = find_metadata_values(metadata, "Requires-Dist")
    runtime = [line for line in required if not EXTRA_MARKER.search(line)]
    name = path.split("/")[-1].split("-")[0]
    return LocalProject(Declared(name=name, runtime=runtime), Package(path))


def _find_package(
    tree: Tree, folder: str, pyproject: dict[str, object], declared: Declared
) -> Package | None:
    tool, build_system = get_table(pyproject, "tool"), get_table(pyproject, "build-system")
    if False in (get_value(tool, "uv", "package"), get_value(tool, "poetry", "package-mode")):
        return None
    script, pyproject_text = tree.escaped_text("setup.py"), tree.escaped_text("pyproject.toml")
    has_setup_script = "setup" in script and ("setuptools" in script or "distutils" in script)
    # An invalid file counts as a package, so that the backend gets to say what is wrong with it.
    is_invalid = not pyproject and bool(get_lines(pyproject_text))
    is_described = "project" in pyproject or bool(declared.name and build_system)
    if not (has_setup_script or is_invalid or is_described):
        return None
    has_build_system = bool(build_system) or (is_invalid and "[build-system]" in pyproject_text)
    return Package(
        path=folder,
        backend=get_text(build_system, "build-backend") or LEGACY_BACKEND,
        backend_path=tuple(get_lines(build_system, "backend-path")),
        must_install=has_setup_script or has_build_system,
    )


def _list_undeclared_build_requirements(tree: Tree, package: Package) -> list[str]:
    requirements = []
    if package.backend == LEGACY_BACKEND:
        requirements.append("setuptools")
    if "pkg_resources" in tree.escaped_text("setup.py"):
        requirements.append(WITH_PKG_RESOURCES)
    if late := LATE_BUILD_REQUIREMENTS.get(package.backend.partition(".")[0]):
        requirements.append(late)
    return requirements


def _subtree(tree: Tree, folder: str) -> Tree:
    prefix = f"{folder}/"
    return Tree({p.removeprefix(prefix): file for p, file in tree.items() if p.startswith(prefix)})
