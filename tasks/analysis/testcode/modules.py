"""One side's test code, read module by module as imports ask for it."""

import ast
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout
from patchgate.tasks.analysis.testcode.interpreter.expressions import evaluate
from patchgate.tasks.analysis.testcode.interpreter.statements import execute
from patchgate.tasks.analysis.testcode.interpreter.trace import Frame, Interpreter, Trace
from patchgate.tasks.analysis.testcode.symbolic.terms import Term, make_name

Parse = Callable[[Mapping[str, bytes]], Mapping[str, ast.Module | None]]

_ALIASES = {"mock": "unittest.mock", "unittest2": "unittest", "py.test": "pytest"}
_STORED = re.compile(rb"\.(\w+) *(?::[^=\n]+)?=(?!=)")
_PATCH = re.compile(rb"(?:patch|setattr)[\w.]*\((?:[^()]|\([^()]*\))*")


class TestCode:
    """The test modules of one tree. Each is parsed and followed when it is first needed."""

    __test__ = False

    def __init__(
        self,
        tree: Tree,
        layout: Layout,
        parse: Parse,
        parsed: dict[str, ast.Module | None],
        both_trees: Iterable[Tree],
    ) -> None:
        """`parsed` caches syntax trees by the digest of their source. Both sides may share it.

        `both_trees` holds the base's and the candidate's, so that both follow the same methods.
        """
        self._trees = list(both_trees)
        self.tree = tree
        self.layout = layout
        self._parse = parse
        self._parsed = parsed
        self._frames: dict[str, Frame] = {}
        self._interpreter = Interpreter(
            execute=execute,
            evaluate=evaluate,
            import_module=self.import_module,
            may_be_replaced=lambda name: name.encode() in self._replaced_names,
        )

    @cached_property
    def _replaced_names(self) -> set[bytes]:
        files = (pair for tree in self._trees for pair in tree.items())
        tests = (file for path, file in files if path.endswith(".py") and self.layout.is_test(path))
        sources = {file.data for file in tests}
        stored = (name for source in sources for name in _STORED.findall(source))
        patches = (call for source in sources for call in _PATCH.findall(source))
        return {*stored, *(word for call in patches for word in re.findall(rb"\w+", call))}

    @cached_property
    def test_files(self) -> list[str]:
        python = (p for p, file in self.tree.items() if p.endswith(".py") and file.mode != "link")
        return [path for path in python if self.layout.is_test(path)]

    def parse_together(self, paths: Iterable[str]) -> None:
        """Parse these files in one request to the sandbox, which is cheaper than one each."""
        files = (self.tree[path] for path in paths if path in self.tree)
        missing = {file.digest: file.data for file in files if file.digest not in self._parsed}
        self._parsed |= self._parse(missing)

    def parse(self, path: str) -> ast.Module | None:
        """Return the file's syntax tree, or None if it is missing or does not parse."""
        if path not in self.tree:
            return None
        self.parse_together([path])
        return self._parsed[self.tree[path].digest]

    def read_module(self, path: str) -> Frame:
        """Return the module's frame, after its top level has been followed."""
        if path not in self._frames:
            self._frames[path] = frame = Frame(path, self._interpreter, Trace())
            frame.names["__name__"] = Term("constant", "'<module>'", payload="<module>")
            if syntax := self.parse(path):
                frame.node = syntax
                execute(syntax.body, frame)
        return self._frames[path]

    def find_conftests(self, path: str) -> list[str]:
        """Return the conftest files that apply to a test file, nearest first."""
        folders = path.split("/")[:-1]
        names = ("/".join([*folders[:n], "conftest.py"]) for n in range(len(folders), -1, -1))
        return [name for name in names if name in self.tree]

    @cached_property
    def _source_modules(self) -> set[str]:
        names = (self.layout.module_name(path) for path in self.layout.sources())
        split = [name.split(".") for name in names if name]
        return {".".join(parts[:n]) for parts in split for n in range(1, len(parts) + 1)}

    @cached_property
    def _test_modules(self) -> dict[str, list[str]]:
        """Test modules and their folders, by every ending of their path without `.py`."""
        places: dict[str, dict[str, None]] = defaultdict(dict)
        for path in self.test_files:
            parts = path.removesuffix(".py").removesuffix("/__init__").split("/")
            for end in range(1, len(parts) + 1):
                for start in range(end):
                    places["/".join(parts[start:end])]["/".join(parts[:end])] = None
        return {ending: list(found) for ending, found in places.items()}

    def import_module(self, name: str, level: int, importer: str) -> Term:
        """Return the term for an import: the project's source, test code, or an outside name.

        `level` is the number of leading dots, and `importer` is the importing file's path.
        """
        folder, ending = posixpath.dirname(importer), name.replace(".", "/")
        if level:
            place = posixpath.normpath(posixpath.join(folder, *[".."] * (level - 1), ending))
            return self._make_module_term(place)
        if name in self._source_modules:
            return Term("module", name, payload=self)
        places = self._test_modules.get(ending, [])
        roots = {".", folder, *self.layout.import_roots}
        for place in sorted(places, key=lambda place: posixpath.dirname(place) != folder):
            root = place.removesuffix(ending).rstrip("/") or "."
            on_path = root in roots or f"{folder}/".startswith(f"{root}/")
            if on_path and (root == "." or f"{root}/__init__.py" not in self.tree):
                return self._make_module_term(place)
        return make_name(_ALIASES.get(name, name))

    def _make_module_term(self, place: str) -> Term:
        name = self.layout.module_name(f"{place}.py") if place != "." else None
        if name in self._source_modules:
            return Term("module", name, payload=self)
        return Term("test module", place, payload=self)

    def find_file(self, module: Term) -> str | None:
        paths = (f"{module.name}.py", posixpath.normpath(f"{module.name}/__init__.py"))
        return next((path for path in paths if path in self.tree), None)

    def get_member(self, module: Term, name: str) -> Term:
        if module.kind == "module":
            inner = f"{module.name}.{name}"
            if inner in self._source_modules or inner.replace(".", "/") in self._test_modules:
                return self.import_module(inner, 0, "")
            # The term leaves out the module, so that every way of importing it reads the same.
            return Term("own", name)
        path = self.find_file(module)
        if path and name in (names := self.read_module(path).names):
            return names[name]
        inner = self._make_module_term(posixpath.normpath(f"{module.name}/{name}"))
        if inner.kind == "module" or inner.name in self._test_modules:
            return inner
        return self.read_module(path).look_up(name) if path else make_name(name)

    def list_public_names(self, module: Term) -> dict[str, Term]:
        names = self.read_module(path).names if (path := self.find_file(module)) else {}
        return {name: value for name, value in names.items() if not name.startswith("_")}
