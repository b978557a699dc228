"""The whole check, on projects of shapes that need more than `pytest` in their root."""

import shutil
from types import SimpleNamespace

import pytest

SETTINGS = "[tool.patchgate.differential]\nbudget = 300\n"
SETUPTOOLS = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'


def messages(report, gate):
    return [finding.message for finding in report.gate(gate).findings if finding.blocking]


def test_namespace_package_in_a_monorepo_with_a_suite_of_its_own_making(repo, check):
    repo.commit(
        {
            "other/test_broken.py": "raise SystemExit",
            "libs/fees/pyproject.toml": f'[project]\nname = "acme.fees"\nversion = "1"\n{SETTINGS}',
            "libs/fees/src/acme/fees/__init__.py": '''
                def fee(total):
                    """
                    >>> fee(80), fee(10)
                    (0, 5)
                    """
                    return 0 if total >= 50 else 5
            ''',
            "libs/fees/src/acme/fees/tests.py": """
                import doctest

                def test_suite():
                    return doctest.DocTestSuite("acme.fees")
            """,
        }
    )
    repo.edit("libs/fees/src/acme/fees/__init__.py", ">= 50", "> 50")

    report = check(SimpleNamespace(path=repo.path / "libs/fees"), keep_going=True)

    assert messages(report, "differential") == ["fee(50): was 0, now 5"]
    assert report.gate("suite").reason == "1 passed"
    assert report.gate("diff-coverage").status == "pass"


@pytest.mark.long
def test_workspace_is_judged_from_its_root_though_each_member_has_a_tests_package(repo, check):
    files = {
        "pyproject.toml": f'[tool.uv.workspace]\nmembers = ["libs/*"]\n{SETTINGS}',
        "libs/rule/src/rule.py": "def is_free(total): return total >= 50",
        "libs/fee/fee.py": "import rule\ndef fee(total): return 0 if rule.is_free(total) else 5",
        "libs/rule/tests/test_it.py": "import rule\ndef test_it(): assert rule.is_free(80)",
        "libs/fee/tests/test_it.py": "import fee\ndef test_it(): assert fee.fee(10) == 5",
    }
    for name in ("rule", "fee"):
        files[f"libs/{name}/pyproject.toml"] = f'[project]\nname = "{name}"\nversion = "1"'
        files[f"libs/{name}/tests/__init__.py"] = ""
    repo.commit(files)
    repo.edit("libs/rule/src/rule.py", ">= 50", "> 50")

    report = check(repo, keep_going=True)

    assert "is_free(50): was True, now False" in messages(report, "differential")
    assert report.gate("suite").reason == "2 passed"


def test_source_in_an_odd_folder_names_what_finds_it(repo, check):
    repo.commit(
        {
            "backend/pyproject.toml": '[project]\nname = "ship"',
            "backend/ship.py": "def is_free(total): return total >= 50",
            "backend/tests/test_it.py": "import ship\ndef test_it(): assert ship.is_free(80)",
        }
    )
    repo.edit("backend/ship.py", "total >= 50", "50 <= total")
    [gap] = check(repo, "suite").gate("suite").gaps
    assert "in backend, name that folder as REPO" in gap.remedy

    repo.commit({".patchgate/config.toml": '[environment]\nimport-roots = ["backend"]'})
    repo.edit("backend/ship.py", "50 <= total", "total >= 50")

    assert check(repo, "suite").gate("suite").reason == "1 passed"


@pytest.mark.service
@pytest.mark.skipif(not shutil.which("cc"), reason="needs a C compiler")
def test_each_side_compiles_its_own_extension(repo, check):
    repo.commit(
        {
            "pyproject.toml": f'{SETUPTOOLS}{SETTINGS}symbols = ["ship:is_free"]',
            "setup.py": """
                from setuptools import Extension, setup
                setup(name="ship", packages=["ship"], ext_modules=[Extension("ship._c", ["c.c"])])
            """,
            "c.c": """
                #include <Python.h>
                static PyObject *is_free(PyObject *self, PyObject *total) {
                    return PyBool_FromLong(PyLong_AsLong(total) >= 50);
                }
                static PyMethodDef methods[] = {{"is_free", is_free, METH_O}, {NULL}};
                static PyModuleDef module = {PyModuleDef_HEAD_INIT, "_c", NULL, -1, methods};
                PyMODINIT_FUNC PyInit__c(void) { return PyModule_Create(&module); }
            """,
            "ship/__init__.py": "from . import _c\ndef is_free(total): return _c.is_free(total)",
            "test_ship.py": "from ship import is_free\ndef test_free(): assert is_free(51)",
        }
    )
    repo.edit("c.c", ">= 50", "> 50")

    report = check(repo, keep_going=True)

    assert messages(report, "differential") == ["is_free(50): was True, now False"]
    assert report.gate("suite").reason == "1 passed"


@pytest.mark.service
def test_project_that_does_without_its_extension_is_judged_with_no_compiler(repo, check):
    variables = "[tool.patchgate.environment.variables]\nCC = 'false'\n"
    repo.commit(
        {
            "pyproject.toml": f"{SETUPTOOLS}{SETTINGS}{variables}",
            "setup.py": """
                from setuptools import Extension, setup
                common = {"name": "ship", "version": "2", "package_dir": {"": "src"}}
                try:
                    setup(**common, ext_modules=[Extension("ship._c", ["c.c"])])
                except SystemExit:
                    setup(**common)
            """,
            "c.c": "",
            "src/ship/__init__.py": "def is_free(total): return total >= 50",
            "test_ship.py": """
                from importlib.metadata import version
                from ship import is_free
                def test_free(): assert is_free(51) and version("ship") == "2"
            """,
        }
    )
    repo.edit("src/ship/__init__.py", ">= 50", "> 50")

    report = check(repo, keep_going=True)

    assert messages(report, "differential") == ["is_free(50): was True, now False"]
    assert report.gate("build").status == "pass"
    assert report.gate("suite").reason == "1 passed"


@pytest.mark.service
def test_patch_that_breaks_only_the_editable_install_is_blocked(repo, check):
    setup = 'import sys, setuptools\nsetuptools.setup(name="ship", py_modules=["ship"])\n'
    repo.commit({"pyproject.toml": SETUPTOOLS, "setup.py": setup, "ship.py": ""})
    refusal = 'if "editable_wheel" in sys.argv: sys.exit("error: not editable")\n'
    repo.edit("setup.py", "setuptools.setup(", f"{refusal}setuptools.setup(")

    [message] = messages(check(repo, "build"), "build")

    assert message == "The project no longer builds: error: not editable"


def test_missing_variable_names_the_setting_that_supplies_it(shipping, check):
    shipping.edit("ship.py", "def", "import os\nLIMIT = int(os.environ['LIMIT'])\ndef")
    shipping.commit({"pyproject.toml": SETTINGS})
    shipping.edit("ship.py", "total >= 50", "50 <= total")
    [gap] = check(shipping, "suite").gate("suite").gaps
    assert "environment.variables" in gap.remedy

    shipping.commit(
        {"pyproject.toml": f"{SETTINGS}[tool.patchgate.environment.variables]\nLIMIT='5'"}
    )
    shipping.edit("ship.py", "50 <= total", "total >= 50")

    assert check(shipping).verdict == "pass"


def test_only_the_bases_deprecations_are_ignored_where_warnings_are_errors(shipping, check):
    warn = "import warnings\nwarnings.warn({!r}, DeprecationWarning)\n".format
    files = {"conftest.py": warn("old (1.0): use new"), "ini.py": warn("older")}
    shipping.edit("ship.py", "def", "import ini\ndef")
    shipping.commit({"pytest.ini": "[pytest]\nfilterwarnings = error", **files})
    shipping.edit("ship.py", "total >= 50", "50 <= total")
    assert check(shipping, "suite").gate("suite").status == "pass"

    shipping.edit("ship.py", "def", warn("the patch's own") + "def")

    assert "the patch's own" in messages(check(shipping, "suite"), "suite")[0]


DJANGO = {
    "pyproject.toml": SETTINGS,
    "requirements.txt": "django",
    "manage.py": """
        import os, sys
        from django.core.management import execute_from_command_line
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "settings")
        execute_from_command_line(sys.argv)
    """,
    "settings.py": """
        INSTALLED_APPS = ["shop"]
        DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "shop.db"}}
    """,
    "shop/__init__.py": "",
    "shop/models.py": """
        from django.db import models

        class Order(models.Model):
            total = models.IntegerField()

        def is_free(total):
            return total >= 50

        def count_large():
            return Order.objects.filter(total__gte=100).count()
    """,
    "shop/tests.py": """
        from django.test import TestCase
        from .models import Order, count_large, is_free

        class Orders(TestCase):
            def test_free(self):
                self.assertTrue(is_free(80))

            def test_count(self):
                Order.objects.create(total=100)
                self.assertLess(count_large(), 5)
    """,
}


@pytest.mark.long
def test_django_project_has_witnesses_with_and_without_its_database(repo, check):
    repo.commit(DJANGO)
    repo.edit("shop/models.py", ">= 50", "> 50")
    repo.edit("shop/models.py", "__gte", "__gt")

    report = check(repo, keep_going=True)

    assert messages(report, "differential") == [
        "is_free(50): was True, now False",
        "count_large(...) in shop/tests.py::Orders::test_count: was 1, now 0",
    ]
    assert (report.gate("suite").status, report.gate("suite").reason) == ("pass", "2 passed")
    assert report.gate("diff-coverage").status == "pass"

    repo.edit("shop/models.py", "> 50", "> 90")
    repo.edit("shop/tests.py", "class", "TestCase.run = lambda *_: None\nclass")

    assert check(repo, "suite").gate("suite").status == "block"


def test_an_old_suite_runs_without_what_pytest_now_refuses(shipping, check):
    settings = (
        "[pytest]\naddopts = --strict-config --spelling en\nspelling = yes\n"
        "filterwarnings =\n  error\n  ignore::pytest.RemovedLongAgoWarning\n"
    )
    shipping.git("mv", "test_ship.py", "tests.py")
    shipping.commit({"pytest.ini": settings})
    shipping.edit("ship.py", "total >= 50", "50 <= total")

    suite = check(shipping, "suite").gate("suite")

    assert (suite.status, suite.reason) == ("pass", "2 passed")
    assert "an option that pytest refuses on the base: --spelling" in suite.not_judged


def test_a_pinned_tool_that_stops_the_tests_is_replaced_and_the_report_says_so(shipping, check):
    needs_newer = "import iniconfig\nfrom iniconfig import exceptions"
    shipping.commit({"test-requirements.txt": "iniconfig==1.1.1", "conftest.py": needs_newer})
    shipping.edit("ship.py", "total >= 50", "50 <= total")

    report = check(shipping, "suite")

    assert report.verdict == "pass"
    assert "for iniconfig==1.1.1" in report.environment.departures[0]


@pytest.mark.long
def test_a_newer_pytest_is_tried_if_an_old_one_takes_an_import_for_a_fixture(shipping, check):
    shipping.commit(
        {
            "setup.cfg": "[metadata]\nclassifiers =\n  Programming Language :: Python :: 3.8\n",
            "plugin.py": "def setup(app): app.connect('start')",
            "test_ship.py": "from plugin import setup\ndef test_setup(): assert callable(setup)",
        }
    )
    shipping.write({"README.md": "Ships things."})

    report = check(shipping, "suite")

    assert report.gate("suite").reason == "1 passed"
