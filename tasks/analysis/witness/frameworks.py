"""What a witness's script needs in order to import the project, or to run one of its tests."""

from patchgate.containers.environment.needs.django import VARIABLE, django_settings
from patchgate.tasks.analysis.testrun import get_base_suite
from patchgate.tasks.analysis.testrun.command import list_commands_to_try
from patchgate.tasks.analysis.testrun.tolerating import make_warning_options
from patchgate.tasks.context.gate_context import GateContext

UNDER_PYTEST = """\
import pytest

class Watch:
    @pytest.hookimpl(hookwrapper=True)
    def pytest_runtest_protocol(self):
        random.seed(0)
        {start}
        yield
        {stop}

with contextlib.redirect_stdout(io.StringIO()):
    pytest.main({words!r}, plugins=[Watch()])
"""
UNDER_DJANGO = """\
import runpy, unittest
from django.test.runner import DiscoverRunner

class Watch(unittest.TestResult):
    def startTest(self, test):
        random.seed(0)
        {start}

    def stopTest(self, test):
        {stop}

def run_one(runner, suite, **options):
    while any(isinstance(part, unittest.TestSuite) for part in suite):
        suite = [t for p in suite for t in (p if isinstance(p, unittest.TestSuite) else [p])]
    return unittest.TestSuite(t for t in suite if t.id().endswith({ending!r})).run(Watch())

DiscoverRunner.run_suite = run_one
sys.argv = {argv!r}
sys.path.insert(0, {folder!r})
with contextlib.redirect_stdout(io.StringIO()), contextlib.suppress(SystemExit):
    runpy.{run}(sys.argv[0], run_name="__main__")
"""


def write_set_up(context: GateContext) -> str:
    """Return the source that must run before the project is imported. Only Django needs any."""
    variable = _write_settings_variable(context)
    return variable and f"{variable}import django\ndjango.setup()\n"


def write_test_runner(context: GateContext, test: str, start: str, stop: str = "pass") -> str:
    """Return source that runs one test, with the statements `start` before it and `stop` after.

    The script must import contextlib, io, random and sys.
    """
    suite = get_base_suite(context)
    if suite.runner != "django":
        words = [
            test,
            "-o",
            "addopts=",
            "-p",
            "no:cacheprovider",
            *make_warning_options(suite.tolerated, context.base.tree),
        ]
        return _write_settings_variable(context) + UNDER_PYTEST.format(
            words=words, start=start, stop=stop
        )
    tree, settings = context.base.tree, context.settings
    commands = list_commands_to_try(
        tree, settings.suite.command, "django", _find_settings_module(context)
    )
    argv = list(commands[0].arguments)
    path, *names = test.split("::")
    return _write_settings_variable(context) + UNDER_DJANGO.format(
        ending=".".join([path.rpartition("/")[2].removesuffix(".py"), *names]),
        argv=argv,
        start=start,
        stop=stop,
        folder=argv[0].rpartition("/")[0] or ".",
        run="run_path" if argv[0].endswith(".py") else "run_module",
    )


def _find_settings_module(context: GateContext) -> str | None:
    return context.once(
        "django-settings", lambda: django_settings(context.base.tree, context.settings)
    )


def _write_settings_variable(context: GateContext) -> str:
    module = _find_settings_module(context)
    return f"import os\nos.environ.setdefault({VARIABLE!r}, {module!r})\n" if module else ""
