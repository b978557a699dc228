"""One side's test code, read module by module as imports ask for it."""

import ast
import posixpath
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property

from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout
from patchgate.tasks.gates.assertions.reading import statements
from patchgate.tasks.gates.assertions.reading.terms import Term, named
from patchgate.tasks.gates.assertions.reading.trace import Frame, Trace

Parse = Callable[[Mapping[str, bytes]], Mapping[str, ast.Module | None]]

_ALIASES = {"mock": "unittest.mock", "unittest2": "unittest", "py.test": "pytest"}


class Project:
    def __init__(
        self, tree: Tree, layout: Layout, parse: Parse, parsed: dict[str, ast.Module | None]
    ) -> None:
        """`parsed` holds trees by the digest of their source, and may be shared."""
        self.tree = tree
        self.layout = layout
        self._parse = parse
        self._parsed = parsed
        self._frames: dict[str, Frame] = {}

    @cached_property
    def test_files(self) -> list[str]:
        python = (p for p, file in self.tree.items() if p.endswith(".py") and file.mode != "link")
        return [path for path in python if self.layout.is_test(path)]

    def fetch(self, paths: Iterable[str]) -> None:
        """Parses these files together, which is cheaper than one by one."""
        files = (self.tree[path] for path in paths if path in self.tree)
        missing = {file.digest: file.data for file in files if file.digest not in self._parsed}
        self._parsed |= self._parse(missing)

    def syntax(self, path: str) -> ast.Module | None:
        if path not in self.tree:
            return None
        self.fetch([path])
        return self._parsed[self.tree[path].digest]

    def frame(self, path: str) -> Frame:
        """The module after its top level has been followed."""
        if path not in self._frames:
            self._frames[path] = frame = Frame(path, self, Trace())
            frame.names["__name__"] = Term("constant", "'<module>'", payload="<module>")
            if syntax := self.syntax(path):
                frame.node = syntax
                statements.execute(syntax.body, frame)
        return self._frames[path]

    def surroundings(self, path: str) -> list[str]:
        """The conftest files that apply to a test file, nearest first."""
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

    def module(self, name: str, level: int, importer: str) -> Term:
        folder, ending = posixpath.dirname(importer), name.replace(".", "/")
        if level:
            place = posixpath.normpath(posixpath.join(folder, *[".."] * (level - 1), ending))
            return self._at(place)
        if name in self._source_modules:
            return Term("module", name, payload=self)
        places = self._test_modules.get(ending, [])
        roots = {".", folder, *self.layout.import_roots}
        for place in sorted(places, key=lambda place: posixpath.dirname(place) != folder):
            root = place.removesuffix(ending).rstrip("/") or "."
            on_path = root in roots or f"{folder}/".startswith(f"{root}/")
            if on_path and (root == "." or f"{root}/__init__.py" not in self.tree):
                return self._at(place)
        return named(_ALIASES.get(name, name))

    def _at(self, place: str) -> Term:
        name = self.layout.module_name(f"{place}.py") if place != "." else None
        if name in self._source_modules:
            return Term("module", name, payload=self)
        return Term("test module", place, payload=self)

    def file_of(self, module: Term) -> str | None:
        paths = (f"{module.name}.py", posixpath.normpath(f"{module.name}/__init__.py"))
        return next((path for path in paths if path in self.tree), None)

    def member(self, module: Term, name: str) -> Term:
        if module.kind == "module":
            inner = f"{module.name}.{name}"
            if inner in self._source_modules or inner.replace(".", "/") in self._test_modules:
                return self.module(inner, 0, "")
            # Without its module, so that every way of importing it reads the same.
            return Term("own", name)
        path = self.file_of(module)
        if path and name in (names := self.frame(path).names):
            return names[name]
        inner = self._at(posixpath.normpath(f"{module.name}/{name}"))
        exists = inner.kind == "module" or inner.name in self._test_modules
        return inner if exists else self.frame(path).lookup(name) if path else named(name)

    def public_names(self, module: Term) -> dict[str, Term]:
        names = self.frame(path).names if (path := self.file_of(module)) else {}
        return {name: value for name, value in names.items() if not name.startswith("_")}
