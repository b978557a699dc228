"""Finds a test's source, and that of the fixtures and helpers that it uses."""

import ast
from collections.abc import Iterable
from pathlib import PurePosixPath

from patchgate.core.patch.tree import Changes, File
from patchgate.tasks.analysis.syntax import parse_sources
from patchgate.tasks.analysis.variants.code import SourceFile, Unit, substitute, write
from patchgate.tasks.context.gate_context import GateContext

MAX_UNITS_PER_TEST = 10
SET_UP = ("setUp", "setUpClass", "setUpTestData", "setup_method", "setup")


def get_reader(context: GateContext) -> "Reader":
    return context.once("reader of test code", lambda: Reader(context))


class Reader:
    """Reads the tests as the candidate has them."""

    def __init__(self, context: GateContext) -> None:
        self._side = context.candidate
        self._files: dict[str, SourceFile | None] = {}

    def read(self, path: str) -> SourceFile | None:
        """Return None for a file that is not there, or whose syntax is newer than our Python."""
        if path not in self._files:
            side, self._files[path] = self._side, None
            if path.endswith(".py") and path in side.tree and side.layout.is_test(path):
                tree = parse_sources(side.read, {path: side.tree[path].data})[path]
                if tree and all(_can_be_written(node) for node in ast.walk(tree)):
                    self._files[path] = SourceFile(path, tree)
        return self._files[path]

    def find_test(self, test: str) -> Unit | None:
        file = self.read(test.partition("::")[0])
        unit = file and file.find_test(test)
        # Hypothesis chooses the inputs of such a test itself.
        return unit if unit and "given" not in unit.decorators else None

    def list_units(self, test: Unit) -> list[Unit]:
        """Return the test, and then the functions that it names, directly or through each other."""
        files = filter(None, map(self.read, self._list_related_paths(test.path)))
        others = [unit for file in files for unit in file.units if not unit.is_test]
        found = [test, *(u for u in others if u.name in SET_UP and u.classes == test.classes)]
        for user in found:
            for unit in others:
                is_new = all(unit.name != known.name for known in found)
                if unit.name in user.names and is_new and _is_plain_helper(unit, test):
                    found.append(unit)
        return found[:MAX_UNITS_PER_TEST]

    def lacks_an_expected_error(self, test: str, failure: str) -> bool:
        """Tell whether the test failed on looking up an error that its file expects."""
        file = self.read(test.partition("::")[0]) if "has no attribute" in failure else None
        errors = (error.rpartition(".")[2] for error in file.expected_errors) if file else ()
        return any(f"has no attribute {name!r}" in failure for name in errors)

    def tolerate_missing_names(self, paths: Iterable[str], packages: set[str]) -> Changes:
        """Return these files in a form that loads even if the project lacks some of its names."""
        return {
            file.path: File(
                write(substitute(file.tree, file.tolerate_missing_names(packages))).encode()
            )
            for file in filter(None, map(self.read, paths))
        }

    def _list_related_paths(self, path: str) -> list[str]:
        """List the file, the conftest.py files above it, and the test modules that it imports."""
        folders, file = PurePosixPath(path).parents, self.read(path)
        imports = (n for n in file.tree.body if isinstance(n, ast.ImportFrom)) if file else ()
        modules = [f"{(node.module or '').replace('.', '/')}.py" for node in imports]
        names = ["conftest.py", *modules]
        return [*dict.fromkeys([path, *(str(f / name) for f in folders for name in names)])]


def _is_plain_helper(unit: Unit, test: Unit) -> bool:
    """The methods of any other class are those of a fake, which the project calls."""
    return not unit.classes or unit.classes == test.classes or "test" in unit.classes[0].lower()


def _can_be_written(node: ast.AST) -> bool:
    return hasattr(ast, type(node).__name__) and not getattr(node, "type_params", None)
