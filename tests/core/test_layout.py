import pytest

from patchgate.core.patch.tree import File, Tree
from patchgate.core.project.layout import Layout

PACKAGE = {"tool/__init__.py": "", "tool/main.py": "import sys\n"}


def lay_out(files):
    return Layout(Tree({path: File(text.encode()) for path, text in (PACKAGE | files).items()}))


@pytest.mark.parametrize(
    ("importer", "source", "is_source"),
    [
        ("tool/main.py", "def format_env(name): ...\n", True),
        ("tool/main.py", "def test_env(): ...\n", False),
        ("tool/test_main.py", "def format_env(name): ...\n", False),
    ],
)
def test_a_module_that_is_named_like_a_test_is_source_if_the_product_imports_it(
    importer, source, is_source
):
    layout = lay_out({"tool/test_env.py": source, importer: "from .test_env import format_env\n"})

    assert layout.is_source("tool/test_env.py") == is_source
    assert layout.is_test("tool/test_env.py") != is_source


@pytest.mark.parametrize(("main", "is_source"), [("", False), ("import example\n", True)])
def test_an_example_at_the_top_is_source_only_if_the_product_uses_it(main, is_source):
    assert lay_out({"example.py": "", "tool/main.py": main}).is_source("example.py") == is_source


@pytest.mark.parametrize(
    ("path", "is_source"), [("/dev/null", False), ("/dev/stdin", False), ("dev/seed.py", True)]
)
def test_only_a_path_inside_the_project_makes_a_folder_of_scripts_source(path, is_source):
    layout = lay_out({"dev/seed.py": "", "tests/test_main.py": f"SCRIPT = '{path}'\n"})

    assert layout.is_source("dev/seed.py") == is_source


def test_a_script_that_a_test_joins_to_the_root_is_source():
    test = "SCRIPT = ROOT + '/scripts/migrate.py'\n"

    assert lay_out({"scripts/migrate.py": "", "tests/test_it.py": test}).is_source(
        "scripts/migrate.py"
    )


@pytest.mark.parametrize(
    ("path", "text", "is_source"),
    [
        ("build/setup.py", "from setuptools import setup\n", False),
        ("wizard/setup.py", "import sys\n", True),
        ("tool/setup.py", "from setuptools import setup\n", True),
    ],
)
def test_a_build_script_in_a_folder_is_not_source(path, text, is_source):
    assert lay_out({path: text}).is_source(path) == is_source


@pytest.mark.parametrize(
    ("files", "is_source"), [({}, False), ({"test_data/__init__.py": ""}, True)]
)
def test_a_folder_of_samples_for_the_tests_is_source_only_if_it_is_a_package(files, is_source):
    layout = lay_out({"test_data/samples/script.py": "import anything\n", **files})

    assert layout.is_source("test_data/samples/script.py") == is_source


def test_a_package_of_typing_tests_is_not_source():
    layout = lay_out({"shop.py": "", "typing_tests/__init__.py": "", "typing_tests/api.py": ""})

    assert not layout.is_source("typing_tests/api.py")


@pytest.mark.parametrize(
    ("path", "is_source"), [("prep_release.py", False), ("press_release.py", True)]
)
def test_a_script_that_prepares_a_release_is_not_source(path, is_source):
    assert lay_out({path: ""}).is_source(path) == is_source


@pytest.mark.parametrize(
    ("tests", "main", "is_test"), [(3, "", True), (1, "", False), (3, "from . import test", False)]
)
def test_a_test_py_in_a_package_is_a_test_if_it_holds_tests_and_is_not_imported(
    tests, main, is_test
):
    source = "".join(f"def test_{number}(): ...\n" for number in range(tests))

    assert (
        lay_out({"tool/test.py": source, "tool/main.py": main}).is_test("tool/test.py") == is_test
    )


def test_a_command_that_is_named_test_is_source():
    methods = "".join(f"    def test_{part}(self): ...\n" for part in ("db", "cache", "mail"))

    assert lay_out({"tool/test.py": f"class Command:\n{methods}"}).is_source("tool/test.py")


@pytest.mark.parametrize(("main", "is_product"), [("open('samples/a.json')", True), ("", False)])
def test_a_folder_from_which_the_product_reads_a_file_belongs_to_it(main, is_product):
    layout = lay_out({"samples/a.json": "{}", "tool/main.py": main})

    assert layout.is_product("samples/a.json") == is_product


def test_a_folder_of_typing_tests_may_be_spelled_with_a_hyphen():
    assert not lay_out({"shop.py": "", "typing-tests/api.py": ""}).is_source("typing-tests/api.py")


def test_a_script_beside_the_requirements_is_not_source():
    layout = lay_out({"shop.py": "", "requirements/compile.py": ""})

    assert layout.is_source("shop.py") and not layout.is_source("requirements/compile.py")


def test_a_linters_samples_in_a_testsuite_folder_belong_to_the_tests():
    assert lay_out({"testsuite/N801.py": "class bad: pass"}).is_test("testsuite/N801.py")
