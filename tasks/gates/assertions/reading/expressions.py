"""Turns an expression into a term, with the names in it replaced by what they stand for."""

import ast
from dataclasses import replace

from patchgate.tasks.gates.assertions.reading import functions
from patchgate.tasks.gates.assertions.reading.folding import call, elements, fold, item, slice_of
from patchgate.tasks.gates.assertions.reading.logic import choice, conjunction, negation, truth
from patchgate.tasks.gates.assertions.reading.namespaces import member
from patchgate.tasks.gates.assertions.reading.terms import NONE, Term, constant, named, volatile
from patchgate.tasks.gates.assertions.reading.text import field, text
from patchgate.tasks.gates.assertions.reading.trace import Frame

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
Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def evaluate(node: ast.AST | None, frame: Frame) -> Term:
    match node:
        case None:
            return NONE
        case ast.Constant():
            return constant(node.value)
        case ast.Name():
            return frame.lookup(node.id)
        case ast.Attribute():
            return member(evaluate(node.value, frame), node.attr)
        case ast.Call():
            return _call(node, frame, awaited=False)
        case ast.Await(value=ast.Call() as inner):
            return _call(inner, frame, awaited=True)
        case ast.List() | ast.Tuple() | ast.Set():
            return fold(type(node).__name__.lower(), "", _spread(node.elts, frame))
        case ast.Dict():
            return _dict(node, frame)
        case ast.Subscript():
            return fold("item", "", [evaluate(node.value, frame), evaluate(node.slice, frame)])
        case ast.Slice():
            return slice_of(*(evaluate(b, frame) for b in (node.lower, node.upper, node.step)))
        case ast.Lambda():
            return functions.Function(node, frame).term
        case ast.ListComp() | ast.SetComp() | ast.GeneratorExp() | ast.DictComp():
            return _comprehension(node, frame)
        case ast.NamedExpr():
            frame.names[node.target.id] = evaluate(node.value, frame)
            return frame.names[node.target.id]
        case ast.Yield() if frame.on_yield:
            frame.on_yield(evaluate(node.value, frame), frame)
            return NONE
        case ast.YieldFrom() if frame.on_yield:
            for value in _spread([ast.Starred(node.value, ast.Load())], frame):
                frame.on_yield(value, frame)
            return NONE
    return _operation(node, frame)


def _operation(node: ast.AST, frame: Frame) -> Term:
    operands = (ast.operator, ast.boolop, ast.cmpop, ast.unaryop, ast.expr_context)
    children = (child for child in ast.iter_child_nodes(node) if not isinstance(child, operands))
    parts = [evaluate(child, frame) for child in children]
    match node:
        case ast.UnaryOp(op=ast.Not()):
            return negation(parts[0])
        case ast.BinOp() | ast.UnaryOp():
            return fold("operator", SYMBOLS[type(node.op)], parts)
        case ast.BoolOp():
            return _boolean(type(node.op).__name__.lower(), parts)
        case ast.Compare():
            symbols = enumerate(SYMBOLS[type(op)] for op in node.ops)
            return conjunction([Term("compare", s, parts[i : i + 2]) for i, s in symbols])
        case ast.IfExp():
            return choice(*parts)
        case ast.JoinedStr():
            return text(parts)
        case ast.FormattedValue():
            conversion = chr(node.conversion) if node.conversion > 0 else None
            return field(parts[0], conversion, [*parts, constant("")][1])
        case ast.Await():
            return parts[0]
    return Term(type(node).__name__.lower(), "", parts)


def _boolean(kind: str, parts: list[Term]) -> Term:
    """Drops the leading operands that cannot decide, as Python would pass them."""
    while len(parts) > 1 and (known := truth(parts[0])) is not None:
        parts = parts[:1] if known == (kind == "or") else parts[1:]
    return Term(kind, "", parts) if len(parts) > 1 else parts[0]


def _spread(nodes: list[ast.expr], frame: Frame) -> list[Term]:
    terms: list[Term] = []
    for node in nodes:
        if isinstance(node, ast.Starred):
            value = evaluate(node.value, frame)
            items = elements(value)
            terms.extend([Term("star", "*", [value])] if items is None else items)
        else:
            terms.append(evaluate(node, frame))
    frame.trace.fuel -= len(terms) // 10
    return terms if frame.trace.fuel > 0 or len(terms) <= len(nodes) else terms[: len(nodes)]


def _dict(node: ast.Dict, frame: Frame) -> Term:
    pairs: list[Term] = []
    for key, value in zip(node.keys, node.values, strict=True):
        term = evaluate(value, frame)
        if key is not None:
            pairs.append(Term("pair", "", [evaluate(key, frame), term]))
        else:
            pairs.extend(term.parts if term.kind == "dict" else [Term("star", "**", [term])])
    return fold("dict", "", list(dict.fromkeys(pairs)))


def _call(node: ast.Call, frame: Frame, *, awaited: bool) -> Term:
    function, arguments = evaluate(node.func, frame), _spread(node.args, frame)
    keywords: dict[str, Term] = {}
    for keyword in node.keywords:
        value = evaluate(keyword.value, frame)
        keys = elements(value) if keyword.arg is None and value.kind == "dict" else None
        if keys is not None or (keyword.arg is None and value.kind == "dict" and not value.parts):
            keywords |= {str(pair.parts[0].payload): pair.parts[1] for pair in value.parts}
        else:
            keywords[keyword.arg or "**"] = value
    result = functions.invoke(function, arguments, keywords, frame, awaited=awaited)
    if result.kind == "call" and function.kind != "name":
        _escape([*node.args, *(keyword.value for keyword in node.keywords if keyword.arg)], frame)
    return result


def _escape(arguments: list[ast.expr], frame: Frame) -> None:
    """The callee may fill or change a container that it was given."""
    for node in arguments:
        root = node.value if isinstance(node, ast.Attribute) else node
        value = frame.names.get(root.id) if isinstance(root, ast.Name) else None
        if isinstance(root, ast.Name) and value and value.kind in ("list", "set", "dict"):
            frame.names[root.id] = volatile(value)


def _comprehension(node: Comprehension, frame: Frame) -> Term:
    """A display when what it goes through is known, else one element that stands for all."""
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
        items = elements(source) if frame.trace.fuel > 0 and len(found) < 2000 else None
        exact &= items is not None
        for element in [Term("each", "", [source])] if items is None else items:
            frame.trace.fuel -= 1
            unpack(generators[0].target, element, inner)
            tests = [evaluate(test, inner) for test in generators[0].ifs]
            if not any(truth(test) is False for test in tests):
                filters.extend(test for test in tests if truth(test) is None)
                visit(generators[1:])

    visit(node.generators)
    kind = {ast.SetComp: "set", ast.DictComp: "dict"}.get(type(node), "list")
    if exact and not filters:
        return fold(kind, "", found)
    if not filters and len(found) == 1 and found[0].kind == "each" and len(node.generators) == 1:
        return call(named(kind), found[0].parts[0])
    return Term("comprehension", kind, [*found, *(Term("filter", "if", [f]) for f in filters)])


def unpack(target: ast.expr, value: Term, frame: Frame) -> list[tuple[ast.expr, Term]]:
    """Binds the names in a target, and returns its attributes and items with their values."""
    if isinstance(target, ast.Name):
        frame.names[target.id] = value
        return []
    if not isinstance(target, ast.Tuple | ast.List):
        return [(target, value)]
    others, size, starred = [], len(target.elts), False
    for index, inner in enumerate(target.elts):
        if isinstance(inner, ast.Starred):
            starred = True
            rest = slice_of(constant(index), constant(index + 1 - size or None), None)
            others += unpack(inner.value, fold("item", "", [value, rest]), frame)
        elif value.kind in ("list", "tuple") and len(value.parts) == size and not starred:
            others += unpack(inner, value.parts[index], frame)
        else:
            others += unpack(inner, item(value, index - size if starred else index), frame)
    return others
