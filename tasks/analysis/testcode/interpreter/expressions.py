"""Turns an expression into a term, with the names in it replaced by what they stand for."""

import ast
from dataclasses import replace

from patchgate.tasks.analysis.testcode.interpreter.calls import invoke
from patchgate.tasks.analysis.testcode.interpreter.functions import FunctionValue
from patchgate.tasks.analysis.testcode.interpreter.namespaces import get_member
from patchgate.tasks.analysis.testcode.interpreter.trace import Frame
from patchgate.tasks.analysis.testcode.symbolic.folding import (
    fold,
    list_elements,
    make_call,
    make_item,
    make_slice,
)
from patchgate.tasks.analysis.testcode.symbolic.logic import choose, conjoin, decide_truth, negate
from patchgate.tasks.analysis.testcode.symbolic.terms import (
    NONE,
    Term,
    make_constant,
    make_name,
    mark_volatile,
)
from patchgate.tasks.analysis.testcode.symbolic.text import format_field, join_text

SYMBOLS: dict[type, str] = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Is: "is",
    ast.IsNot: "is not",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.Div: "/",
    ast.FloorDiv: "//",
    ast.Mod: "%",
    ast.Pow: "**",
    ast.BitOr: "|",
    ast.BitAnd: "&",
    ast.BitXor: "^",
    ast.MatMult: "@",
    ast.LShift: "<<",
    ast.RShift: ">>",
    ast.USub: "-",
    ast.UAdd: "+",
    ast.Invert: "~",
}
MAX_COMPREHENSION_ELEMENTS = 2000
ELEMENTS_PER_FUEL = 10
Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def evaluate(node: ast.AST | None, frame: Frame) -> Term:
    """Return the expression's term. Calls in it are followed, and may add to the trace."""
    match node:
        case None:
            return NONE
        case ast.Constant():
            return make_constant(node.value)
        case ast.Name():
            return frame.look_up(node.id)
        case ast.Attribute():
            return get_member(evaluate(node.value, frame), node.attr)
        case ast.Call():
            return _evaluate_call(node, frame, awaited=False)
        case ast.Await(value=ast.Call() as inner):
            return _evaluate_call(inner, frame, awaited=True)
        case ast.List() | ast.Tuple() | ast.Set():
            return fold(type(node).__name__.lower(), "", _evaluate_elements(node.elts, frame))
        case ast.Dict():
            return _evaluate_dict(node, frame)
        case ast.Subscript():
            return fold("item", "", [evaluate(node.value, frame), evaluate(node.slice, frame)])
        case ast.Slice():
            return make_slice(*(evaluate(b, frame) for b in (node.lower, node.upper, node.step)))
        case ast.Lambda():
            return FunctionValue(node, frame).term
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
            return _evaluate_comprehension(node, frame)
        case ast.NamedExpr():
            frame.names[node.target.id] = evaluate(node.value, frame)
            return frame.names[node.target.id]
        case ast.Yield() if frame.on_yield:
            frame.on_yield(evaluate(node.value, frame), frame)
            return NONE
        case ast.YieldFrom() if frame.on_yield:
            for value in _evaluate_elements([ast.Starred(node.value, ast.Load())], frame):
                frame.on_yield(value, frame)
            return NONE
    return _evaluate_operation(node, frame)


def _evaluate_operation(node: ast.AST, frame: Frame) -> Term:
    operands = (ast.operator, ast.boolop, ast.cmpop, ast.unaryop, ast.expr_context)
    children = (child for child in ast.iter_child_nodes(node) if not isinstance(child, operands))
    parts = [evaluate(child, frame) for child in children]
    match node:
        case ast.UnaryOp(op=ast.Not()):
            return negate(parts[0])
        case ast.BinOp() | ast.UnaryOp():
            return fold("operator", SYMBOLS[type(node.op)], parts)
        case ast.BoolOp():
            return _simplify_boolean(type(node.op).__name__.lower(), parts)
        case ast.Compare():
            symbols = enumerate(SYMBOLS[type(op)] for op in node.ops)
            return conjoin([Term("compare", s, parts[i : i + 2]) for i, s in symbols])
        case ast.IfExp():
            return choose(*parts)
        case ast.JoinedStr():
            return join_text(parts)
        case ast.FormattedValue():
            conversion = chr(node.conversion) if node.conversion > 0 else None
            spec = parts[1] if len(parts) > 1 else make_constant("")
            return format_field(parts[0], conversion, spec)
        case ast.Await():
            return parts[0]
    return Term(type(node).__name__.lower(), "", parts)


def _simplify_boolean(kind: str, parts: list[Term]) -> Term:
    """Short-circuit `and` or `or` over the leading operands whose truth is known."""
    while len(parts) > 1 and (known := decide_truth(parts[0])) is not None:
        parts = parts[:1] if known == (kind == "or") else parts[1:]
    return Term(kind, "", parts) if len(parts) > 1 else parts[0]


def _evaluate_elements(nodes: list[ast.expr], frame: Frame) -> list[Term]:
    """Evaluate a list of expressions, unpacking each `*x` whose elements are known."""
    terms: list[Term] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            value = evaluate(node.value, frame)
            items = list_elements(value)
            terms.extend([Term("star", "*", [value])] if items is None else items)
        else:
            terms.append(evaluate(node, frame))
    frame.trace.fuel -= len(terms) // ELEMENTS_PER_FUEL
    # Repeating `x = [*x, *x]` doubles the size each time, so unpacking ends with the fuel.
    return terms if frame.trace.fuel > 0 else terms[: len(nodes)]


def _evaluate_dict(node: ast.Dict, frame: Frame) -> Term:
    pairs: list[Term] = []
    for key, value in zip(node.keys, node.values, strict=True):
        term = evaluate(value, frame)
        if key is not None:
            pairs.append(Term("pair", "", [evaluate(key, frame), term]))
        else:
            pairs.extend(term.parts if term.kind == "dict" else [Term("star", "**", [term])])
    return fold("dict", "", list(dict.fromkeys(pairs)))


def _evaluate_call(node: ast.Call, frame: Frame, *, awaited: bool) -> Term:
    function, arguments = evaluate(node.func, frame), _evaluate_elements(node.args, frame)
    keywords: dict[str, Term] = {}
    for keyword in node.keywords:
        value = evaluate(keyword.value, frame)
        keys = list_elements(value) if keyword.arg is None and value.kind == "dict" else None
        if keys is not None or (keyword.arg is None and value.kind == "dict" and not value.parts):
            keywords |= {str(pair.parts[0].payload): pair.parts[1] for pair in value.parts}
        else:
            keywords[keyword.arg or "**"] = value
    result = invoke(function, arguments, keywords, frame, awaited=awaited)
    if result.kind == "call" and function.kind != "name":
        _mark_containers_volatile(
            [*node.args, *(keyword.value for keyword in node.keywords if keyword.arg)], frame
        )
    return result


def _mark_containers_volatile(arguments: list[ast.expr], frame: Frame) -> None:
    """A function that we do not follow may change a container that it is given."""
    for node in arguments:
        root = node.value if isinstance(node, ast.Attribute) else node
        value = frame.names.get(root.id) if isinstance(root, ast.Name) else None
        if isinstance(root, ast.Name) and value and value.kind in ("list", "set", "dict"):
            frame.names[root.id] = mark_volatile(value)


def _evaluate_comprehension(node: Comprehension, frame: Frame) -> Term:
    """Return a container if every element is known, and else a term that stands for any of them."""
    inner = replace(frame, names=frame.names.new_child())
    found: list[Term] = []
    filters: list[Term] = []
    exact = True

    def visit(generators: list[ast.comprehension]) -> None:
        nonlocal exact
        if not generators:
            sides = (node.key, node.value) if isinstance(node, ast.DictComp) else (node.elt,)
            values = [evaluate(side, inner) for side in sides]
            found.append(Term("pair", "", values) if len(values) > 1 else values[0])
            return
        source = evaluate(generators[0].iter, inner)
        items = (
            list_elements(source)
            if frame.trace.fuel > 0 and len(found) < MAX_COMPREHENSION_ELEMENTS
            else None
        )
        exact &= items is not None
        for element in [Term("each", "", [source])] if items is None else items:
            frame.trace.fuel -= 1
            unpack(generators[0].target, element, inner)
            tests = [evaluate(test, inner) for test in generators[0].ifs]
            if not any(decide_truth(test) is False for test in tests):
                filters.extend(test for test in tests if decide_truth(test) is None)
                visit(generators[1:])

    visit(node.generators)
    kind = {ast.SetComp: "set", ast.DictComp: "dict"}.get(type(node), "list")
    if exact and not filters:
        return fold(kind, "", found)
    if not filters and len(found) == 1 and found[0].kind == "each" and len(node.generators) == 1:
        return make_call(make_name(kind), found[0].parts[0])
    return Term("comprehension", kind, [*found, *(Term("filter", "if", [f]) for f in filters)])


def unpack(target: ast.expr, value: Term, frame: Frame) -> list[tuple[ast.expr, Term]]:
    """Bind the names in a target. Return its attributes and items, for the caller to store."""
    if isinstance(target, ast.Name):
        frame.names[target.id] = value
        return []
    if not isinstance(target, ast.Tuple | ast.List):
        return [(target, value)]
    others, size, starred = [], len(target.elts), False
    for index, inner in enumerate(target.elts):
        if isinstance(inner, ast.Starred):
            starred = True
            rest = make_slice(make_constant(index), make_constant(index + 1 - size or None), None)
            others += unpack(inner.value, fold("item", "", [value, rest]), frame)
        elif value.kind in ("list", "tuple") and len(value.parts) == size and not starred:
            others += unpack(inner, value.parts[index], frame)
        else:
            others += unpack(inner, make_item(value, index - size if starred else index), frame)
    return others
