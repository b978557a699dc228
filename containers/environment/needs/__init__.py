"""Works out what a project and its tests need by reading its files. Nothing of it is run."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import product
from operator import attrgetter
from urllib.parse import urlsplit

from packaging.requirements import Requirement

from patchgate.containers.environment.needs.declared import Declared, normal
from patchgate.containers.environment.needs.django import django_plugins
from patchgate.containers.environment.needs.gathering import Gatherer
from patchgate.containers.environment.needs.locks import (
    locked_pins,
    newest_python_claimed,
    pytest_of_its_time,
)
from patchgate.containers.environment.needs.project import Package, read_folder
from patchgate.containers.environment.needs.selection import (
    FLOORS,
    TOOLS,
    any_version,
    below_floor,
    group_kind,
    is_needed,
    name_of,
    named_lines,
)
from patchgate.containers.environment.needs.usage import read_usage, uses_more
from patchgate.containers.environment.pythons import fits
from patchgate.containers.sandbox import Unsatisfiable
from patchgate.core.patch.tree import Changes, Tree
from patchgate.core.project.layout import Layout
from patchgate.core.project.members import member_folders
from patchgate.core.settings.schema import EnvironmentSettings

DECLARATIONS = (
    ".toml",
    ".cfg",
    ".ini",
    ".txt",
    ".in",
    ".pip",
    ".lock",
    ".whl",
    "setup.py",
    "PKG-INFO",
)


@dataclass(frozen=True)
class Needs:
    python: str
    runtime: list[str]
    tests: list[str]
    build: list[str]
    locked: list[str]
    own_names: list[str]
    """Packages that come from the tree, so never from the index."""
    newest_python: int | None
    unnamed: list[str]
    """Addresses that do not say which package they hold."""
    outside: list[str]
    """Packages of the same repository that lie beyond the project's folder."""

    def are_met_by(self, other: "Needs") -> bool:
        """Whether an environment made for the other needs serves these as well."""
        exact = attrgetter("runtime", "locked", "unnamed", "outside")
        same = exact(self) == exact(other)
        return same and {*self.tests} <= {*other.tests} and {*self.build} <= {*other.build}

    def of_its_time(self, python: str) -> list[str]:
        return pytest_of_its_time(self.newest_python, python)

    def requirements(self, extra: Sequence[str], *, loose: bool = False) -> list[str]:
        """`extra` overrules what the project says of its test tools; `loose` frees all of them."""
        overruled = {name_of(Requirement(line)) for line in extra}
        _require_names(self.unnamed, extra, overruled)
        _require_within([name for name in self.outside if name not in overruled])
        tests = [
            any_version(each) if loose or name_of(each) in overruled else str(each)
            for each in map(Requirement, self.tests)
        ]
        floors = [floor for name, (floor, _) in FLOORS.items() if name not in self.own_names]
        return sorted({*self.runtime, *tests, *extra, *floors})


def read_needs(tree: Tree, settings: EnvironmentSettings | None = None) -> Needs:
    return _read(tree, settings or EnvironmentSettings())[0]


def read_packages(tree: Tree, settings: EnvironmentSettings | None = None) -> list[Package]:
    """What to install from the tree, in order. The project itself comes last."""
    return _read(tree, settings or EnvironmentSettings())[1]


def required_python(tree: Tree) -> str:
    if own := read_folder(tree, ".")[0].python:
        return own
    ranges = {read_folder(tree, folder)[0].python for folder in member_folders(tree)}
    return ",".join(sorted(filter(None, ranges)))


def preferred_python(tree: Tree) -> str:
    """What the project requires, narrowed to the version in `.python-version` if that fits."""
    requires = required_python(tree)
    named = re.search(r"^(?:c?python[@-]?)?(3\.\d+)", tree.text(".python-version"), re.M)
    if named and fits(f"{named[1]}.99", requires):
        return ",".join(filter(None, [requires, f"=={named[1]}.*"]))
    return requires


def may_change_needs(tree: Tree, changes: Changes) -> bool:
    """A quick look at the changed files alone."""
    return any(path.endswith(DECLARATIONS) for path in changes) or any(
        uses_more(tree[path].data if path in tree else b"", file.data)
        for path, file in changes.items()
        if file and path.endswith(".py")
    )


def _read(tree: Tree, settings: EnvironmentSettings) -> tuple[Needs, list[Package]]:
    gatherer, usage = Gatherer(tree), read_usage(tree)
    root = gatherer.root
    runtime = gatherer.follow(root.runtime)
    owners = {".": root}
    for folder in _members_to_install(tree, root):
        runtime += gatherer.take_member(folder)
        owners[folder] = gatherer.projects[folder]
    chosen = [
        *named_lines("extras", settings.extras, _merged(one.extras for one in owners.values())),
        *named_lines("groups", settings.groups, _merged(one.groups for one in owners.values())),
    ]
    plain = root.groups.pop("requirements", [])
    if root.runtime:
        root.groups["dev"] += plain
    elif any(package.must_install for package in gatherer.packages):
        root.groups["tests"] += plain
    else:  # An application, whose requirements.txt is all that it declares.
        used = usage.by_tests | usage.by_source
        runtime += gatherer.follow(plain, lambda name: name in used or not TOOLS.fullmatch(name))
    tests = gatherer.follow(chosen)
    for kind, (folder, owner) in product(("tests", "development", "other"), owners.items()):
        groups = [
            *(owner.extras.items() if settings.extras is None else ()),
            *(owner.groups.items() if settings.groups is None else ()),
        ]
        written = [line for name, group in groups if group_kind(name) == kind for line in group]
        known = set(map(name_of, runtime + tests)) if kind != "tests" else set()
        for each in gatherer.follow(written, strict=kind == "tests", folder=folder):
            if name_of(each) not in known and is_needed(name_of(each), kind, usage):
                # Other groups are often alternatives, whose versions rule each other out.
                tests.append(Requirement(any_version(each)) if kind == "other" else each)
    tests += gatherer.follow([*usage.implied, *django_plugins(tree)], strict=False)
    projects = list(gatherer.projects.values())
    build = gatherer.follow([line for each in projects for line in each.build], strict=False)
    own_names = sorted({normal(each.name) for each in projects if each.name})
    locked = locked_pins(tree, own_names)
    texts = _texts(runtime), _texts(tests), _texts(build)
    lacking = sorted(set(gatherer.unnamed)), sorted(gatherer.outside)
    python, claimed = root.python or required_python(tree), newest_python_claimed(tree)
    return Needs(python, *texts, locked, own_names, claimed, *lacking), gatherer.packages


def _members_to_install(tree: Tree, root: Declared) -> list[str]:
    """Beside a project of the root's own, only those whose tests will run."""
    layout = Layout(tree)
    tests = [path for path in tree if layout.members and layout.is_test(path)]
    return [
        folder
        for folder in layout.members
        if not root.name or any(path.startswith(f"{folder}/") for path in tests)
    ]


def _merged(tables: Iterable[dict[str, list[str]]]) -> dict[str, list[str]]:
    merged: dict[str, list[str]] = {}
    for table in tables:
        for name, written in table.items():
            merged.setdefault(name, []).extend(written)
    return merged


def _require_within(outside: list[str]) -> None:
    """The index may hold a stranger's package of that name."""
    if outside:
        raise Unsatisfiable(
            "requirement-not-met",
            f"The project takes {', '.join(outside)} from beyond its own folder.",
            "Name the repository's root as REPO, or take the index's release with "
            f"environment.requirements = {json.dumps(outside)}.",
        )


def _require_names(addresses: list[str], extra: Sequence[str], named: set[str]) -> None:
    """Only building what lies there could tell its name. The address just suggests one."""
    lacking = {}
    for address in addresses:
        last = re.split(r"\.git\b|@|-\d", urlsplit(address).path.rstrip("/").split("/")[-1])[0]
        if normal(last) not in named and not any(address in line for line in extra):
            lacking[normal(last)] = re.sub(r"(?<=://)[^/\s]*@", "", address)
    if lacking:
        raise Unsatisfiable(
            "requirement-not-met",
            f"No package's name comes with the requirement {', nor '.join(lacking.values())}.",
            "Give it in environment.requirements as 'NAME @ ADDRESS', or take the index's "
            f"release with requirements = {json.dumps([*lacking])}.",
        )


def _texts(requirements: list[Requirement]) -> list[str]:
    return sorted({str(each) for each in requirements if not below_floor(each)})
