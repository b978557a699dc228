"""Follows requirement lines to the index, to the project's own extras, or into the tree."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator

from packaging.requirements import InvalidRequirement, Requirement

from patchgate.containers.environment.needs.declared import Declared, normal, read_toml, table, text
from patchgate.containers.environment.needs.project import Package, read_folder, read_wheel
from patchgate.containers.environment.needs.selection import name_of
from patchgate.containers.sandbox import Unsatisfiable
from patchgate.core.patch.tree import Tree
from patchgate.core.project.members import member_folders

PATH = re.compile(r"(?:[\w.-]+\s*@\s*)?(?:file:(?://)?)?([^\[;]+?)\s*(?:\[(.*)\])?\s*(;.*)?")
ROOT_PLACEHOLDER = re.compile(r"/?\$\{PROJECT_ROOT\}|\{root:uri\}")
REMOTE = re.compile(r"((git|hg)\+)?(https?|ssh|git)://")
NAMED_URL = re.compile(r"([\w+]+://\S+)#egg=([\w.-]+).*")


class Gatherer:
    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self.root, package = read_folder(tree, ".")
        self.projects: dict[str, Declared] = {".": self.root}
        self.packages: list[Package] = [package] if package else []
        self.unnamed: list[str] = []
        """Addresses that do not say which package they hold."""
        self.outside: set[str] = set()
        """Packages that are needed, and lie in the repository beyond this subfolder of it."""
        self.members = {folder: read_folder(tree, folder) for folder in member_folders(tree)}
        sources = self._uv_sources()
        named = {normal(one.name): path for path, (one, _) in self.members.items() if one.name}
        self._beyond = {name for name, path in sources.items() if path.startswith("..")} - {*named}
        within = {name: path for name, path in sources.items() if name not in self._beyond}
        self._folders = within | named | {normal(self.root.name or ""): "."}

    def follow(
        self,
        written: Iterable[str],
        wanted: Callable[[str], bool] = lambda name: True,
        strict: bool = True,
        folder: str = ".",
    ) -> list[Requirement]:
        """Unless strict, lines that name a path or cannot be read are passed over."""
        found = self._follow(written, folder, set(), strict)
        return [requirement for requirement in found if wanted(name_of(requirement))]

    def take_member(self, folder: str) -> list[Requirement]:
        """Has it installed, unless it is not meant to be, and returns what it needs to run."""
        declared, package = self.members[folder]
        if folder not in self.projects:
            self.projects[folder] = declared
            self.packages[:0] = [package] if package else []
        return self.follow(declared.runtime, folder=folder)

    def _follow(
        self, written: Iterable[str], folder: str, seen: set[tuple[str, str]], strict: bool
    ) -> Iterator[Requirement]:
        for line in written:
            requirement = _from_index(line)
            if requirement and name_of(requirement) not in self._folders:
                self.outside |= {name_of(requirement)} & self._beyond if strict else set()
                yield requirement
                continue
            if not requirement and REMOTE.match(line):
                self.unnamed += [line] * strict
                continue
            if requirement:
                path, extras = self._folders[name_of(requirement)], sorted(requirement.extras)
            else:
                path, extras = _path_in(line, folder)
            if path not in self.projects and not strict:
                continue
            project = self._project(path, line)
            for extra in ("", *map(normal, extras)):
                if (path, extra) not in seen and (path, extra) != (".", ""):
                    seen.add((path, extra))
                    lines = project.extras[extra] if extra else project.runtime
                    yield from self._follow(lines, path, seen, strict)

    def _project(self, path: str, line: str) -> Declared:
        if path not in self.projects:
            if path.startswith(".."):
                raise Unsatisfiable(
                    "requirement-not-met",
                    f"The requirement {line!r} names no package within the project's folder.",
                    "If it is part of the same repository, name the repository's root as REPO.",
                )
            is_wheel = path.endswith(".whl") and path in self._tree
            declared, package = (read_wheel if is_wheel else read_folder)(self._tree, path)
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
        return self.projects[path]

    def _uv_sources(self) -> dict[str, str]:
        """The folders that uv's sources put in place of the index, by package name."""
        sources = table(read_toml(self._tree, "pyproject.toml"), "tool", "uv", "sources")
        folders = {normal(name): text(source, "path") for name, source in sources.items()}
        members = {normal(name) for name, source in sources.items() if "workspace" in table(source)}
        folders |= dict.fromkeys(members, "..")
        for path in self._tree if members else ():
            if path.endswith("/pyproject.toml"):
                name = normal(text(read_toml(self._tree, path), "project", "name"))
                folders |= {name: posixpath.dirname(path)} if name in members else {}
        return {name: posixpath.normpath(path) for name, path in folders.items() if path}


def _from_index(line: str) -> Requirement | None:
    if url := NAMED_URL.fullmatch(line):
        line = f"{url[2]} @ {url[1]}"
    try:
        requirement = Requirement(line)
    except InvalidRequirement:
        return None
    if requirement.url:
        return requirement if REMOTE.match(requirement.url) else None
    return None if line.endswith((".whl", ".zip", ".tar.gz")) else requirement


def _path_in(line: str, folder: str) -> tuple[str, list[str]]:
    match = PATH.fullmatch(ROOT_PLACEHOLDER.sub(".", line))
    path, extras = (match[1], match[2] or "") if match else (line, "")
    path = posixpath.normpath(posixpath.join(folder, path.partition("#")[0]))
    return path, extras.replace(",", " ").split()
