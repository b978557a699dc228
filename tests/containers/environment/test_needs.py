import io
import zipfile

import pytest

from patchgate.containers.environment.needs import (
    may_change_needs,
    preferred_python,
    read_needs,
    read_packages,
)
from patchgate.containers.environment.needs.django import settings_module
from patchgate.containers.environment.needs.locks import choose_pytest_by_age
from patchgate.containers.environment.needs.poetry import translate_constraint
from patchgate.containers.sandbox import Unsatisfiable
from patchgate.core.patch.tree import File
from patchgate.core.settings.schema import EnvironmentSettings

PROJECT = '[project]\nname = "shop"\nversion = "1"\n'
RICH = f'{PROJECT}requires-python = ">=3.10"\ndependencies = ["rich>=13"]\n'
SETUP = "from setuptools import setup\n"

DECLARATIONS = {
    "standard tables": {
        "pyproject.toml": PROJECT
        + """
requires-python = ">=3.10"
dependencies = ["rich>=13"]
[project.optional-dependencies]
tests = ["shop[fast]", "ruff", "pytest-checkdocs"]
fast = ["responses"]
docs = ["sphinx", "pillow"]
"""
    },
    "dependency groups": {
        "pyproject.toml": PROJECT
        + """
requires-python = ">=3.10"
dependencies = ["rich>=13"]
[dependency-groups]
test = [{include-group = "Web_Mocks"}]
web-mocks = ["responses", {include-group = "test"}]
lint = ["mypy"]
"""
    },
    "poetry": {
        "pyproject.toml": """
            [tool.poetry]
            name = "shop"
            [tool.poetry.dependencies]
            python = ">=3.10"
            rich = {version = ">=13"}
            pandas = {version = "*", optional = true}
            [tool.poetry.group.test.dependencies]
            responses = "*"
        """
    },
    "pdm": {"pyproject.toml": f'{RICH}[tool.pdm.dev-dependencies]\ntest = ["responses"]'},
    "hatch": {
        "pyproject.toml": f'{RICH}[tool.hatch.envs.hatch-test]\ndependencies = ["responses"]'
    },
    "uv": {
        "pyproject.toml": f'{RICH}[tool.uv]\ndev-dependencies = ["responses", "unused"]',
        "test_a.py": "import responses",
    },
    "flit": {
        "pyproject.toml": """
            [tool.flit.metadata]
            module = "shop"
            requires-python = ">=3.10"
            requires = ["rich>=13"]
            requires-extra = {test = ["responses"]}
        """
    },
    "setup.cfg and tox.ini": {
        "setup.py": SETUP + "setup()",
        "setup.cfg": """
            [options]
            python_requires = >=3.10
            install_requires =
                # For tables.
                rich>=13
        """,
        "tox.ini": """
            [base]
            deps = -r{toxinidir}/tools/ci.txt
            [testenv]
            deps =
                {[base]deps}
                old: django<2
        """,
        "tools/ci.txt": "responses \\\n  --hash=sha256:00\n--index-url https://example.invalid\n",
    },
    "setup.py with names": {
        "setup.py": SETUP
        + """
BASE = ["rich>=13"]
options = dict(python_requires=">=3.10", extras_require={"test": ["responses"] + lint()})
setup(install_requires=[*BASE], **options)
"""
    },
    "setup.py that reads a file": {
        "setup.py": SETUP
        + """
with open("needs.txt") as file:
    needs = file.read().splitlines()
setup(install_requires=needs, python_requires=">=3.10")
""",
        "needs.txt": "rich>=13  # For tables.\n",
        "requirements/tests.txt": "-r more.txt\n-e .\n",
        "requirements/more.txt": "responses\n-r tests.txt\n",
    },
    "source distribution": {
        "setup.py": SETUP + "setup(install_requires=compute())",
        "PKG-INFO": "Name: shop\nRequires-Python: >=3.10\n\nRequires-Dist: only-in-the-readme",
        "shop.egg-info/requires.txt": "rich>=13\n\n[test]\nresponses\n\n[docs]\nsphinx\n",
    },
    "PKG-INFO alone": {
        "setup.py": SETUP + "setup(install_requires=compute())",
        "PKG-INFO": """
            Requires-Python: >=3.10
            Requires-Dist: rich>=13
            Requires-Dist: responses; extra == "test"
        """,
    },
}


@pytest.mark.parametrize("typed", ["plainly", "on Windows"])
@pytest.mark.parametrize("style", DECLARATIONS)
def test_every_way_to_declare_gives_the_same_needs(tree_of, style, typed):
    tree = tree_of(DECLARATIONS[style])
    if typed == "on Windows":
        tree = tree_of(
            {p: b"\xef\xbb\xbf\r\n" + f.data.replace(b"\n", b"\r\n") for p, f in tree.items()}
        )

    needs = read_needs(tree)

    assert (needs.python, needs.runtime, needs.tests) == (">=3.10", ["rich>=13"], ["responses"])


def test_other_groups_count_only_for_what_the_tests_use(tree_of):
    extras = """[project.optional-dependencies]
dev = ["ipython", "pytest-mock", "responses>1", "twine", "unused"]
images = ["Pillow==1", "numpy"]
"""
    tests = "import responses\nImage = pytest.importorskip('PIL')\nimport never_declared"

    needs = read_needs(tree_of({"pyproject.toml": PROJECT + extras, "tests/test_a.py": tests}))

    assert needs.tests == ["Pillow", "pytest-mock", "responses>1"]


def test_what_only_linters_need_is_left_out_of_a_compiled_file(tree_of):
    compiled = """
        astroid==3.0
            # via pylint
        pylint==3.0
            # via -r tests.in
        responses==1.0
            # via -r tests.in
        six==1.0
            # via
            #   astroid
            #   responses
        wrapt==1.0
            # via astroid
    """
    assert read_needs(tree_of({"requirements/tests.txt": compiled})).tests == [
        *("responses==1.0", "six==1.0")
    ]


def test_plugins_follow_from_pytests_options(tree_of):
    options = """
        [pytest]
        addopts = --cov=shop -n 2 --no-header
        asyncio_mode = auto
        minversion = 7.1
        filterwarnings =
            ignore:slow:hypothesis.errors.HypothesisWarning
    """
    assert read_needs(tree_of({"pytest.ini": options})).tests == [
        *("hypothesis", "pytest-asyncio", "pytest-cov", "pytest-xdist", "pytest>=7.1")
    ]


def test_helper_that_the_project_holds_is_not_fetched(tree_of):
    files = {"tests/test_a.py": "import mock, freezegun", "tests/mock.py": ""}

    assert read_needs(tree_of(files)).tests == ["freezegun"]


def test_tools_too_old_for_the_gates_are_replaced_and_with_overrules(tree_of):
    files = {"test-requirements.txt": "pytest==3.2\ncoverage<5\nresponses==1\nsix==1"}
    needs = read_needs(tree_of(files))

    assert needs.requirements(["Six>1"]) == [
        *("Six>1", "coverage[toml]>=7", "pytest>=6.2.5", "responses==1", "six")
    ]


def test_application_keeps_its_requirements_file_even_in_utf16(tree_of):
    tree = tree_of({"requirements.txt": "flask==3.0.0\r\nblack==24.1\r\n".encode("utf-16")})

    assert read_needs(tree).runtime == ["flask==3.0.0"]
    assert read_packages(tree) == []


LOCK = '[[package]]\nname = "Rich"\nversion = "13.1"\n[[package]]\nname = "shop"\nversion = "1"'
LOCKS = {
    **dict.fromkeys(("uv.lock", "poetry.lock", "pdm.lock"), LOCK),
    "pylock.toml": LOCK.replace("package", "packages"),
    "Pipfile.lock": '{"default": {"rich": {"version": "==13.1"}}}',
}


def test_a_file_among_the_tests_hides_a_package_only_from_the_tests_beside_it(tree_of):
    files = {
        "pyproject.toml": PROJECT + 'optional-dependencies.web = ["aiohttp", "flask"]',
        "tests/web/test_apps.py": "import aiohttp, flask",
        "tests/flask.py": "",
        "tests/typing/aiohttp.py": "",
    }

    assert read_needs(tree_of(files)).tests == ["aiohttp"]


def test_what_a_test_client_or_a_database_address_needs_is_installed_if_declared(tree_of):
    files = {
        "pyproject.toml": PROJECT + '[dependency-groups]\ndev = ["httpx", "aiosqlite", "rich"]',
        "test_app.py": "from fastapi.testclient import TestClient\nURL = 'sqlite+aiosqlite://'",
    }

    assert read_needs(tree_of(files)).tests == ["aiosqlite", "httpx"]


def test_a_package_that_only_the_lock_file_names_is_installed_if_the_tests_import_it(tree_of):
    lock = """
        package = [
            {name = "virtualenv", version = "20.13"},
            {name = "distlib", version = "0.3", dependencies = [{name = "winloop", marker = "a"}]},
            {name = "winloop", version = "1"},
            {name = "dataclasses", version = "0.8"},
            {name = "auth", version = "1", source = {registry = "https://example.com/simple"}},
            {name = "helpers", version = "1", source = {git = "https://example.com/helpers"}},
        ]
    """
    tests = "import auth, dataclasses, helpers, virtualenv, winloop, unlocked"

    needs = read_needs(tree_of({"pyproject.toml": PROJECT, "uv.lock": lock, "test_a.py": tests}))

    assert needs.tests == ["virtualenv"]


@pytest.mark.parametrize("lock", LOCKS)
def test_lock_file_and_age_say_which_versions_to_prefer(tree_of, lock):
    old = PROJECT + 'classifiers = ["Programming Language :: Python :: 3.8"]'

    needs = read_needs(tree_of({"pyproject.toml": old, lock: LOCKS[lock]}))

    assert needs.locked == ["rich==13.1"]
    assert choose_pytest_by_age(needs.newest_python, None, "3.11.7") == ["pytest==7.4.4"]
    assert choose_pytest_by_age(needs.newest_python, None, "3.14.0") == ["pytest==8.4.2"]


def test_wheels_and_folders_of_the_tree_bring_their_own_needs(tree_of):
    wheel = io.BytesIO()
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.writestr("ledger-1.dist-info/METADATA", "Requires-Dist: six")
    tree = tree_of(
        {
            "requirements.txt": "./vendor/ledger-1-py3-none-any.whl\n-e libs/tax",
            "vendor/ledger-1-py3-none-any.whl": wheel.getvalue(),
            "libs/tax/pyproject.toml": '[project]\nname = "tax"\ndependencies = ["rich"]',
        }
    )

    needs = read_needs(tree)

    assert (needs.runtime, needs.own_names) == (["rich", "six"], ["ledger", "tax"])
    assert len(read_packages(tree)) == 2


@pytest.mark.parametrize(
    "line", ["./vendor/gone.whl", "../outside", "x @ file:///etc", "rich >> 1"]
)
def test_requirement_that_names_nothing_in_the_tree(tree_of, line):
    with pytest.raises(Unsatisfiable, match="names no package"):
        read_needs(tree_of({"requirements.txt": line}))


@pytest.mark.parametrize(
    "files",
    [
        {"pyproject.toml": "project = 3\ntool = []\ndependency-groups = {a = 1}"},
        {"pyproject.toml": "[tool.poetry.dependencies]\npython = 3"},
        {"pyproject.toml": "[", "setup.cfg": "no section", "Pipfile.lock": "[]"},
        {"setup.py": "print 'Python 2'", "tox.ini": "[testenv]\ndeps = {[nowhere]deps}"},
        {"setup.py": "a = a + a\nsetup(install_requires=a, extras_require=3)"},
    ],
)
def test_nonsense_declares_nothing(tree_of, files):
    needs = read_needs(tree_of(files))

    assert needs.runtime == needs.tests == []


@pytest.mark.parametrize(
    ("poetry", "standard"),
    [
        ("^1.2.3", ">=1.2.3,<2"),
        ("^0.2.3", ">=0.2.3,<0.3"),
        ("^0.0", ">=0.0,<0.1"),
        ("~1.2.3", ">=1.2.3,<1.3"),
        ("^2.0b1", ">=2.0b1,<3"),
        ("1.2.*", "==1.2.*"),
        (">= 1, < 2", ">=1,<2"),
        ("^1 || ^2", ""),
    ],
)
def test_poetry_constraints(poetry, standard):
    assert translate_constraint(poetry) == standard


def test_only_declarations_and_new_imports_may_change_needs(tree_of):
    tree = tree_of({"a.py": "import rich"})

    assert not may_change_needs(
        tree, {"a.py": File(b"import rich\nimport json"), "README.md": None}
    )
    assert may_change_needs(tree, {"a.py": File(b"import freezegun")})
    assert may_change_needs(tree, {"setup.cfg": None})


CHOICES = {
    "pyproject.toml": PROJECT
    + """
[project.optional-dependencies]
tests = ["responses"]
Postgres = ["psycopg"]
[dependency-groups]
tests = ["faker"]
""",
    "requirements/slow.txt": "scipy",
}


@pytest.mark.parametrize(
    ("chosen", "tests"),
    [
        ({}, ["faker", "responses"]),
        ({"extras": ["postgres"]}, ["faker", "psycopg"]),
        ({"groups": ["requirements/slow.txt"]}, ["responses", "scipy"]),
        ({"extras": [], "groups": []}, []),
    ],
)
def test_settings_replace_the_choice_of_extras_and_groups(tree_of, chosen, tests):
    assert read_needs(tree_of(CHOICES), EnvironmentSettings(**chosen)).tests == tests


def test_an_extra_that_is_not_declared_suggests_the_nearest(tree_of):
    with pytest.raises(Unsatisfiable, match="names 'postgress'") as raised:
        read_needs(tree_of(CHOICES), EnvironmentSettings(extras=["postgress"]))

    assert raised.value.remedy == "Did you mean 'postgres'?"


def test_a_factor_holds_for_every_line_that_it_refers_to(tree_of):
    tox = """
        [newest]
        deps =
            https://example.invalid/a.tar.gz
            rich
        [testenv]
        deps =
            newest: {[newest]deps}
            !newest: faker
    """

    assert read_needs(tree_of({"tox.ini": tox})).requirements([])[1:-1] == ["faker"]


def test_an_address_with_no_name_names_the_setting_that_replaces_it(tree_of):
    needs = read_needs(tree_of({"requirements/tests.txt": "git+https://example.invalid/a/b-c.git"}))

    with pytest.raises(Unsatisfiable) as raised:
        needs.requirements([])

    assert 'requirements = ["b-c"]' in raised.value.remedy
    assert "b-c" in needs.requirements(["b-c"])


@pytest.mark.parametrize(
    ("files", "module"),
    [
        ({}, "tests.settings"),
        ({"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = shop.ci"}, "shop.ci"),
        ({"tox.ini": "[testenv]\nsetenv =\n  DJANGO_SETTINGS_MODULE = shop.ci"}, "shop.ci"),
        ({"tox.ini": "[testenv]\ncommands = django-admin test --settings shop.ci"}, "shop.ci"),
        ({"manage.py": "import django\nenviron['DJANGO_SETTINGS_MODULE'] = 'shop.ci'"}, "shop.ci"),
        ({"tests/conftest.py": "settings.configure()"}, None),
    ],
)
def test_djangos_settings_are_found_and_bring_the_plugin(tree_of, files, module):
    tests = {"tests/test_a.py": "import django\ndef test_a(): ...", "shop/ci.py": ""}
    tree = tree_of({"tests/settings.py": "INSTALLED_APPS = []", **tests, **files})

    assert settings_module(tree) == module
    assert read_needs(tree).tests == ["pytest-django"] * bool(module)


@pytest.mark.parametrize(
    ("named", "preferred"),
    [("3.12.4\n", ">=3.11,==3.12.*"), ("3.10", ">=3.11"), ("system", ">=3.11")],
)
def test_python_version_file_narrows_what_the_project_requires(tree_of, named, preferred):
    files = {"pyproject.toml": f'{PROJECT}requires-python = ">=3.11"', ".python-version": named}

    assert preferred_python(tree_of(files)) == preferred


def test_a_plugin_that_an_option_implies_gets_what_that_option_needs(tree_of):
    options = "[tool.pytest.ini_options]\nmock_use_standalone_module = true\n"

    needs = read_needs(tree_of({"pyproject.toml": PROJECT + options}))

    assert {"mock", "pytest-mock"} <= set(needs.tests)


def test_a_folder_of_requirements_among_the_tests_is_read(tree_of):
    files = {
        "pyproject.toml": PROJECT,
        "tests/requirements/py311-django42.txt": "django==4.2\nsqlparse==0.4",
        "tests/requirements/py311-django51.txt": "django==5.1\nsqlparse==0.5",
        "tests/test_a.py": "import django",
    }

    assert read_needs(tree_of(files)).tests == ["django"]


def test_a_tool_among_the_test_extras_is_installed_if_the_source_imports_it(tree_of):
    extras = '[project.optional-dependencies]\ntests = ["IPython", "flake8"]\n'

    needs = read_needs(tree_of({"pyproject.toml": PROJECT + extras, "shell.py": "import IPython"}))

    assert needs.tests == ["IPython"]


def test_extras_may_stand_before_the_path_of_a_project_in_the_tree(tree_of):
    environment = '[tool.hatch.envs.test]\ndependencies = ["core[fast] @ {root:uri}/parts/core"]\n'
    core = '[project]\nname = "core"\nversion = "1"\noptional-dependencies.fast = ["ujson"]\n'

    tree = tree_of({"pyproject.toml": PROJECT + environment, "parts/core/pyproject.toml": core})

    assert read_needs(tree).tests == ["ujson"]


def test_a_build_plugin_that_only_downloads_a_license_is_left_out(tree_of):
    build = '[build-system]\nrequires = ["setuptools", "coherent.licensed"]\n'

    assert read_needs(tree_of({"pyproject.toml": PROJECT + build})).build == ["setuptools", "wheel"]
