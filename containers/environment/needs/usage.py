"""Finds what a project's code and pytest options show that it uses.

Imports are found with a regular expression, and not with a parser. The project's syntax may be
newer than the host's Python, and the guest that could parse it does not exist yet: this module
helps to decide what goes into its environment. A parser would lose every import of a file that it
rejects. The expression errs the other way, since it also sees an import inside a string. That costs
little, because an import can only select a package that the project declares or that is in the
tables below.
"""

import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import PurePosixPath

from patchgate.containers.environment.needs.declared import (
    get_lines,
    get_table,
    normalize_name,
    read_toml,
)
from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout
from patchgate.core.project.pytest_config import read_pytest_option, read_pytest_options

# This matches `from a import ...`, `import a, b.c` and `pytest.importorskip("a")`.
IMPORT = re.compile(
    rb"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., ]+))|importorskip\(\s*[\"'](\w+)", re.MULTILINE
)

TEST_CLIENT = re.compile(rb"\b(?:fastapi|starlette)\.testclient\b")
TEST_CLIENT_NEEDS = {"httpx", "httpx2"}
DATABASE_DRIVER = re.compile(rb"\b(?:sqlite|postgresql|mysql)\+(\w+)://")

# Only packages in these tables are ever installed without the project naming them: a guess from
# an import could fetch a stranger's package of the same name.
PLUGIN_BY_OPTION = {
    r"--(no-)?cov\b|pytest_cov": "pytest-cov",
    r"-n(\d|auto|logical|$)|--(numprocesses|dist|maxprocesses)\b|xdist": "pytest-xdist",
    r"--timeout|timeout$": "pytest-timeout",
    r"--benchmark|pytest_benchmark": "pytest-benchmark",
    r"--codspeed": "pytest-codspeed",
    r"--asyncio|asyncio_(mode|default)|pytest_asyncio": "pytest-asyncio",
    r"--reruns|--only-rerun": "pytest-rerunfailures",
    r"--randomly": "pytest-randomly",
    r"--random-order": "pytest-random-order",
    r"--hypothesis|hypothesis\.": "hypothesis",
    r"--(ds|reuse-db|no-?migrations)\b|(?i:django_settings_module)": "pytest-django",
    r"--(disable-socket|allow-hosts|allow-unix-socket)": "pytest-socket",
    r"--doctest-(plus|rst)|doctest_plus": "pytest-doctestplus",
    r"--xdoc": "xdoctest",
    r"--(self-contained-)?html": "pytest-html",
    r"--instafail": "pytest-instafail",
    r"--forked": "pytest-forked",
    r"--mypy$": "pytest-mypy",
    r"--flake8": "pytest-flake8",
    r"--black": "pytest-black",
    r"--ruff": "pytest-ruff",
    r"mock_use_standalone_module": "pytest-mock",
    r"env$": "pytest-env",
}
PLUGIN_BY_TEST_CODE = {
    b"mocker.": "pytest-mock",
    b"mark.django_db": "pytest-django",
    b"mark.asyncio": "pytest-asyncio",
    b"mark.timeout": "pytest-timeout",
    b"mark.benchmark": "pytest-benchmark",
    b"(benchmark)": "pytest-benchmark",
    b"(benchmark,": "pytest-benchmark",
}
TEST_HELPERS = (
    *("ddt", "freezegun", "hypothesis", "mock", "parameterized", "pretend", "py", "pyfakefs"),
    *("pytest-asyncio", "pytest-mock", "pytz", "pyyaml", "setuptools", "time-machine"),
    "typing-extensions",
)
# Later releases no longer have the module `pkg_resources`.
WITH_PKG_RESOURCES = "setuptools<81"
# These packages are imported under names that cannot be guessed.
IMPORT_NAMES = {
    "attrs": ("attr",),
    "beautifulsoup4": ("bs4",),
    "djangorestframework": ("rest-framework",),
    "factory-boy": ("factory",),
    "gitpython": ("git",),
    "pillow": ("pil",),
    "protobuf": ("google",),
    "scikit-learn": ("sklearn",),
}


@dataclass(frozen=True)
class Usage:
    """The top-level modules that a project imports but does not hold, named like packages."""

    by_tests: set[str]
    by_source: set[str]
    implied: list[str]
    """The requirements that follow from the tests and pytest's options, declared or not."""


def read_usage(tree: Tree) -> Usage:
    layout = Layout(tree)
    python_files = [path for path in tree if path.endswith(".py")]
    test_files = [path for path in python_files if layout.is_test(path)]
    test_code = b"\n".join(tree[path].data for path in test_files)
    source_code = b"\n".join(tree[path].data for path in layout.sources())

    own = {_name_top_level(layout.module_name(path) or "") for path in python_files}
    categories = _list_warning_categories(tree)
    by_tests = _find_imports_of_tests(tree, test_files) | set(map(_name_top_level, categories))
    by_tests = (by_tests | _list_indirect_imports(test_code + source_code)) - own
    by_source = _find_imports(source_code) - own

    implied = [
        *_infer_from_options(tree, categories),
        *(name for sign, name in PLUGIN_BY_TEST_CODE.items() if sign in test_code),
        *(name for name in TEST_HELPERS if guess_import_names(name) & by_tests),
    ]
    if "pkg-resources" in by_tests | by_source:
        implied.append(WITH_PKG_RESOURCES)
    return Usage(by_tests=by_tests, by_source=by_source, implied=implied)


def _find_imports_of_tests(tree: Tree, test_files: list[str]) -> set[str]:
    """Leave out the helpers that tests import by their bare names, from their folder or above."""
    by_folder: dict[PurePosixPath, list[PurePosixPath]] = defaultdict(list)
    for file in map(PurePosixPath, test_files):
        by_folder[file.parent].append(file)
    found: set[str] = set()
    for folder, files in by_folder.items():
        near = (file for above in (folder, *folder.parents) for file in by_folder.get(above, ()))
        code = b"\n".join(tree[str(file)].data for file in files)
        found |= _find_imports(code) - {normalize_name(file.stem) for file in near}
    return found


def _list_indirect_imports(code: bytes) -> set[str]:
    """Return what a dependency imports for a test client, or for a database's address."""
    drivers = {normalize_name(name.decode()) for name in DATABASE_DRIVER.findall(code)}
    return drivers | (TEST_CLIENT_NEEDS if TEST_CLIENT.search(code) else set())


def uses_more(old: bytes, new: bytes) -> bool:
    """Whether an edit to a Python file may call for another package."""
    if any(sign in new and sign not in old for sign in PLUGIN_BY_TEST_CODE):
        return True
    # Names are normalized like those of packages, which turns `__future__` into `-future-`.
    imported = {name.replace("-", "_") for name in _find_imports(new) - _find_imports(old)}
    return not imported <= sys.stdlib_module_names | {"_future_"}


def _name_top_level(dotted_name: str) -> str:
    return normalize_name(dotted_name.partition(".")[0])


def _list_warning_categories(tree: Tree) -> list[str]:
    """Return the dotted class names in `filterwarnings`, whose modules pytest will import."""
    # A filter reads `action:message:category:module:line`.
    filters = [line.split(":") for line in get_lines(read_pytest_options(tree), "filterwarnings")]
    return [fields[2] for fields in filters if len(fields) > 2 and "." in fields[2]]


def _infer_from_options(tree: Tree, warning_categories: list[str]) -> list[str]:
    """Return the plugins, and the version of pytest, without which its options would not parse."""
    options = read_pytest_options(tree)
    words = [*read_pytest_option(tree, "addopts"), *options, *warning_categories]
    requirements = [
        plugin
        for pattern, plugin in PLUGIN_BY_OPTION.items()
        if any(re.match(pattern, word) for word in words)
    ]
    requirements += read_pytest_option(tree, "required_plugins")
    if "mock_use_standalone_module" in options:
        requirements.append("mock")  # With that option, pytest-mock cannot start without it.
    if oldest := str(options.get("minversion", "")):
        requirements.append(f"pytest>={oldest}")
    if _has_native_toml_options(tree):
        requirements.append("pytest>=9")
    return requirements


def _has_native_toml_options(tree: Tree) -> bool:
    options = get_table(read_toml(tree, "pyproject.toml"), "tool", "pytest")
    return "pytest.toml" in tree or ".pytest.toml" in tree or bool(set(options) - {"ini_options"})


def guess_import_names(package: str) -> set[str]:
    """Return the names under which a package is likely to be imported."""
    bare = re.sub(r"^(python-|py-?)|-(python|py|binary)$", "", package)
    return {package, bare, *IMPORT_NAMES.get(package, ())}


def _find_imports(code: bytes) -> set[str]:
    """Return the normalized names of the top-level modules that the code imports."""
    names = set()
    for groups in set(IMPORT.findall(code)):
        modules = b"".join(groups).decode()  # Only one of the groups has matched.
        names.update(re.findall(r"(?:^|,) *(\w+)", modules))
    return set(map(normalize_name, names))
