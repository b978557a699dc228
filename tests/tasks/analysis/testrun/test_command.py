import pytest

from patchgate.core.patch.tree import File, Tree
from patchgate.tasks.analysis.testrun.command import RunnerCommand, list_commands_to_try

CASE = "import unittest\nclass A(unittest.TestCase):\n  def test_a(self): ..."
BOTH = ["pytest", "unittest"]
LOADER = "def load_tests(loader, tests, pattern): ..."


@pytest.mark.parametrize(
    ("files", "runners"),
    [
        ({"tests/test_a.py": "def test_a(): ..."}, ["pytest"]),
        ({"tests/test_a.py": CASE}, ["pytest", "unittest"]),
        ({"shop/tests.py": CASE, "shop/__init__.py": ""}, ["unittest", "pytest"]),
        ({"tests/test_a.py": LOADER, "tests/deep/test_b.py": CASE}, ["pytest", "unittest"]),
        ({"tests/__init__.py": "from .smoke import A", "tests/smoke.py": CASE}, BOTH),
        ({"shop/tests.py": CASE, "manage.py": "import django"}, ["django", *BOTH]),
        ({"test_a.py": "def test_a(): ...", "runtests.py": "import django"}, ["pytest", "django"]),
        ({"tests/test_a.py": LOADER}, ["unittest", "pytest"]),
        ({"tests/test_a.py": LOADER, "tests/conftest.py": ""}, ["pytest", "unittest"]),
        ({"tests/test_a.py": LOADER, "test_b.py": "def test_b(): ..."}, ["pytest", "unittest"]),
    ],
)
def test_unittest_goes_first_only_where_pytest_would_miss_tests(files, runners):
    tree = Tree({path: File(text.encode()) for path, text in files.items()})

    assert [command.runner for command in list_commands_to_try(tree, None)] == runners


@pytest.mark.parametrize(
    ("words", "command"),
    [
        ("uv run pytest -x tests", RunnerCommand("pytest", ("-x", "tests"))),
        (
            "coverage run manage.py test shop",
            RunnerCommand("django", ("manage.py", "test", "shop")),
        ),
        (
            "django-admin test --settings=s",
            RunnerCommand("django", ("django", "test", "--settings=s")),
        ),
        (".venv/bin/pytest", RunnerCommand("pytest")),
        ("python -m unittest discover -s t", RunnerCommand("unittest", ("discover", "-s", "t"))),
    ],
)
def test_a_configured_command_gives_runner_and_arguments(words, command):
    assert list_commands_to_try(Tree({}), words.split()) == [command]


def test_a_command_that_names_no_runner_is_run_as_it_is():
    assert list_commands_to_try(Tree({}), ["make", "test"]) == [
        RunnerCommand("command", ("make", "test"))
    ]


def test_the_suite_that_a_script_of_tox_builds_is_tried_first():
    files = {
        "tox.ini": "[testenv]\ncommands = python testsuite.py {posargs}",
        "testsuite.py": "import unittest\nunittest.main(defaultTest='all_tests')",
        "tests.py": CASE,
    }
    tree = Tree({path: File(text.encode()) for path, text in files.items()})

    assert list_commands_to_try(tree, None)[0] == RunnerCommand(
        "unittest", ("testsuite.all_tests",)
    )


def test_the_tests_that_tox_names_are_tried_last():
    tox = b"[testenv]\ncommands =\n  lint: pytest docs\n  pytest --cov {posargs:checks/all.py}"
    tree = Tree({"tox.ini": File(tox), "checks/all.py": File(b""), "docs/a.py": File(b"")})

    assert list_commands_to_try(tree, None) == [
        RunnerCommand("pytest"),
        RunnerCommand("pytest", ("checks/all.py",)),
    ]


@pytest.mark.parametrize(
    ("tests", "first"),
    [
        ("site/shop/tests.py", RunnerCommand("django", ("site/manage.py", "test", "site"))),
        ("test_library.py", RunnerCommand("pytest")),
    ],
)
def test_a_django_site_in_a_folder_counts_only_if_it_holds_the_tests(tests, first):
    tree = Tree({"site/manage.py": File(b"import django"), tests: File(CASE.encode())})

    assert list_commands_to_try(tree, None)[0] == first
