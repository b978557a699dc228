"""Ordinary mutants of Python source, in an order that only a seed decides."""

import ast
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest

from .cases import Edit, lines_of

COMPARISONS = {
    ast.Lt: ast.LtE,
    ast.LtE: ast.Lt,
    ast.Gt: ast.GtE,
    ast.GtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.Is: ast.IsNot,
    ast.IsNot: ast.Is,
    ast.In: ast.NotIn,
    ast.NotIn: ast.In,
}
ARITHMETIC = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.FloorDiv,
    ast.Div: ast.Mult,
    ast.FloorDiv: ast.Mult,
}
UNMUTATED_FIELDS = {"annotation", "returns", "exc", "msg"}
"""Annotations, and the wording of errors."""
Place = ast.expr | ast.stmt


@dataclass(frozen=True)
class Mutant:
    kind: str
    edit: Edit


def mutants(sources: Mapping[str, str], seed: int) -> list[Mutant]:
    """The kinds take turns, so that a table of strings cannot crowd out the rest."""
    by_kind: dict[str, list[Mutant]] = defaultdict(list)
    for path, text in sorted(sources.items()):
        lines = lines_of(text)
        for node in _places(ast.parse(text)):
            for kind, replacement in _replacements(node):
                edit = _edit(path, lines, node, replacement)
                if edit.new != edit.old:
                    by_kind[kind].append(Mutant(kind, edit))
    shuffle = random.Random(seed).sample
    piles = [shuffle(pile, len(pile)) for _, pile in sorted(by_kind.items())]
    return [mutant for turn in zip_longest(*piles) for mutant in turn if mutant]


def same_syntax(old: str, new: str) -> bool:
    return ast.dump(ast.parse(old)) == ast.dump(ast.parse(new))


def _places(node: ast.AST) -> Iterator[Place]:
    match node:
        # Python 3.11 gives no usable positions inside an f-string.
        case ast.Expr(value=ast.Constant()) | ast.JoinedStr():
            return
        case ast.expr() | ast.stmt():
            yield node
    for field, value in ast.iter_fields(node):
        for child in value if isinstance(value, list) else [value]:
            if isinstance(child, ast.AST) and field not in UNMUTATED_FIELDS:
                yield from _places(child)


def _replacements(node: Place) -> Iterator[tuple[str, str]]:
    show = ast.unparse
    match node:
        case ast.Compare(left, operators, rights):
            for at, operator in enumerate(operators):
                changed = [*operators[:at], COMPARISONS[type(operator)](), *operators[at + 1 :]]
                yield "comparison", show(ast.Compare(left, changed, rights))
        case ast.BinOp(left, operator, right) if type(operator) in ARITHMETIC:
            yield "arithmetic", show(ast.BinOp(left, ARITHMETIC[type(operator)](), right))
        case ast.AugAssign(target, operator, value) if type(operator) in ARITHMETIC:
            yield "arithmetic", show(ast.AugAssign(target, ARITHMETIC[type(operator)](), value))
            yield "dropped-statement", "pass"
        case ast.BoolOp(operator, values):
            other = ast.Or() if isinstance(operator, ast.And) else ast.And()
            yield "boolean", f"({show(ast.BoolOp(other, values))})"
        case ast.UnaryOp(ast.Not(), operand):
            yield "boolean", f"({show(operand)})"
        case ast.Constant(bool(value)):
            yield "boolean", repr(not value)
        case ast.Constant(int(value) | float(value)):
            yield "constant", repr(value + 1)
        case ast.Constant(str(value)):
            yield "string", repr(value + "X")
        case ast.Call():
            yield from _call_replacements(node)
        case ast.Expr() | ast.Assign() | ast.Raise() | ast.Break() | ast.Continue():
            yield "dropped-statement", "pass"
        case ast.Return(value) if value:
            yield "return-value", "return None"


def _call_replacements(call: ast.Call) -> Iterator[tuple[str, str]]:
    if any(isinstance(argument, ast.Starred) for argument in call.args):
        return
    match call:
        case ast.Call(ast.Attribute(kept), []) | ast.Call(ast.Name(), [kept]):
            yield "dropped-call", f"({ast.unparse(kept)})"
        case ast.Call(function, [first, second, *rest], keywords):
            swapped = ast.Call(function, [second, first, *rest], keywords)
            yield "swapped-arguments", ast.unparse(swapped)


def _edit(path: str, lines: list[str], node: Place, replacement: str) -> Edit:
    """Of whole lines, so that the data file shows each mutant in its setting."""
    held = lines[node.lineno - 1 : node.end_lineno]
    before = held[0].encode()[: node.col_offset].decode()
    after = held[-1].encode()[node.end_col_offset :].decode()
    return Edit(path, node.lineno, "".join(held).strip(), (before + replacement + after).strip())
