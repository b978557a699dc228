"""Follows requirement lines to the index, to the project's own extras, or into the tree."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from packaging.requirements import InvalidRequirement, Requirement

from patchgate.containers.environment.needs.declared import (
    Declared,
    get_table,
    get_text,
    normalize_name,
    read_toml,
)
from patchgate.containers.environment.needs.project import Package, read_folder, read_wheel
from patchgate.containers.environment.needs.selection import name_of
from patchgate.containers.sandbox import Unsatisfiable
from patchgate.core.patch.tree import Tree
from patchgate.core.project.members import list_member_folders

# This matches `name[extras] @ file://path[extras] ; marker`, of which only the path is required.
PATH_REQUIREMENT = re.compile(
    r"(?:[\w.-]+\s*(?:\[(?P<named_extras>[^]]*)\])?\s*@\s*)?"
    r"(?:file:(?://)?)?(?P<path>[^\[;]+?)\s*(?:\[(?P<extras>.*)\])?\s*(;.*)?"
)
# PDM and Hatch write the project's folder like this.
ROOT_PLACEHOLDER = re.compile(r"/?\$\{PROJECT_ROOT\}|\{root:uri\}")
REMOTE_URL = re.compile(r"((git|hg)\+)?(https?|ssh|git)://")
BOUND_WITH_WILDCARD = re.compile(r"([<>]=? *[\d.]+)\.\*")
"""Installers long took `>=2.1.*`, and uv still reads it as `>=2.1`."""
URL_WITH_NAME = re.compile(r"(?P<url>[\w+]+://\S+)#egg=(?P<name>[\w.-]+).*")
NO_EXTRA = ""


class Gatherer:
    """Turns lines into requirements for the index, and keeps track of those that lead elsewhere."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.root, root_package = read_folder(tree, ".")
        self.projects: dict[str, Declared] = {".": self.root}
        """The projects in the tree that have been reached so far, by path."""
        self.packages: list[Package] = [root_package] if root_package else []
        """Those that can be installed. Each comes before the one that led to it."""
        self.unnamed_urls: set[str] = set()
        """The lines that give an address, but not the name of the package there."""
        self.outside: set[str] = set()
        """The needed packages that lie in the same repository, but outside this tree."""
        self._members = {folder: read_folder(tree, folder) for folder in list_member_folders(tree)}

        uv_sources = _read_uv_sources(tree)
        member_paths = {
            normalize_name(member.declared.name): folder
            for folder, member in self._members.items()
            if member.declared.name
        }
        self._outside_names = {
            name
            for name, path in uv_sources.items()
            if path.startswith("..") and name not in member_paths
        }
        self._paths_by_name = {
            **{name: path for name, path in uv_sources.items() if name not in self._outside_names},
            **member_paths,
            normalize_name(self.root.name or ""): ".",
        }

    def follow(
        self, lines: Iterable[str], *, strict: bool = True, folder: str = "."
    ) -> list[Requirement]:
        """Return what these lines need from the index. Paths in them start from `folder`.

        Lines that may well be irrelevant are followed without `strict`. They then add no project,
        and cause no error.
        """
        return list(self._follow(lines, folder, set(), strict))

    def add_member(self, folder: str) -> list[Requirement]:
        """Add a member of the monorepo to the projects, and return what it needs to run."""
        declared, package = self._members[folder]
        if folder not in self.projects:
            self.projects[folder] = declared
            if package:
                self.packages.insert(0, package)
        return self.follow(declared.runtime, folder=folder)

    def _follow(
        self, lines: Iterable[str], folder: str, seen: set[tuple[str, str]], strict: bool
    ) -> Iterator[Requirement]:
        """`seen` holds each path and extra that has been entered, since they may form a circle."""
        for line in lines:
            requirement = _parse_named_requirement(line)
            if requirement and name_of(requirement) in self._paths_by_name:
                path, extras = self._paths_by_name[name_of(requirement)], sorted(requirement.extras)
            elif requirement:
                if strict and name_of(requirement) in self._outside_names:
                    self.outside.add(name_of(requirement))
                yield requirement
                continue
            elif REMOTE_URL.match(line):
                if strict:
                    self.unnamed_urls.add(line)
                continue
            else:
                path, extras = _parse_path_requirement(line, folder)
            if path not in self.projects:
                if not strict:
                    continue
                self._add_project(path, line)
            yield from self._follow_project(path, extras, seen, strict)

    def _follow_project(
        self, path: str, extras: list[str], seen: set[tuple[str, str]], strict: bool
    ) -> Iterator[Requirement]:
        project = self.projects[path]
        for extra in (NO_EXTRA, *map(normalize_name, extras)):
            # What the root needs to run is always followed, so it is not repeated here.
            if (path, extra) not in seen and (path, extra) != (".", NO_EXTRA):
                seen.add((path, extra))
                lines = project.extras[extra] if extra else project.runtime
                yield from self._follow(lines, path, seen, strict)

    def _add_project(self, path: str, line: str) -> None:
        if path.startswith(".."):
            raise Unsatisfiable(
                "requirement-not-met",
                f"The requirement {line!r} names no package within the project's folder.",
                "If it is part of the same repository, name the repository's root as REPO.",
            )
        if path.endswith(".whl") and path in self._tree:
            declared, package = read_wheel(self._tree, path)
        else:
            declared, package = read_folder(self._tree, path)
        if package is None:
            raise Unsatisfiable(
                "requirement-not-met",
                f"The requirement {line!r} names no package, and no wheel or project in the "
                "repository.",
                "Correct the requirement, commit what it names, or leave its group out of "
                "environment.groups.",
            )
        self.projects[path] = declared
        self.packages.insert(0, package)


def _read_uv_sources(tree: Tree) -> dict[str, str]:
    """Return the folders that `tool.uv.sources` puts in place of the index, by package name."""
    sources = get_table(read_toml(tree, "pyproject.toml"), "tool", "uv", "sources")
    folders = {normalize_name(name): get_text(source, "path") for name, source in sources.items()}
    in_workspace = {
        normalize_name(name) for name, source in sources.items() if "workspace" in get_table(source)
    }
    if in_workspace:
        # A member of the workspace lies outside the tree, unless it is found in it.
        folders |= dict.fromkeys(in_workspace, "..")
        for path in tree:
            if path.endswith("/pyproject.toml"):
                name = normalize_name(get_text(read_toml(tree, path), "project", "name"))
                if name in in_workspace:
                    folders[name] = posixpath.dirname(path)
    return {name: posixpath.normpath(path) for name, path in folders.items() if path}


def _parse_named_requirement(line: str) -> Requirement | None:
    """Return None for a line that names a local path, or no package at all."""
    if match := URL_WITH_NAME.fullmatch(line):
        line = f"{match['name']} @ {match['url']}"
    try:
        requirement = Requirement(BOUND_WITH_WILDCARD.sub(r"\1", line))
    except InvalidRequirement:
        return None
    if requirement.url:
        return requirement if REMOTE_URL.match(requirement.url) else None
    # The name of an archive is also valid as the name of a package.
    return None if line.endswith((".whl", ".zip", ".tar.gz")) else requirement


def _parse_path_requirement(line: str, folder: str) -> tuple[str, list[str]]:
    """Return the path from the tree's root, and the extras."""
    match = PATH_REQUIREMENT.fullmatch(ROOT_PLACEHOLDER.sub(".", line))
    path = match["path"] if match else line
    extras = (match and (match["extras"] or match["named_extras"])) or ""
    path = posixpath.normpath(posixpath.join(folder, path.partition("#")[0]))
    return path, extras.replace(",", " ").split()
