"""Finds in a function's syntax tree what it does with values, and where those values come from."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.hints import Operation, simplify_name


def _index_by_name(names: dict[Operation, str]) -> dict[str, Operation]:
    return {name: operation for operation, listed in names.items() for name in listed.split()}


# The operand may be an argument or the object, so functions and methods share this table.
BY_CALLED_NAME = _index_by_name(
    {
        Operation.FORMAT: "format format_map substitute Template",
        Operation.ORDER: "sorted sort min max nlargest nsmallest bisect insort groupby",
        Operation.PARSE_NUMBER: "int float Decimal Fraction isdigit isnumeric isdecimal",
        Operation.INDEX: "next pop popleft zip",
        Operation.LOOK_UP: "get setdefault getattr itemgetter",
        Operation.TRUTH: "bool any all filter",
        Operation.HASH: "set frozenset fromkeys Counter hash add",
        Operation.SPLIT: "split rsplit splitlines partition rpartition wrap",
        Operation.STRIP: "strip lstrip rstrip isspace dedent",
        Operation.REPLACE: "replace find rfind index count removeprefix removesuffix translate",
        Operation.CHANGE_CASE: "lower upper title capitalize casefold islower isupper isalpha",
        Operation.ENCODE: "encode decode bytes ord normalize isascii isalnum",
        Operation.ESCAPE: "escape unescape quote unquote quote_plus urlencode dumps loads repr",
        Operation.PATTERN: "match fullmatch search sub subn findall finditer fnmatch",
        Operation.PATH: "Path PurePath splitext basename dirname normpath urljoin urlsplit"
        " urlparse",
        Operation.LENGTH: "len ljust rjust center zfill",
        Operation.DIVIDE: "divmod mean log log10 sqrt",
        Operation.ROUND: "round floor ceil trunc quantize abs",
        Operation.TO_TEXT: "str",
        Operation.JOIN: "join sum",
        Operation.COPY: "list tuple dict copy deepcopy",
        Operation.SEEK: "seek tell",
        Operation.IDENTIFY: "id",
        Operation.LIST_FOLDER: "listdir scandir iterdir glob iglob rglob isfile is_file isdir"
        " is_dir",
    }
)
ABOUT_A_FUNCTION = ("__name__", "__qualname__", "__code__", "__module__", "__defaults__")
RECEIVERS = frozenset({"self", "cls"})


class Found(NamedTuple):
    """An operation, and the names that its operand mentions."""

    operation: Operation
    names: frozenset[str]
    type_names: tuple[str, ...] = ()


def find_operations(node: ast.AST) -> Iterator[Found]:
    """Yield what this one node does. The nodes inside it are not looked at."""
    match node:
        case ast.Call():
            yield from _find_in_call(node)
        case ast.Compare():
            yield from _find_in_comparison(node)
        case ast.If(test=test) | ast.While(test=test) | ast.IfExp(test=test):
            yield from _find_truth_tests([test])
        case ast.BoolOp(values=values):
            yield from _find_truth_tests(values)
        case ast.UnaryOp(op=ast.Not(), operand=operand):
            yield from _find_truth_tests([operand])
        case ast.ListComp() | ast.GeneratorExp() | ast.SetComp() | ast.DictComp():
            yield from _find_truth_tests(test for loop in node.generators for test in loop.ifs)
            if isinstance(node, ast.SetComp | ast.DictComp):
                yield Found(Operation.HASH, list_names(node))
        case ast.BinOp(op=ast.Mod(), left=left, right=right):
            # Only the types tell a remainder from a template, unless one side is written out.
            if not isinstance(right, ast.Constant):
                yield Found(Operation.FORMAT, list_names(node))
            if not isinstance(left, ast.Constant | ast.JoinedStr):
                yield Found(Operation.DIVIDE, list_names(node))
        case ast.BinOp(op=ast.Div() | ast.FloorDiv()):
            yield Found(Operation.DIVIDE, list_names(node))
        case ast.Subscript(value=value, slice=ast.Constant(value=int()) | ast.UnaryOp()):
            yield Found(Operation.INDEX, list_names(value))
        case ast.Subscript(value=value, slice=ast.Slice()):
            yield Found(Operation.LENGTH, list_names(value))
        case ast.Subscript(ctx=ast.Load()):
            yield Found(Operation.LOOK_UP, list_names(node))
        case ast.Assign(targets=[ast.Tuple(), *_], value=value):
            yield Found(Operation.INDEX, list_names(value))
        case ast.Attribute(value=holder, attr=name, ctx=ast.Load()) if name in ABOUT_A_FUNCTION:
            if not (isinstance(holder, ast.Call) or _get_last_name(holder) == "__class__"):
                yield Found(Operation.ASK_FOR_NAME, list_names(holder))
        case ast.Try() | ast.With():
            yield Found(Operation.CLEAN_UP, frozenset())
        case ast.ExceptHandler(type=ast.expr() as caught):
            for name in map(_get_last_name, getattr(caught, "elts", [caught])):
                yield Found(Operation.CLEAN_UP, frozenset(), (name,))


def _find_in_call(call: ast.Call) -> Iterator[Found]:
    name = _get_last_name(call.func)
    if name in ("isinstance", "issubclass", "type", "hasattr") and call.args:
        asked = (part for argument in call.args[1:] for part in ast.walk(argument))
        type_names = tuple(filter(None, map(_get_last_name, asked)))
        yield Found(Operation.TYPE_CHECK, list_names(call.args[0]), type_names)
    elif name in BY_CALLED_NAME:
        yield Found(BY_CALLED_NAME[name], list_names(call))
    elif name:
        yield Found(Operation.CALL, frozenset({simplify_name(name)}))


def _find_in_comparison(comparison: ast.Compare) -> Iterator[Found]:
    match comparison:
        case ast.Compare(left=left, comparators=[ast.Constant(value=None)]):
            yield Found(Operation.NONE_CHECK, list_names(left))
        case ast.Compare(ops=[ast.In() | ast.NotIn()]):
            yield Found(Operation.HASH, list_names(comparison))


def _find_truth_tests(tests: Iterable[ast.expr]) -> Iterator[Found]:
    for test in tests:
        if not isinstance(test, ast.Compare | ast.BoolOp | ast.UnaryOp | ast.Constant):
            yield Found(Operation.TRUTH, list_names(test))


def _get_last_name(node: ast.AST) -> str:
    return getattr(node, "id", None) or getattr(node, "attr", "")


def list_names(expression: ast.AST) -> frozenset[str]:
    """Return the variables, attributes and constant keys that an expression mentions."""
    names = set()
    for node in ast.walk(expression):
        match node:
            case (
                ast.Name(id=name)
                | ast.Attribute(attr=name)
                | ast.Subscript(slice=ast.Constant(value=str(name)))
                | ast.Call(func=ast.Attribute(attr="get"), args=[ast.Constant(value=str(name)), *_])
            ):
                names.add(simplify_name(name))
    return frozenset(names.difference(RECEIVERS))


class Flow:
    """Says from which other names each variable of one function gets its value.

    It ignores the order of the statements. A wrong guess only changes what is tried first.
    """

    def __init__(self, function: ast.AST) -> None:
        self._sources: dict[str, set[str]] = defaultdict(set)
        for node in ast.walk(function):
            match node:
                case ast.Assign(targets=targets, value=value):
                    self._add(targets, value)
                case (
                    ast.AnnAssign(target=target, value=ast.expr() as value)
                    | ast.AugAssign(target=target, value=value)
                    | ast.NamedExpr(target=target, value=value)
                    | ast.For(target=target, iter=value)
                    | ast.comprehension(target=target, iter=value)
                    | ast.Call(func=ast.Attribute(value=target, attr="append"), args=[value])
                ):
                    self._add([target], value)

    def _add(self, targets: list[ast.expr], value: ast.expr) -> None:
        sources = list_names(value)
        for target in targets:
            for name in list_names(target):
                self._sources[name] |= sources

    def trace(self, names: Iterable[str]) -> frozenset[str]:
        """Return the names, with all those that their values may come from."""
        found, waiting = set(), list(names)
        while waiting:
            if (name := waiting.pop()) not in found:
                found.add(name)
                waiting += self._sources.get(name, ())
        return frozenset(found)
