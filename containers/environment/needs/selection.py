"""The rules that choose, from all that a project declares, what its tests need."""

import re
from enum import Enum, auto
from typing import NamedTuple

from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet

from patchgate.containers.environment.needs.declared import normalize_name
from patchgate.containers.environment.needs.usage import Usage, guess_import_names
from patchgate.containers.sandbox import Unsatisfiable
from patchgate.core.user_files.mistakes import find_nearest
from patchgate.core.user_files.typed_paths import normalize_path

FILLER_WORDS = {"requirements", "requirement", "reqs", "deps", "dependencies", ""}
TEST_WORDS = {"test", "tests", "testing", "pytest", "unit", "unittest", "unittests"}
DEVELOPMENT_WORDS = {"dev", "devel", "develop", "development", "default", "ci", "base"}
# Linters, and tools for docs and releases. Tests rarely need them, and they often fail to install.
DEVELOPER_TOOLS = re.compile(
    r".*(sphinx|mkdocs|flake8|pylint|mypy|pyright|codecov|coveralls|-stubs).*|types-.*|tox(-.*)?"
    r"|pre-commit.*|bump.*|black|isort|ruff|ty|pyrefly|pytype|pyflakes|pep8.*|py(code|doc)style"
    r"|autopep8|yapf|bandit|safety|pip-audit|codespell|pyupgrade|vulture|furo|alabaster|myst-.*"
    r"|pdoc3?|towncrier|twine|build|wheel|pip|pip-tools|uv|nox|hatch|flit|poetry|invoke|prek"
    r"|check-manifest|zest-releaser|ipython|ipdb|jupyter.*|notebook|nose|pytest-runner"
    r"|prospector|doc8|docformatter|pyroma|radon|interrogate|restructuredtext-lint"
    # These plugins lint, or only change how a run looks. Pytest's options can still ask for them.
    r"|pytest-(black|ruff|isort|pep8|flakes|checkdocs|enabler|sugar|pretty|clarity|icdiff)"
    r"|pytest-(watch|travis|github-actions|azurepipelines).*"
)


class Minimum(NamedTuple):
    """The oldest version of a tool that the gates can work with."""

    requirement: str
    releases: tuple[str, ...]
    """The newest release of each older line. A project's range must allow at least one of them."""


MINIMUMS = {
    "pytest": Minimum("pytest>=6.2.5", ("6.2.5", "7.0.1", "7.4.4", "8.4.2", "99")),
    "coverage": Minimum("coverage[toml]>=7", ("7.0.5", "7.6.1", "99")),
}


class GroupKind(Enum):
    """What the name of an extra or a group says it is for. The kinds are read in this order."""

    TESTS = auto()
    DEVELOPMENT = auto()
    OTHER = auto()


def name_of(requirement: Requirement) -> str:
    return normalize_name(requirement.name)


def classify_group(name: str) -> GroupKind:
    words = set(re.split(r"[-_./]", name.lower())) - FILLER_WORDS
    if words <= TEST_WORDS:
        return GroupKind.TESTS
    if words <= TEST_WORDS | DEVELOPMENT_WORDS:
        return GroupKind.DEVELOPMENT
    return GroupKind.OTHER


def find_named_groups(
    setting: str, names: list[str] | None, declared: dict[str, list[str]]
) -> list[str]:
    """Return the lines of the extras or groups that a setting names.

    A requirements file is named by its path, with or without its suffix.
    """
    groups = {normalize_name(name): lines for name, lines in declared.items()}
    found = []
    for name in names or ():
        key = normalize_name(re.sub(r"\.(txt|in|pip)$", "", normalize_path(name)))
        if key not in groups:
            choices = sorted(choice for choice, lines in declared.items() if lines)
            match = find_nearest(name, choices)
            raise Unsatisfiable(
                "requirement-not-met",
                f"environment.{setting} names {name!r}, which the project does not declare.",
                f"Did you mean {match!r}?" if match else f"It has: {', '.join(choices) or 'none'}.",
            )
        found += groups[key]
    return found


def is_needed(name: str, kind: GroupKind, usage: Usage) -> bool:
    """Whether the tests need a package that a group of this kind lists."""
    import_names = guess_import_names(name)
    if import_names & usage.by_tests or name in usage.implied:
        return True
    if DEVELOPER_TOOLS.fullmatch(name):
        return kind is GroupKind.TESTS and bool(import_names & usage.by_source)
    if kind is GroupKind.DEVELOPMENT:
        return name.startswith("pytest") or bool(import_names & usage.by_source)
    return kind is GroupKind.TESTS


def is_below_minimum(requirement: Requirement) -> bool:
    """Whether it allows only a pytest or coverage that is too old to run the gates."""
    minimum = MINIMUMS.get(name_of(requirement))
    if minimum is None:
        return False
    # Ranges cannot be intersected exactly, so try known releases and those that it names itself.
    named = [clause.version.replace("*", "0") for clause in requirement.specifier]
    allowed = requirement.specifier & Requirement(minimum.requirement).specifier
    return not any(allowed.contains(version) for version in (*minimum.releases, *named))


def drop_version(requirement: Requirement) -> str:
    """Return the requirement with its extras and marker, but for any version."""
    loose = Requirement(str(requirement))
    loose.specifier = SpecifierSet()
    return str(loose)
