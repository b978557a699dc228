"""The steps that lead from a project's files to what it needs."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from packaging.requirements import Requirement

from patchgate.containers.environment.needs.declared import TESTS, Declared, normalize_name
from patchgate.containers.environment.needs.django import django_plugins
from patchgate.containers.environment.needs.gathering import Gatherer
from patchgate.containers.environment.needs.locks import (
    list_locked_from_index,
    read_locked_pins,
    read_newest_python,
)
from patchgate.containers.environment.needs.model import Needs
from patchgate.containers.environment.needs.project import Package
from patchgate.containers.environment.needs.python_range import required_python
from patchgate.containers.environment.needs.selection import (
    DEVELOPER_TOOLS,
    GroupKind,
    classify_group,
    drop_version,
    find_named_groups,
    is_below_minimum,
    is_needed,
    name_of,
)
from patchgate.containers.environment.needs.usage import Usage, read_usage, uses_more
from patchgate.core.patch.tree import Changes, Tree
from patchgate.core.project.layout import Layout
from patchgate.core.settings.schema import EnvironmentSettings

# A file whose name ends in one of these may declare requirements.
DECLARING_FILES = (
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
# This build plugin only adds a license's text, and fails without a network.
DOWNLOADS_A_LICENSE = "coherent-licensed"


def read_needs(tree: Tree, settings: EnvironmentSettings | None = None) -> Needs:
    """Return what to install from the package index."""
    return _detect(tree, settings or EnvironmentSettings()).needs


def read_packages(tree: Tree, settings: EnvironmentSettings | None = None) -> list[Package]:
    """Return what to install from the tree, in order. The project itself comes last."""
    return _detect(tree, settings or EnvironmentSettings()).packages


def may_change_needs(tree: Tree, changes: Changes) -> bool:
    """Whether the changes could alter the needs. This is quick, since it reads only those files."""
    if any(path.endswith(DECLARING_FILES) for path in changes):
        return True
    return any(
        uses_more(tree[path].data if path in tree else b"", file.data)
        for path, file in changes.items()
        if file and path.endswith(".py")
    )


class _Detected(NamedTuple):
    needs: Needs
    packages: list[Package]


def _detect(tree: Tree, settings: EnvironmentSettings) -> _Detected:
    key = ("needs", repr(settings.extras), repr(settings.groups))
    return tree.remember(key, lambda: _Detector(tree, settings).detect())


class _Detector:
    """Reads one tree, once.

    The order of the steps matters. A requirement can name a folder of the tree, and following it
    adds that folder to the gatherer's projects, which the later steps then take into account.
    """

    def __init__(self, tree: Tree, settings: EnvironmentSettings) -> None:
        self._tree = tree
        self._settings = settings
        self._gatherer = Gatherer(tree)
        self._usage: Usage = read_usage(tree)
        self._root = self._gatherer.root
        self._tested: dict[str, Declared] = {".": self._root}
        """The projects whose extras and groups count, by folder."""

    def detect(self) -> _Detected:
        gatherer = self._gatherer
        runtime = gatherer.follow(self._root.runtime)
        runtime += self._add_members()
        # This comes before the next step, which moves the lines of requirements.txt elsewhere.
        named_in_settings = self._list_lines_named_in_settings()
        runtime += self._place_requirements_txt()

        tests = gatherer.follow(named_in_settings)
        for kind in GroupKind:
            for folder in self._tested:
                tests += self._choose_from_groups(kind, folder, chosen=runtime + tests)
        tests += self._list_locked_imports(chosen=runtime + tests)
        tests += gatherer.follow([*self._usage.implied, *django_plugins(self._tree)], strict=False)

        projects = list(gatherer.projects.values())
        build_lines = [line for project in projects for line in project.build]
        build = gatherer.follow(build_lines, strict=False)
        build = [one for one in build if name_of(one) != DOWNLOADS_A_LICENSE]
        own_names = sorted({normalize_name(project.name) for project in projects if project.name})

        needs = Needs(
            python=self._root.python or required_python(self._tree),
            runtime=_format_requirements(runtime),
            tests=_format_requirements(tests),
            build=_format_requirements(build),
            locked=read_locked_pins(self._tree, own_names),
            own_names=own_names,
            newest_python=read_newest_python(self._tree),
            unnamed_urls=sorted(gatherer.unnamed_urls),
            outside=sorted(gatherer.outside),
        )
        return _Detected(needs, gatherer.packages)

    def _add_members(self) -> list[Requirement]:
        """Add the members of a monorepo to what is installed, and return what they need to run.

        If the root is a project of its own, only members that have tests are added. Any other
        member is still installed if a requirement leads to it.
        """
        layout = Layout(self._tree)
        if not layout.members:
            return []
        test_files = [path for path in self._tree if layout.is_test(path)]
        runtime = []
        for folder in layout.members:
            has_tests = any(path.startswith(f"{folder}/") for path in test_files)
            if has_tests or not self._root.name:
                runtime += self._gatherer.add_member(folder)
                self._tested[folder] = self._gatherer.projects[folder]
        return runtime

    def _list_lines_named_in_settings(self) -> list[str]:
        """Return the lines of the extras and groups that the team chose. They count in full."""
        extras = _merge(project.extras for project in self._tested.values())
        groups = _merge(project.groups for project in self._tested.values())
        return [
            *find_named_groups("extras", self._settings.extras, extras),
            *find_named_groups("groups", self._settings.groups, groups),
        ]

    def _place_requirements_txt(self) -> list[Requirement]:
        """Decide what a plain requirements.txt is for, and return its runtime requirements."""
        lines = self._root.groups.pop("requirements", [])
        if self._root.runtime:
            # The project declares its dependencies elsewhere, so this file is for its developers.
            self._root.groups["dev"] += lines
            return []
        if any(package.must_install for package in self._gatherer.packages):
            # A library without dependencies lists here what its tests need.
            self._root.groups[TESTS] += lines
            return []
        # This is an application, and the file is all that it declares.
        imported = self._usage.by_tests | self._usage.by_source
        return [
            requirement
            for requirement in self._gatherer.follow(lines)
            if name_of(requirement) in imported
            or not DEVELOPER_TOOLS.fullmatch(name_of(requirement))
        ]

    def _choose_from_groups(
        self, kind: GroupKind, folder: str, chosen: list[Requirement]
    ) -> list[Requirement]:
        """Return what the tests need from one project's extras and groups of one kind."""
        is_for_tests = kind is GroupKind.TESTS
        # Test groups may narrow a version that was chosen earlier. Other groups only fill gaps.
        settled = set() if is_for_tests else set(map(name_of, chosen))
        lines = list(self._list_group_lines(kind, self._tested[folder]))
        needed = [
            requirement
            for requirement in self._gatherer.follow(lines, strict=is_for_tests, folder=folder)
            if name_of(requirement) not in settled
            and is_needed(name_of(requirement), kind, self._usage)
        ]
        if kind is GroupKind.OTHER:
            # Such groups are often alternatives, whose versions rule each other out.
            return [Requirement(drop_version(requirement)) for requirement in needed]
        return needed

    def _list_locked_imports(self, chosen: list[Requirement]) -> list[Requirement]:
        """Tests may import what only a developer's tool brings along, as tox does virtualenv.

        The lock file vouches for the package, so this is no guess at a stranger's.
        """
        locked = list_locked_from_index(self._tree)
        missing = (locked & self._usage.by_tests).difference(map(name_of, chosen))
        return self._gatherer.follow(sorted(missing), strict=False)

    def _list_group_lines(self, kind: GroupKind, project: Declared) -> Iterator[str]:
        """Where a setting names the extras or the groups, no others are guessed."""
        groups: list[tuple[str, list[str]]] = []
        if self._settings.extras is None:
            groups += project.extras.items()
        if self._settings.groups is None:
            groups += project.groups.items()
        for name, lines in groups:
            if classify_group(name) is kind:
                yield from lines


def _merge(tables: Iterable[dict[str, list[str]]]) -> dict[str, list[str]]:
    merged: dict[str, list[str]] = {}
    for table in tables:
        for name, lines in table.items():
            merged.setdefault(name, []).extend(lines)
    return merged


def _format_requirements(requirements: list[Requirement]) -> list[str]:
    """Sort them as text, and leave out any that allows only a pytest or coverage too old to use."""
    return sorted({str(each) for each in requirements if not is_below_minimum(each)})
