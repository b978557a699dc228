"""Which of a project's files are source, which are tests, and how the source is imported."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from fnmatch import fnmatchcase, translate
from functools import cached_property
from pathlib import PurePosixPath

from patchgate.core.patch.diff.paths import parents
from patchgate.core.patch.tree import Tree
from patchgate.core.project.members import list_member_folders, list_required_folders
from patchgate.core.project.pytest_config import read_pytest_option
from patchgate.core.project.unshipped import is_unshipped

TEST_FOLDERS = {"test", "tests", "testing"}
TEST_FOLDER_NAME = re.compile(r"(unit_?)?test(s|ing|_?suite)?")
TEST_DATA_FOLDER = re.compile(r"tests?[_-]?(data|files|fixtures|resources|samples|cases|suite)")
TEST_FILES = ("test_*.py", "*_test.py", "tests.py", "test.py", "testsuite.py", "conftest.py")
TOOLING_FILES = {"setup.py", "noxfile.py"}
NEEDS_PYTEST = re.compile(
    rb"^[ \t]*(import|from) pytest\b|^(async )?def test(?!_suite\(\))|^class Test\w*:", re.M
)
BUILDS = re.compile(rb"^(from|import) (setuptools|distutils)\b", re.MULTILINE)
TEST_DEFINITION = re.compile(rb"^[ \t]*(?:async )?def test_\w+\(", re.MULTILINE)
USES_RUNNER = re.compile(rb"^(from|import) (pytest|unittest|nose)\b|^def test_", re.MULTILINE)
MIN_TESTS = 3
HOLDS_TESTS = re.compile(rb"\bdef test|\b(pytest|unittest|doctest|TestCase)\b")


class Layout:
    def __init__(self, tree: Tree, extra_roots: Sequence[str] = ()) -> None:
        self._tree = tree
        self._unshipped: dict[str, bool] = {}
        self._is_test: dict[str, bool] = {}
        globs = (*TEST_FILES, *read_pytest_option(tree, "python_files"))
        self._test_name = re.compile("|".join(translate(glob) for glob in globs if glob != "*.py"))
        self.members = list_member_folders(tree)
        named = [*extra_roots, *read_pytest_option(tree, "pythonpath")]
        usual = self._list_source_folders("")
        for member in self.members:
            usual += self._list_source_folders(f"{member}/") or [member]
        usual += [*self._find_django_site(), "."]
        for folder in list_required_folders(tree):
            usual += self._list_source_folders(f"{folder}/") or [folder]
        roots = (PurePosixPath(root).as_posix() for root in (*named, *usual))
        self.import_roots = list(dict.fromkeys(roots))

    def _list_source_folders(self, prefix: str) -> list[str]:
        return [prefix + name for name in ("src", "lib") if self._is_plain_folder(prefix + name)]

    def _split_at_member(self, path: str) -> tuple[str, str]:
        """Return the folder of the member project that holds the file, and the rest."""
        if not self.members:
            return "", path
        holders = (f"{member}/" for member in self.members if path.startswith(f"{member}/"))
        prefix = max(holders, key=len, default="")
        return prefix, path.removeprefix(prefix)

    def _is_plain_folder(self, name: str) -> bool:
        holds_python = any(p.startswith(f"{name}/") and p.endswith(".py") for p in self._tree)
        return holds_python and f"{name}/__init__.py" not in self._tree

    def _find_django_site(self) -> list[str]:
        """Return the folder of a `manage.py` if it holds all the tests, as no example would."""
        scripts = (p for p in self._tree if p.endswith("/manage.py") and p.count("/") == 1)
        folders = [folder for p in scripts if self._is_plain_folder(folder := p.partition("/")[0])]
        tests = [p for p in self._tree if p.endswith(".py") and self.is_test(p)] if folders else []
        return [f for f in folders if {test.partition("/")[0] for test in tests} == {f}]

    def is_test(self, path: str) -> bool:
        """True for tests and for what supports them: helpers, fixtures and snapshots."""
        if path not in self._is_test:
            self._is_test[path] = self._looks_like_test(path)
        return self._is_test[path]

    def _looks_like_test(self, path: str) -> bool:
        prefix, inner = self._split_at_member(path)
        *folders, name = inner.split("/")
        # Inside a package, `testing` is usually an API for the project's own users.
        if TEST_FOLDERS.intersection(folders[:1]) or "tests" in folders:
            return True
        is_data = folders and TEST_DATA_FOLDER.fullmatch(folders[0])
        if is_data and f"{prefix}{folders[0]}/__init__.py" not in self._tree:
            return True
        if self._folders_of_tests and not self._folders_of_tests.isdisjoint(parents(path)):
            return True
        if name == "test.py":
            return not folders or self._defines_tests(path)
        return bool(self._test_name.match(name)) and not self._is_named_by_chance(path)

    def _defines_tests(self, path: str) -> bool:
        """A package's `test.py` is mostly a client for its users' tests, but may hold its own."""
        source = self._tree[path].data if path in self._tree else b""
        is_in_package = posixpath.join(posixpath.dirname(path), "__init__.py") in self._tree
        has_tests = len(TEST_DEFINITION.findall(source)) >= MIN_TESTS and USES_RUNNER.search(source)
        return is_in_package and bool(has_tests) and not self._is_imported(path)

    def _is_named_by_chance(self, path: str) -> bool:
        """Tell whether it is a module such as `test_env.py`, which the product itself imports."""
        folder, _, name = path.rpartition("/")
        is_in_package = f"{folder}/__init__.py" in self._tree and name != "conftest.py"
        if not is_in_package or path not in self._tree or HOLDS_TESTS.search(self._tree[path].data):
            return False
        return self._is_imported(path)

    def _is_imported(self, path: str) -> bool:
        """Tell whether the product's code in the same top folder imports the module."""
        name = path.rpartition("/")[2]
        stem = re.escape(name.removesuffix(".py")).encode()
        imports = re.compile(rb"^[ \t]*(from|import) [^#\n]*\b%s\b" % stem, re.MULTILINE)
        top = path.partition("/")[0] + "/"
        others = (one for one in self._tree if one.startswith(top) and one.endswith(".py"))
        return any(
            imports.search(self._tree[other].data)
            for other in others
            if not (self._test_name.match(other.rpartition("/")[2]) or self.is_test(other))
        )

    def is_test_module(self, path: str) -> bool:
        """Whether a runner loads the file by its name. A test's data need not be valid Python."""
        return any(fnmatchcase(path.rpartition("/")[2], glob) for glob in TEST_FILES)

    @cached_property
    def _folders_of_tests(self) -> set[str]:
        """The folders such as `shop/test` that hold test modules, whatever else they hold."""
        splits = (path.rpartition("/") for path in self._tree if path.endswith(".py"))
        counts = Counter(folder for folder, _, name in splits if name.startswith("test_"))
        return {
            folder
            for folder, count in counts.items()
            if count > 1 and TEST_FOLDER_NAME.fullmatch(folder.rpartition("/")[2])
        }

    def is_source(self, path: str) -> bool:
        return path.endswith(".py") and self.is_product(path)

    def is_product(self, path: str) -> bool:
        """Whether the file is neither a test nor tooling, in whatever language."""
        prefix, inner = self._split_at_member(path)
        if self.is_test(path) or inner in TOOLING_FILES or self._is_build_script(path):
            return False
        top = "".join(inner.partition("/")[:2])
        if prefix + top not in self._unshipped:
            self._unshipped[prefix + top] = is_unshipped(self._tree, prefix, top, self.is_test)
        return not self._unshipped[prefix + top]

    def _is_build_script(self, path: str) -> bool:
        """A `setup.py` in a package may be the product's own, but one outside only builds."""
        folder, _, name = path.rpartition("/")
        is_loose = name == "setup.py" and f"{folder}/__init__.py" not in self._tree
        return is_loose and path in self._tree and bool(BUILDS.search(self._tree[path].data))

    def sources(self) -> list[str]:
        return list(self._sources)

    @cached_property
    def _sources(self) -> list[str]:
        return [p for p, file in self._tree.items() if self.is_source(p) and file.mode != "link"]

    def module_name(self, path: str) -> str | None:
        """Return the name that imports this file, or None if no name can."""
        file = posixpath.splitext(path)[0]
        for prefix in self._root_prefixes:
            if file.startswith(prefix):
                parts = file.removeprefix(prefix).split("/")
                parts = parts[:-1] if parts[-1] == "__init__" else parts
                if parts and all(map(str.isidentifier, parts)):
                    return ".".join(parts)
        return None

    @cached_property
    def _root_prefixes(self) -> list[str]:
        """The deepest root comes first."""
        prefixes = ("" if root == "." else f"{root}/" for root in self.import_roots)
        return sorted(prefixes, key=lambda prefix: -prefix.count("/"))
