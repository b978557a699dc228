"""What a project's code and pytest options show that it uses."""

import re
import sys
from dataclasses import dataclass

from patchgate.containers.environment.needs.declared import lines, normal, read_toml, table
from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout
from patchgate.core.project.pytest_config import pytest_option, pytest_options

IMPORT = re.compile(
    rb"^[ \t]*(?:from[ \t]+(\w+)|import[ \t]+([\w., ]+))|importorskip\(\s*[\"'](\w+)", re.MULTILINE
)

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
    *("freezegun", "hypothesis", "mock", "parameterized", "pretend", "py", "pyfakefs", "pytz"),
    *("pytest-asyncio", "pytest-mock", "pyyaml", "setuptools", "time-machine", "typing-extensions"),
)
WITH_PKG_RESOURCES = "setuptools<81"
MODULES = {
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
    """Top-level modules, named like packages, that the project imports and does not hold."""

    by_tests: set[str]
    by_source: set[str]
    implied: list[str]


def read_usage(tree: Tree) -> Usage:
    layout = Layout(tree)
    code = [path for path in tree if path.endswith(".py")]
    tests = b"\n".join(tree[path].data for path in code if layout.is_test(path))
    source = b"\n".join(tree[path].data for path in layout.sources())
    own = {normal(path.split("/")[-1][:-3]) for path in code if layout.is_test(path)}
    own |= {normal((layout.module_name(path) or "").split(".")[0]) for path in code}
    filters = lines(pytest_options(tree), "filterwarnings")
    categories = [field for line in filters for field in line.split(":")[2:3] if "." in field]
    by_tests = (_imports(tests) | {normal(name.split(".")[0]) for name in categories}) - own
    words = [*pytest_option(tree, "addopts"), *pytest_options(tree), *categories]
    implied = [
        *(name for sign, name in PLUGIN_BY_OPTION.items() if any(re.match(sign, w) for w in words)),
        *(name for sign, name in PLUGIN_BY_TEST_CODE.items() if sign in tests),
        *(name for name in TEST_HELPERS if module_names(name) & by_tests),
        *pytest_option(tree, "required_plugins"),
    ]
    by_source = _imports(source) - own
    if "pkg-resources" in by_tests | by_source:
        implied.append(WITH_PKG_RESOURCES)
    if oldest := str(pytest_options(tree).get("minversion", "")):
        implied.append(f"pytest>={oldest}")
    if _has_native_toml_options(tree):
        implied.append("pytest>=9")
    return Usage(by_tests, by_source, implied)


def uses_more(old: bytes, new: bytes) -> bool:
    """Whether an edit to a Python file may call for another package."""
    signs = (sign in new and sign not in old for sign in PLUGIN_BY_TEST_CODE)
    imported = {name.replace("-", "_") for name in _imports(new) - _imports(old)}
    return any(signs) or not imported <= sys.stdlib_module_names | {"_future_"}


def _has_native_toml_options(tree: Tree) -> bool:
    options = table(read_toml(tree, "pyproject.toml"), "tool", "pytest")
    return "pytest.toml" in tree or ".pytest.toml" in tree or bool(set(options) - {"ini_options"})


def module_names(package: str) -> set[str]:
    """What a package of this name is likely to be imported as."""
    bare = re.sub(r"^(python-|py-?)|-(python|py|binary)$", "", package)
    return {package, bare, *MODULES.get(package, ())}


def _imports(code: bytes) -> set[str]:
    listed = ",".join(b"".join(groups).decode() for groups in set(IMPORT.findall(code)))
    return set(map(normal, re.findall(r"(?:^|,) *(\w+)", listed)))
