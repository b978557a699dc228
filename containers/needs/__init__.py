"""Works out what a project and its tests need by reading its files. Nothing of it is run."""

from collections.abc import Sequence
from dataclasses import dataclass

from packaging.requirements import Requirement

from ...core.tree import Changes, Tree
from .declared import normal
from .gathering import Gatherer
from .locks import locked_pins, newest_python_claimed, pytest_of_its_time
from .project import Package, read_folder
from .selection import FLOORS, TOOLS, any_version, below_floor, group_kind, is_needed, name_of
from .usage import read_usage, uses_more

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

    def are_met_by(self, other: "Needs") -> bool:
        """Whether an environment made for the other needs serves these as well."""
        same = (self.runtime, self.locked) == (other.runtime, other.locked)
        return same and {*self.tests} <= {*other.tests} and {*self.build} <= {*other.build}

    def of_its_time(self, python: str) -> list[str]:
        return pytest_of_its_time(self.newest_python, python)

    def requirements(self, extra: Sequence[str], *, loose: bool = False) -> list[str]:
        """`extra` overrules what the project says of its test tools; `loose` frees all of them."""
        overruled = {name_of(Requirement(line)) for line in extra}
        tests = [
            any_version(each) if loose or name_of(each) in overruled else str(each)
            for each in map(Requirement, self.tests)
        ]
        floors = [floor for name, (floor, _) in FLOORS.items() if name not in self.own_names]
        return sorted({*self.runtime, *tests, *extra, *floors})


def read_needs(tree: Tree) -> Needs:
    return _read(tree)[0]


def read_packages(tree: Tree) -> list[Package]:
    """What to install from the tree, in order. The project itself comes last."""
    return _read(tree)[1]


def required_python(tree: Tree) -> str:
    return read_folder(tree, ".")[0].python


def may_change_needs(tree: Tree, changes: Changes) -> bool:
    """A quick look at the changed files alone."""
    return any(path.endswith(DECLARATIONS) for path in changes) or any(
        uses_more(tree[path].data if path in tree else b"", file.data)
        for path, file in changes.items()
        if file and path.endswith(".py")
    )


def _read(tree: Tree) -> tuple[Needs, list[Package]]:
    gatherer, usage = Gatherer(tree), read_usage(tree)
    root = gatherer.root
    runtime = gatherer.follow(root.runtime)
    plain = root.groups.pop("requirements", [])
    if root.runtime:
        root.groups["dev"] += plain
    elif any(package.must_install for package in gatherer.packages):
        root.groups["tests"] += plain
    else:  # An application, whose requirements.txt is all that it declares.
        used = usage.by_tests | usage.by_source
        runtime += gatherer.follow(plain, lambda name: name in used or not TOOLS.fullmatch(name))
    tests: list[Requirement] = []
    groups = [*root.extras.items(), *root.groups.items()]
    for kind in ("tests", "development", "other"):
        written = [line for name, group in groups if group_kind(name) == kind for line in group]
        known = set(map(name_of, runtime + tests)) if kind != "tests" else set()
        for each in gatherer.follow(written, strict=kind == "tests"):
            if name_of(each) not in known and is_needed(name_of(each), kind, usage):
                # Other groups are often alternatives, whose versions rule each other out.
                tests.append(Requirement(any_version(each)) if kind == "other" else each)
    tests += gatherer.follow(usage.implied, strict=False)
    projects = list(gatherer.projects.values())
    build = gatherer.follow([line for each in projects for line in each.build], strict=False)
    own_names = sorted({normal(each.name) for each in projects if each.name})
    locked = locked_pins(tree, own_names)
    texts = _texts(runtime), _texts(tests), _texts(build)
    needs = Needs(root.python, *texts, locked, own_names, newest_python_claimed(tree))
    return needs, gatherer.packages


def _texts(requirements: list[Requirement]) -> list[str]:
    return sorted({str(each) for each in requirements if not below_floor(each)})
