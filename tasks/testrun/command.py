"""Which runner a project's tests need, and with which arguments."""

import re
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from ...core.layout import TEST_FOLDERS
from ...core.pytest_config import pytest_options
from ...core.tree import Tree
from .result import Runner

RUNNERS: dict[str, Runner] = {"pytest": "pytest", "py.test": "pytest", "unittest": "unittest"}
NEEDS_PYTEST = re.compile(rb"^\s*(import|from) pytest\b|^(async )?def test|^class Test\w*:", re.M)
NEEDS_UNITTEST = re.compile(rb"^def load_tests\(", re.M)


@dataclass(frozen=True)
class Command:
    runner: Runner
    arguments: tuple[str, ...] = ()


def commands_to_try(
    tree: Tree, configured: list[str] | None, runner: Runner | None = None
) -> list[Command]:
    """The likeliest first. A later one is tried only if the earlier had trouble collecting."""
    if configured:
        return [_named_in(configured)]
    files = {path: file.data for path, file in tree.items() if _is_discovered(path)}
    start = _discovery_start(tree, list(files))
    commands = [Command("pytest"), Command("unittest", ("discover", "-s", start))]
    if runner:
        return [command for command in commands if command.runner == runner]
    if not any(b"TestCase" in data or NEEDS_UNITTEST.search(data) for data in files.values()):
        return commands[:1]
    prefer_unittest = _is_written_for_unittest(tree, files) and _discovers_all(tree, files, start)
    return commands[::-1] if prefer_unittest else commands


def is_foreign(configured: list[str] | None) -> bool:
    return configured is not None and _named_in(configured).runner == "command"


def _named_in(words: list[str]) -> Command:
    for index, word in enumerate(words):
        if runner := RUNNERS.get(PurePosixPath(word).name):
            return Command(runner, tuple(words[index + 1 :]))
    return Command("command", tuple(words))


def _is_discovered(path: str) -> bool:
    return fnmatchcase(PurePosixPath(path).name, "test*.py")


def _is_written_for_unittest(tree: Tree, files: dict[str, bytes]) -> bool:
    """True when nothing needs pytest, and pytest would silently miss some of the tests."""
    if pytest_options(tree) or any(path.endswith(("conftest.py", "_test.py")) for path in tree):
        return False
    if any(NEEDS_PYTEST.search(data) for data in files.values()):
        return False
    return any(
        NEEDS_UNITTEST.search(data)
        or (b"def test" in data and not PurePosixPath(path).name.startswith("test_"))
        for path, data in files.items()
    )


def _discovery_start(tree: Tree, files: list[str]) -> str:
    """Discovery does not enter a folder that is no package, so it has to start there."""
    for folder in (*sorted(TEST_FOLDERS), "src"):
        holds_tests = any(path.startswith(f"{folder}/") for path in files)
        if holds_tests and f"{folder}/__init__.py" not in tree:
            return folder
    return "."


def _discovers_all(tree: Tree, files: dict[str, bytes], start: str) -> bool:
    paths = [PurePosixPath(path) for path, data in files.items() if b"def test" in data]
    return all(path.is_relative_to(start) for path in paths) and all(
        f"{folder}/__init__.py" in tree
        for path in paths
        for folder in path.parents
        if not PurePosixPath(start).is_relative_to(folder)
    )
