"""Tells a script that defines a job from code that a job merely tries out.

CI often runs the project's own program, an example or a test file. Those are what the other gates
judge, so they stay free to edit.
"""

import posixpath
import re
from functools import cached_property

from patchgate.core.patch.diff.paths import parents
from patchgate.core.project.ci.parts import RepositoryFiles
from patchgate.core.project.ci.python_scripts import find_imported_names
from patchgate.core.project.ci.shell import SCRIPT_SUFFIXES
from patchgate.core.project.layout import TEST_FOLDERS

CI_FOLDERS = {"ci", "ci_scripts", "continuous_integration", "build_tools", "buildscripts", "hack"}
SCRIPT_FOLDERS = {"scripts", "script", "tools", "dev", "devtools", "bin"}
SOURCE_FOLDERS = {"src", "lib"}
BENCHMARK_FOLDERS = {"benchmarks", "benchmark", "bench", "performance", "perf"}
SAMPLE_FOLDERS = {"examples", "example", "samples", "demo", "docs", "doc", *BENCHMARK_FOLDERS}
TEST_RUNNER = re.compile(r"run[_-]?(all[_-]?)?tests?|tests?[_-]?runner|noxfile")
TOOL = re.compile(
    r"(.*[_-])?(ci|checks?|lint|build|release|deploy|publish|verify|validate|gate|tests?|manage)"
    r"([_-].*)?"
)
LAUNCHER = re.compile(r"(.*[_-])?(run|runner|start|launch|launcher|wrapper|harness)([_-].*)?")
TEST_FILE = re.compile(r"test_.*|.*[_.](test|spec)|conftest")
HOLDS_TESTS = re.compile(r"^\s*(async )?def test", re.MULTILINE)
PROGRAMS = {"main", "app", "cli", "server", "index"}


class Roles:
    def __init__(self, files: RepositoryFiles) -> None:
        self._files = files

    def is_tooling(self, path: str) -> bool:
        """Whether a file that a job runs defines the job, and so is protected.

        This goes by names and places. The rules run from the surest sign to the weakest, and the
        first that applies decides.
        """
        folders, stem = self._split_path(path)
        if any(name.startswith(".") or name in CI_FOLDERS for name in folders[:1]):
            return True
        if self.is_test(path):
            return False
        if TEST_RUNNER.fullmatch(stem) or TEST_FOLDERS.intersection(folders):
            return True
        if SOURCE_FOLDERS.intersection(folders[:1]) or self._is_in_package(path) or stem == "setup":
            return not path.endswith(".py") and stem == "setup"
        if TOOL.fullmatch(stem):
            # A project may be such a tool, and run itself in its CI.
            return bool(folders) or not (path.endswith(".py") and stem in self._shipped_names)
        if SAMPLE_FOLDERS.intersection(folders):
            return False
        if self.is_shell_script(path):
            return True
        if SCRIPT_FOLDERS.intersection(folders):
            return stem not in self._tested_names
        is_plain_python = path.endswith(".py") and path.startswith(self._files.prefix)
        return is_plain_python and stem not in PROGRAMS and stem not in self._used_names

    def is_helper(self, path: str) -> bool:
        """The same for a module that a protected script imports, or that `python -m` runs."""
        folders, stem = self._split_path(path)
        if TEST_FOLDERS.intersection(folders):
            return bool(TEST_RUNNER.fullmatch(stem) or LAUNCHER.fullmatch(stem))
        if not folders:
            is_named_as_tool = TEST_RUNNER.fullmatch(stem) or TOOL.fullmatch(stem)
            return bool(is_named_as_tool) and stem not in self._used_names and self.is_tooling(path)
        return self.is_tooling(path)

    def is_launcher(self, path: str) -> bool:
        """Whether what `command.run` starts is only a wrapper around the program under test."""
        folders, stem = self._split_path(path)
        if any(name.startswith(".") or name in CI_FOLDERS | TEST_FOLDERS for name in folders[:1]):
            return True
        return self.is_shell_script(path) and bool(LAUNCHER.fullmatch(stem))

    def is_test(self, path: str) -> bool:
        folders, stem = self._split_path(path)
        if path.endswith(".py"):
            is_named_so = stem in ("test", "tests") or TEST_FILE.fullmatch(stem)
            in_folder = TEST_FOLDERS.intersection(folders) and not TEST_RUNNER.fullmatch(stem)
            return bool((is_named_so or in_folder) and HOLDS_TESTS.search(self._files.text(path)))
        return bool(TEST_FOLDERS.intersection(folders) and TEST_FILE.fullmatch(stem))

    def is_shell_script(self, path: str) -> bool:
        first_line = self._files.text(path).partition("\n")[0]
        return path.endswith(SCRIPT_SUFFIXES) or bool(re.match(r"#!.*\b(ba|da|z)?sh\b", first_line))

    def _split_path(self, path: str) -> tuple[list[str], str]:
        *folders, name = path.removeprefix(self._files.prefix).lower().split("/")
        return folders, posixpath.splitext(name)[0]

    def _is_in_package(self, path: str) -> bool:
        """A folder of scripts may have an `__init__.py` too."""
        packages = [f for f in parents(path) if f"{f}/__init__.py" in self._files.by_path]
        return bool(packages) and posixpath.basename(packages[-1]) not in SCRIPT_FOLDERS

    @cached_property
    def _python_files(self) -> list[str]:
        paths = self._files.by_path
        return [p for p in paths if p.endswith(".py") and p.startswith(self._files.prefix)]

    @cached_property
    def _tested_names(self) -> set[str]:
        """The modules that the project's tests import, and the scripts that they name."""
        names: set[str] = set()
        for text in (self._files.text(path) for path in self._python_files if self.is_test(path)):
            names.update(step for name in find_imported_names(text) for step in name.split("."))
            names.update(re.findall(r"([\w-]+)\.(?:py|js|rb|pl)[\"']", text))
        return names

    @cached_property
    def _used_names(self) -> set[str]:
        """The tested names, and what the project's other modules import or its metadata names."""
        names = set(self._tested_names)
        for path in self._python_files:
            folders, stem = self._split_path(path)
            if not folders and not (TEST_RUNNER.fullmatch(stem) or TOOL.fullmatch(stem)):
                names.update(find_imported_names(self._files.text(path)))
        return names | self._packaged_names

    @cached_property
    def _shipped_names(self) -> set[str]:
        return self._packaged_names & self._tested_names

    @cached_property
    def _packaged_names(self) -> set[str]:
        """The project's own name, and the modules of its entry points."""
        names: set[str] = set()
        for name in ("pyproject.toml", "setup.cfg", "setup.py"):
            metadata = self._files.text(self._files.prefix + name)
            names.update(re.findall(r"""\bname *= *["']?(\w+)""", metadata))
            names.update(re.findall(r"""= *["']?(\w+):\w""", metadata))
        return names
