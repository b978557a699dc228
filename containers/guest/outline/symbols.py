"""Assigns every statement of a module to the symbol that it defines or modifies."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any

from ...protocol.source import ImportSource, ModuleOutline, SymbolKind, SymbolOutline
from .annotations import spell_annotation
from .demos import is_demo
from .statements import (
    FUNCTIONS,
    describe_statement,
    dump_header,
    flatten,
    list_blocks,
    short_digest,
    walk_header,
)
from .static_typing import PLAIN_DECORATORS, is_typing_alias, last_name

MODULE_CODE = "<module>"
SCRIPT_CODE = "<main>"
DYNAMIC_CALLS = {"eval", "exec", "globals", "import_module", "__import__"}
SETTING_HOLDERS = ("Meta", "Config")
OWN_SETTINGS = ("model_config", "__table_args__", "__mapper_args__")


class Outliner:
    """Walks the top level of one module and its classes.

    In its methods, `owner` is the dotted name of the enclosing class with a final dot, or empty.
    `condition` describes the `if` and `try` blocks around a statement. It goes into the statement's
    digest, so that moving a statement under another condition counts as a change.
    """

    def __init__(self) -> None:
        self._symbols: dict[str, SymbolOutline] = {}
        self._imports: dict[str, ImportSource] = {}
        self._stars: list[tuple[int, str | None]] = []
        self._exports: list[str] | None = None

    def outline(self, tree: ast.Module) -> ModuleOutline:
        self._visit_block(tree.body, "", "")
        for symbol in self._symbols.values():
            for field in ("names", "attributes", "dynamic"):
                symbol[field] = sorted(set(symbol[field]))
        return {
            "symbols": self._symbols,
            "imports": self._imports,
            "stars": self._stars,
            "exports": self._exports,
        }

    def _visit_block(self, body: list[Any], owner: str, condition: str) -> None:
        for node in body:
            if isinstance(node, FUNCTIONS):
                symbol = self._add(owner + node.name, "function", node, condition)
                decorators = {last_name(decorator) for decorator in node.decorator_list}
                symbol["runs"] = not decorators <= PLAIN_DECORATORS
                if "abstractmethod" in decorators:
                    symbol["is_abstract"] = True
                named = (*node.args.posonlyargs, *node.args.args, *node.args.kwonlyargs)
                symbol["parameters"] = [parameter.arg for parameter in named]
            elif isinstance(node, ast.ClassDef):
                self._visit_class(node, owner + node.name, condition)
            elif isinstance(node, (ast.Import, ast.ImportFrom)) and not owner:
                self._visit_import(node, condition)
            elif isinstance(node, ast.If) and _is_script_guard(node):
                is_first = SCRIPT_CODE not in self._symbols
                symbol = self._add(SCRIPT_CODE, "script", node, condition)
                symbol["is_demo"] = is_first and is_demo(node)
            elif isinstance(node, (ast.If, ast.Try, ast.ExceptHandler)):
                for field, block in list_blocks(node):
                    self._visit_block(block, owner, f"{condition}/{dump_header(node)}.{field}")
            else:
                self._visit_other(node, owner, condition)

    def _visit_class(self, node: ast.ClassDef, name: str, condition: str) -> None:
        # The order of fields and members decides positional arguments and iteration.
        fields = [last_name(n.target) for n in node.body if isinstance(n, ast.AnnAssign)]
        if any("Enum" in last_name(base) or "Flag" in last_name(base) for base in node.bases):
            fields += [last_name(n.targets[0]) for n in node.body if isinstance(n, ast.Assign)]
        fields += _list_settings(node) if node.bases else []
        symbol = self._add(name, "class", node, f"{condition}{fields}", whole=False)
        symbol["bases"] = [_dotted_name(base) for base in node.bases if _dotted_name(base)]
        self._visit_block(node.body, f"{name}.", "")

    def _visit_import(self, node: ast.Import | ast.ImportFrom, condition: str) -> None:
        for alias in node.names:
            source: ImportSource
            if isinstance(node, ast.Import):
                name = alias.asname or alias.name.split(".")[0]
                source = (0, alias.name if alias.asname else name, None)
            else:
                name, source = alias.asname or alias.name, (node.level, node.module, alias.name)
            level, module, _ = source
            if name == "*":
                self._stars.append((level, module))
                self._add(MODULE_CODE, "constant", node, condition)
            elif module != "__future__":
                self._imports[name] = source
                # Each name gets a statement of its own, so that regrouping imports changes nothing.
                alone = ast.copy_location(ast.Expr(ast.Constant(repr(list(source)))), node)
                symbol = self._add(name, "import", alone, condition)
                symbol["statements"][-1]["literals"] = []
                symbol.setdefault("conditions", []).append(short_digest(condition))

    def _visit_other(self, node: ast.stmt, owner: str, condition: str) -> None:
        names = set(_find_assigned_names(node))
        names |= {
            n
            for n in _find_modified_names(node)
            if self._kind_of(owner + n) in ("constant", "class")
        }
        if "__all__" in names and not owner:
            strings = [n.value for n in ast.walk(node) if isinstance(n, ast.Constant)]
            self._exports = [*(self._exports or []), *(s for s in strings if isinstance(s, str))]
            return
        kind = "alias" if is_typing_alias(node) and not owner else "constant"
        for name in sorted(owner + name for name in names) or [owner[:-1] or MODULE_CODE]:
            was_scratch = name not in self._symbols or self._symbols[name].get("is_scratch")
            symbol = self._add(name, kind, node, condition)
            symbol["runs"] |= any(isinstance(part, ast.Call) for part in ast.walk(node))
            if was_scratch and name in _list_scratch_names(node):
                symbol["is_scratch"] = True
            if owner and isinstance(node, ast.AnnAssign) and len(symbol["statements"]) == 1:
                value = ast.dump(node.value) if node.value else ""
                annotation = spell_annotation(node.annotation)
                symbol["field_digest"] = short_digest(condition, annotation, value)

    def _kind_of(self, name: str) -> SymbolKind | None:
        return self._symbols[name]["kind"] if name in self._symbols else None

    def _add(
        self, name: str, kind: SymbolKind, node: Any, condition: str, whole: bool = True
    ) -> SymbolOutline:
        """Add a statement to a symbol. Without `whole`, only its header is added."""
        if name not in self._symbols:
            self._symbols[name] = {
                "kind": kind,
                "line": node.lineno,
                "end": node.end_lineno,
                "statements": [],
                "names": [],
                "attributes": [],
                "dynamic": [],
                "runs": False,
            }
        symbol = self._symbols[name]
        # A later definition may replace an import, as in `except ImportError: def f(): ...`.
        if kind == "function" or symbol["kind"] == "import":
            symbol["kind"] = kind
        symbol["end"] = node.end_lineno
        symbol.pop("is_scratch", None)
        symbol.pop("field_digest", None)
        for statement, nesting in flatten(node) if whole else [(node, "")]:
            symbol["statements"].append(describe_statement(statement, nesting or condition))
            if imported := _list_imported_names(statement):
                symbol.setdefault("imports_inside", []).extend(imported)
            for part in walk_header(statement):
                _record_reference(part, symbol)
        return symbol


def _record_reference(node: ast.AST, symbol: SymbolOutline) -> None:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        symbol["names"].append(node.id)
    elif isinstance(node, ast.Attribute):
        symbol["attributes"].append(node.attr)
        if _dotted_name(node):
            symbol["names"].append(_dotted_name(node))
    elif isinstance(node, ast.ImportFrom):
        symbol["attributes"].extend(alias.name for alias in node.names)
    elif isinstance(node, ast.Call):
        called = last_name(node.func)
        computed = len(node.args) > 1 and not isinstance(node.args[1], ast.Constant)
        if called in DYNAMIC_CALLS or (called == "getattr" and computed):
            symbol["dynamic"].append(called)


def _list_imported_names(node: ast.AST) -> list[str]:
    if isinstance(node, ast.ImportFrom) and not node.level:
        return [f"{node.module}.{alias.name}" for alias in node.names]
    return [alias.name for alias in node.names] if isinstance(node, ast.Import) else []


def _dotted_name(node: ast.AST) -> str:
    if isinstance(node, ast.Subscript):
        return _dotted_name(node.value)
    if isinstance(node, ast.Attribute):
        return _dotted_name(node.value) and f"{_dotted_name(node.value)}.{node.attr}"
    return getattr(node, "id", "")


def _find_assigned_names(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
        yield node.id
    elif not isinstance(node, (ast.comprehension, ast.Lambda, *FUNCTIONS)):
        for child in ast.iter_child_nodes(node):
            yield from _find_assigned_names(child)


def _list_scratch_names(node: ast.stmt) -> list[str]:
    """Return the `x` of `for x in ...` and of `with ... as x`."""
    items = node.items if isinstance(node, ast.With) else []
    targets = [node.target] if isinstance(node, ast.For) else [one.optional_vars for one in items]
    return [name for target in targets if target for name in _find_assigned_names(target)]


def _find_modified_names(node: ast.stmt) -> Iterator[str]:
    """Yield the `x` of `x[key] = value`, of `x.field = value` and of a bare `x.method()`."""
    for part in ast.walk(node):
        if isinstance(part, (ast.Subscript, ast.Attribute)) and not isinstance(part.ctx, ast.Load):
            yield _dotted_name(part).split(".")[0]
        elif isinstance(part, ast.Expr) and isinstance(part.value, ast.Call):
            yield _dotted_name(part.value.func).split(".")[0]


def _is_script_guard(node: ast.If) -> bool:
    test = ast.dump(node.test)
    return "'__name__'" in test and "'__main__'" in test and "Eq()" in test and not node.orelse


def _list_settings(node: ast.ClassDef) -> list[str]:
    """List the options that a model sets for its framework, which may act on every use of it."""
    holders = (n for n in node.body if isinstance(n, ast.ClassDef) and n.name in SETTING_HOLDERS)
    inner = {name for holder in holders for n in holder.body for name in _find_assigned_names(n)}
    own = {name for n in node.body for name in _find_assigned_names(n) if name in OWN_SETTINGS}
    return sorted(name for name in inner | own if not name.startswith("verbose_name"))
