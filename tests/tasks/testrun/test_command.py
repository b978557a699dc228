import pytest

from patchgate.core.tree import File, Tree
from patchgate.tasks.testrun.command import Command, commands_to_try

CASE = "import unittest\nclass A(unittest.TestCase):\n  def test_a(self): ..."
LOADER = "def load_tests(loader, tests, pattern): ..."


@pytest.mark.parametrize(
    ("files", "runners"),
    [
        ({"tests/test_a.py": "def test_a(): ..."}, ["pytest"]),
        ({"tests/test_a.py": CASE}, ["pytest", "unittest"]),
        ({"shop/tests.py": CASE, "shop/__init__.py": ""}, ["unittest", "pytest"]),
        ({"tests/test_a.py": LOADER, "tests/deep/test_b.py": CASE}, ["pytest", "unittest"]),
        ({"tests/test_a.py": LOADER}, ["unittest", "pytest"]),
        ({"tests/test_a.py": LOADER, "tests/conftest.py": ""}, ["pytest", "unittest"]),
        ({"tests/test_a.py": LOADER, "test_b.py": "def test_b(): ..."}, ["pytest", "unittest"]),
    ],
)
def test_unittest_goes_first_only_where_pytest_would_miss_tests(files, runners):
    tree = Tree({path: File(text.encode()) for path, text in files.items()})

    assert [command.runner for command in commands_to_try(tree, None)] == runners


@pytest.mark.parametrize(
    ("words", "command"),
    [
        ("uv run pytest -x tests", Command("pytest", ("-x", "tests"))),
        (".venv/bin/pytest", Command("pytest")),
        ("python -m unittest discover -s t", Command("unittest", ("discover", "-s", "t"))),
    ],
)
def test_a_configured_command_gives_runner_and_arguments(words, command):
    assert commands_to_try(Tree({}), words.split()) == [command]


def test_a_command_that_names_no_runner_is_run_as_it_is():
    assert commands_to_try(Tree({}), ["make", "test"]) == [Command("command", ("make", "test"))]
