"""Chooses the runner that a project's tests need, and its arguments."""

import posixpath
import re
import shlex
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from patchgate.containers.environment.needs.django import django_script
from patchgate.containers.environment.needs.tox import tox_commands
from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import NEEDS_PYTEST, TEST_FOLDERS, Layout
from patchgate.core.project.members import list_member_folders
from patchgate.core.project.pytest_config import read_pytest_options
from patchgate.tasks.analysis.testrun.result import Runner

RUNNERS: dict[str, Runner] = {"pytest": "pytest", "py.test": "pytest", "unittest": "unittest"}
DJANGO_PROGRAMS = ("manage.py", "django-admin", "django")
NOSE_FILE = re.compile(r"(tests?|tests_\w+|test[A-Z]\w*|\w+_tests)\.py")
TEST_FUNCTION = re.compile(rb"^def test(?!_suite\(\))\w+\(|^class Test\w*(\(object\))?:", re.M)
TEST_METHOD = re.compile(rb"^[ \t]+(async )?def test\w+\(self", re.M)
NEEDS_UNITTEST = re.compile(rb"^def load_tests\(|^def test_suite\(\)(?=.*Suite)", re.M | re.S)
TOP_SCRIPT = re.compile(r"\w+\.py")
DEFAULT_TEST = re.compile(r"""\bunittest\.main\(\s*defaultTest=["'](\w+)["']""")


@dataclass(frozen=True)
class RunnerCommand:
    runner: Runner
    arguments: tuple[str, ...] = ()
    """For Django, they start with the program: a script, or `django` itself."""


def list_commands_to_try(
    tree: Tree,
    configured: list[str] | None,
    runner: Runner | None = None,
    django: str | None = None,
) -> list[RunnerCommand]:
    """Return the commands that may run the tests, the likeliest first.

    A later one is tried only if the earlier ones had trouble collecting tests. `runner` limits the
    choice to one runner, and `django` names the project's Django settings.
    """
    if configured:
        return [_parse_command(configured)]
    files = {path: file.data for path, file in tree.items() if _is_discovered(path)}
    start, top = _find_discovery_start(tree, list(files))
    pytest = RunnerCommand("pytest", _name_overlooked_files(tree))
    top_option = ("-t", top) if top != start else ()
    unittest = RunnerCommand("unittest", ("discover", "-s", start, *top_option))
    commands = [pytest, unittest] if _has_test_cases(tree, files) else [pytest]
    if _is_written_for_unittest(tree, files) and _discovers_all(tree, files, start):
        commands.reverse()
    if own := django_script(tree) or (django and ["django", "test"]):
        place = len(commands) if _needs_pytest(tree, files) else 0
        commands.insert(place, RunnerCommand("django", tuple(own)))
    if (suite := _find_suite_of_tox_script(tree)) and not _needs_pytest(tree, files):
        commands.insert(0, RunnerCommand("unittest", (suite,)))
    commands += _read_tox_commands(tree)
    if list_member_folders(tree):  # Each may have a package named `tests`.
        commands.insert(
            commands.index(pytest) + 1, RunnerCommand("pytest", ("--import-mode=importlib",))
        )
    if runner:
        chosen = [command for command in commands if command.runner == runner]
        return chosen or [unittest if runner == "unittest" else pytest]
    return commands


def is_custom_command(configured: list[str] | None) -> bool:
    """Whether `suite.command` names a program other than pytest, unittest or Django."""
    return configured is not None and _parse_command(configured).runner == "command"


def _parse_command(words: list[str]) -> RunnerCommand:
    for index, word in enumerate(words):
        if runner := RUNNERS.get(PurePosixPath(word).name):
            return RunnerCommand(runner, tuple(words[index + 1 :]))
        if PurePosixPath(word).name in DJANGO_PROGRAMS and words[index + 1 : index + 2] == ["test"]:
            program = word if word.endswith(".py") else "django"
            return RunnerCommand("django", (program, *words[index + 1 :]))
    return RunnerCommand("command", tuple(words))


def _read_tox_commands(tree: Tree) -> list[RunnerCommand]:
    """Take only a command that says where the tests are. Its options may need tox's plugins."""
    found = []
    for command in map(_parse_command, tox_commands(tree)):
        if command.runner == "pytest":
            paths = (posixpath.normpath(word) for word in command.arguments)
            known = [p for p in paths if any(f"{file}/".startswith(f"{p}/") for file in tree)]
            found += [RunnerCommand("pytest", tuple(known))] if known else []
        elif command.runner == "unittest" and command.arguments:
            found.append(command)
    return found[:1]


def _find_suite_of_tox_script(tree: Tree) -> str | None:
    """Return the name of the suite that tox's script builds, which may hold doctests too."""
    scripts = (word for words in tox_commands(tree) for word in words if word in tree)
    for script in filter(TOP_SCRIPT.fullmatch, scripts):
        if named := DEFAULT_TEST.search(tree.escaped_text(script)):
            return f"{script.removesuffix('.py')}.{named[1]}"
    return None


def _name_overlooked_files(tree: Tree) -> tuple[str, ...]:
    """Return the option that makes pytest collect the tests that unittest would not find either."""
    if "python_files" in read_pytest_options(tree):
        return ()
    layout = Layout(tree)
    paths = [
        path
        for path in sorted(tree)
        if NOSE_FILE.fullmatch(PurePosixPath(path).name) and layout.is_test(path)
        if TEST_FUNCTION.search(tree[path].data)
        or (TEST_METHOD.search(tree[path].data) and not _is_discovered(path))
    ]
    return ("-o", f"python_files=test_*.py *_test.py {shlex.join(paths)}") if paths else ()


def _has_test_cases(tree: Tree, files: dict[str, bytes]) -> bool:
    """Discovery also takes what a package of tests imports in its `__init__.py`."""
    layout = Layout(tree)
    others = (tree[path].data for path in tree if path.endswith(".py") and layout.is_test(path))
    texts = files.values() if files else others
    return any(b"TestCase" in data or NEEDS_UNITTEST.search(data) for data in texts)


def _needs_pytest(tree: Tree, files: dict[str, bytes]) -> bool:
    if read_pytest_options(tree) or any(
        path.endswith(("conftest.py", "_test.py")) for path in tree
    ):
        return True
    return any(NEEDS_PYTEST.search(data) for data in files.values())


def _is_discovered(path: str) -> bool:
    return fnmatchcase(PurePosixPath(path).name, "test*.py")


def _is_written_for_unittest(tree: Tree, files: dict[str, bytes]) -> bool:
    """True when nothing needs pytest, and pytest would silently miss some of the tests."""
    return not _needs_pytest(tree, files) and any(
        NEEDS_UNITTEST.search(data)
        or (b"def test" in data and not PurePosixPath(path).name.startswith("test_"))
        for path, data in files.items()
    )


def _find_discovery_start(tree: Tree, files: list[str]) -> tuple[str, str]:
    """Return the folder where unittest should start, and the one that tests are imported from.

    Discovery does not enter a folder that is not a package. So it has to start in that folder, or
    in the one package of a namespace.
    """
    layout = Layout(tree)
    top = "src" if files and all(path.startswith("src/") for path in files) else "."
    if len(packages := {_find_outermost_package(tree, path) for path in files}) == 1:
        [package] = packages
        in_namespace = package and str(PurePosixPath(package).parent) != top
        if in_namespace and not layout.is_test(f"{PurePosixPath(package).parent}/"):
            return package, top
    for folder in (*sorted(TEST_FOLDERS), "src"):
        holds_tests = any(path.startswith(f"{folder}/") for path in files)
        if holds_tests and f"{folder}/__init__.py" not in tree:
            return folder, folder
    return ".", "."


def _find_outermost_package(tree: Tree, path: str) -> str:
    folders = map(str, reversed(PurePosixPath(path).parents))
    return next((folder for folder in folders if f"{folder}/__init__.py" in tree), "")


def _discovers_all(tree: Tree, files: dict[str, bytes], start: str) -> bool:
    """Whether unittest, starting in that folder, would reach every file that has tests."""
    paths = [PurePosixPath(path) for path, data in files.items() if b"def test" in data]
    return all(path.is_relative_to(start) for path in paths) and all(
        f"{folder}/__init__.py" in tree
        for path in paths
        for folder in path.parents
        if not PurePosixPath(start).is_relative_to(folder)
    )
