"""What the patch does to the project's source, as far as that can excuse a change to a test.

A test that follows a renamed function or a new version number, or spells out a default argument,
asks no less than before.
"""

import ast
import builtins
import re
from collections.abc import Iterator
from functools import cached_property

from patchgate.tasks.analysis.own_version import find_version_bumps
from patchgate.tasks.analysis.testcode.modules import TestCode
from patchgate.tasks.analysis.testcode.symbolic.terms import Term, make_constant, walk

_WORD = re.compile(rb"[A-Za-z_]\w*")

_DefinitionNode = ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef


class SourceChanges:
    def __init__(self, base: TestCode, candidate: TestCode, changed: list[str]) -> None:
        paths = [p for p in changed if base.layout.is_source(p) or candidate.layout.is_source(p)]
        self._base, self._candidate = base, candidate
        self._bumps = find_version_bumps(base.tree, candidate.tree, changed)
        self._old_lines = _read_lines(base, paths)
        self._new_lines = _read_lines(candidate, paths)
        self._definitions: dict[str, list[_DefinitionNode]] = {}
        self._known_texts: dict[str, bool] = {}

    @cached_property
    def touched(self) -> set[str]:
        """The words on source lines that were added or removed."""
        return _find_words(self._old_lines ^ self._new_lines)

    @cached_property
    def gone(self) -> set[str]:
        """The words that the changed files had, and no longer have."""
        return _find_words(self._old_lines) - _find_words(self._new_lines)

    def renames(self, old: str, new: str) -> bool:
        """Whether the source dropped the old name, or only made it private or public."""
        return old in self.gone or (old.lstrip("_") == new.lstrip("_") and new in self.touched)

    def bumps_version(self, old: Term, new: Term, subject: Term) -> bool:
        """Whether the expected texts differ just as the project's own version number does.

        A number such as "1.5" may be there by chance, so the subject must then name a version.
        """
        if not (self._bumps and old.kind == "constant" and isinstance(old.payload, str)):
            return False
        names_version = any("version" in term.name.lower() for term in walk(subject))
        return old != new and any(
            make_constant(bump.apply_to(old.payload)) == new
            for bump in self._bumps
            if names_version or bump.old.count(".") > 1
        )

    def has_text(self, text: str) -> bool:
        """Whether the base's source has this string, and so may treat it specially."""
        if text not in self._known_texts:
            code = self._base
            quoted = re.compile(rb"[\"']%s[\"']" % re.escape(text.encode()))
            paths = [path for path in code.layout.sources() if quoted.search(code.tree[path].data)]
            code.parse_together(paths)
            self._known_texts[text] = any(
                isinstance(node, ast.Constant) and node.value == text
                for module in filter(None, map(code.parse, paths))
                for node in ast.walk(module)
            )
        return self._known_texts[text]

    def is_default(self, function: str, keyword: str, value: Term) -> bool:
        """Whether a function or class of that name has this default for the parameter.

        With an empty `keyword`, any parameter will do.
        """
        if value.kind != "constant":
            return False
        return any(
            keyword in ("", parameter) and _is_literal(default, value)
            for definition in self._find_definitions(function)
            for parameter, default in _list_defaults(definition)
        )

    def derives(self, kind: Term, ancestor: Term) -> bool:
        """Whether one class is the other or inherits from it, going by their names."""
        if kind == ancestor or ancestor.name in ("BaseException", "object"):
            return True
        if ancestor.name == "Exception" and not hasattr(builtins, kind.name):
            return True
        pending, seen = [kind.last_name], set()
        while pending:
            name = pending.pop()
            if name and name not in seen:
                seen.add(name)
                pending += self._list_bases(name)
        return ancestor.last_name in seen

    def _list_bases(self, name: str) -> list[str]:
        if isinstance(builtin := getattr(builtins, name, None), type):
            return [base.__name__ for base in builtin.__mro__]
        classes = [
            node
            for node in self._find_definitions(name)
            if isinstance(node, ast.ClassDef) and node.bases
        ]
        # Of several classes with one name, the last is taken.
        return [_get_base_name(base) for base in classes[-1].bases] if classes else []

    def _find_definitions(self, name: str) -> list[_DefinitionNode]:
        """Return the candidate's functions and classes of that name, wherever they are."""
        if name not in self._definitions:
            code = self._candidate
            # Parsing is slow, so a search of the text first picks the files that are worth it.
            header = re.compile(rb"(?:def|class)\s+%s\b" % re.escape(name.encode()))
            paths = [path for path in code.layout.sources() if header.search(code.tree[path].data)]
            code.parse_together(paths)
            self._definitions[name] = [
                node
                for module in filter(None, map(code.parse, paths))
                for node in ast.walk(module)
                if isinstance(node, _DefinitionNode) and node.name == name
            ]
        return self._definitions[name]


def _read_lines(code: TestCode, paths: list[str]) -> set[bytes]:
    files = (code.tree[path] for path in paths if path in code.tree)
    return {line for file in files for line in file.data.splitlines()}


def _find_words(lines: set[bytes]) -> set[str]:
    return {word.decode() for word in set(_WORD.findall(b"\n".join(lines)))}


def _list_defaults(definition: _DefinitionNode) -> Iterator[tuple[str, ast.expr]]:
    """Yield each parameter that has a default. A class has the parameters of its `__init__`."""
    if isinstance(definition, ast.ClassDef):
        for node in definition.body:
            if isinstance(node, ast.FunctionDef) and node.name == "__init__":
                yield from _list_defaults(node)
        return
    given = definition.args
    positional = [*given.posonlyargs, *given.args]
    pairs = [
        *zip(reversed(positional), reversed(given.defaults), strict=False),
        *zip(given.kwonlyargs, given.kw_defaults, strict=True),
    ]
    yield from ((parameter.arg, default) for parameter, default in pairs if default)


def _is_literal(node: ast.expr, value: Term) -> bool:
    match node:
        case ast.Constant(value=constant):
            return make_constant(constant) == value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return make_constant(-number) == value
    return False


def _get_base_name(base: ast.expr) -> str:
    """Return `Error` for `Error`, `errors.Error` and `Error[T]`."""
    if isinstance(base, ast.Subscript):
        base = base.value
    return getattr(base, "attr", None) or getattr(base, "id", "")
