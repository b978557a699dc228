"""Chooses, from all that a project declares, what its tests need."""

import re

from packaging.requirements import Requirement

from patchgate.containers.environment.needs.declared import normal
from patchgate.containers.environment.needs.usage import Usage, module_names
from patchgate.containers.sandbox import Unsatisfiable
from patchgate.core.user_files.mistakes import nearest
from patchgate.core.user_files.typed_paths import normalize_path

FILLER = {"requirements", "requirement", "reqs", "deps", "dependencies", ""}
TEST_WORDS = {"test", "tests", "testing", "pytest", "unit", "unittest", "unittests"}
DEVELOPMENT_WORDS = {"dev", "devel", "develop", "development", "default", "ci", "base"}
TOOLS = re.compile(
    r".*(sphinx|mkdocs|flake8|pylint|mypy|pyright|codecov|coveralls|-stubs).*|types-.*|tox(-.*)?"
    r"|pre-commit.*|bump.*|black|isort|ruff|ty|pyrefly|pytype|pyflakes|pep8.*|py(code|doc)style"
    r"|autopep8|yapf|bandit|safety|pip-audit|codespell|pyupgrade|vulture|furo|alabaster|myst-.*"
    r"|pdoc3?|towncrier|twine|build|wheel|pip|pip-tools|uv|nox|hatch|flit|poetry|invoke|prek"
    r"|check-manifest|zest-releaser|ipython|ipdb|jupyter.*|notebook|nose|pytest-runner"
    r"|prospector|doc8|docformatter|pyroma|radon|interrogate|restructuredtext-lint"
    # Plugins that lint, or only change how a run looks, unless the options ask for them.
    r"|pytest-(black|ruff|isort|pep8|flakes|checkdocs|enabler|sugar|pretty|clarity|icdiff)"
    r"|pytest-(watch|travis|github-actions|azurepipelines).*"
)
# The newest release of each older line, to see whether a project's range reaches one that will do.
FLOORS = {
    "pytest": ("pytest>=6.2.5", ("6.2.5", "7.0.1", "7.4.4", "8.4.2", "99")),
    "coverage": ("coverage[toml]>=7", ("7.0.5", "7.6.1", "99")),
}


def name_of(requirement: Requirement) -> str:
    return normal(requirement.name)


def group_kind(name: str) -> str:
    words = set(re.split(r"[-_./]", name.lower())) - FILLER
    if words <= TEST_WORDS:
        return "tests"
    return "development" if words <= TEST_WORDS | DEVELOPMENT_WORDS else "other"


def named_lines(key: str, names: list[str] | None, declared: dict[str, list[str]]) -> list[str]:
    """The extras or groups that a setting names. A requirements file goes by its path."""
    known = {normal(name): written for name, written in declared.items()}
    found = []
    for name in names or ():
        plain = normal(re.sub(r"\.(txt|in|pip)$", "", normalize_path(name)))
        if plain not in known:
            filled = sorted(name for name, written in declared.items() if written)
            match = nearest(name, filled)
            raise Unsatisfiable(
                "requirement-not-met",
                f"environment.{key} names {name!r}, which the project does not declare.",
                f"Did you mean {match!r}?" if match else f"It has: {', '.join(filled) or 'none'}.",
            )
        found += known[plain]
    return found


def is_needed(name: str, kind: str, usage: Usage) -> bool:
    """Test groups count in full, less their tools; other groups only for what is used."""
    if module_names(name) & usage.by_tests or name in usage.implied:
        return True
    if TOOLS.fullmatch(name) or kind == "other":
        return False
    return (
        kind == "tests" or name.startswith("pytest") or bool(module_names(name) & usage.by_source)
    )


def below_floor(requirement: Requirement) -> bool:
    """Whether it allows only a pytest or coverage too old to run the gates."""
    if name_of(requirement) not in FLOORS:
        return False
    floor, releases = FLOORS[name_of(requirement)]
    named = [clause.version.replace("*", "0") for clause in requirement.specifier]
    both = requirement.specifier & Requirement(floor).specifier
    return not any(both.contains(version) for version in (*releases, *named))


def any_version(requirement: Requirement) -> str:
    loose = Requirement(str(requirement))
    loose.specifier = Requirement(loose.name).specifier
    return str(loose)
