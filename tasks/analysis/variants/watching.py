"""Rewrites a test so that it reports what it sees, and goes on after an assertion fails.

    assert get("/").json == [5]

becomes this, in which each text names a *site*:

    with _watcher.assertion("test_list:2"):
        assert _watcher.operand("test_list:1", _watcher.result("test_list:0", get("/")).json) == [5]
"""

import ast
import re
from collections.abc import Callable, Iterator
from typing import Any, Literal, NamedTuple

from patchgate.tasks.analysis.variants.code import (
    Function,
    Unit,
    is_literal,
    name_callee,
    parse_expression,
    substitute,
)

Role = Literal["result", "operand", "statement", "assertion"]

ASSERTING_CALL = re.compile(r"_?assert\w*|fail|raises|warns|deprecated_call")
# The project calls these, and may call them in any order without a caller noticing.
CALLBACKS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
UNWATCHED_CALLS = ("super", "locals", "vars")


class Site(NamedTuple):
    name: str
    role: Role
    node: ast.AST
    statement: ast.stmt
    """The innermost statement that holds it."""
    unit: Unit


def list_sites(unit: Unit, function: Function) -> list[Site]:
    """`function` is the unit's code, or an edited version of it."""
    found = (site for statement in function.body for site in _find_in_statement(statement))
    return [
        Site(f"{unit.key}:{number}", role, node, statement, unit)
        for number, (role, node, statement) in enumerate(found)
    ]


def watch(function: Function, sites: list[Site], is_test: bool) -> Function:
    """Return a copy of the function that reports to the guest's `Watcher` at each site."""
    watched = wrap_sites(function, sites, lambda site: (f"_watcher.{site.role}", site.name))
    if is_test:
        watched.body = [enclose(watched.body, "_watcher.body(locals())")]
    return watched


def wrap_sites(
    function: Function, sites: list[Site], choose: Callable[[Site], tuple[Any, ...]]
) -> Function:
    """`choose` gives the name of what to call at a site, and then its first arguments."""
    replacements: dict[ast.AST, ast.AST] = {}
    for site in sites:
        callee, *given = choose(site)
        call: Any = parse_expression(f"{callee}({', '.join(map(repr, given))})")
        if isinstance(site.node, ast.stmt):
            replacements[site.node] = ast.With([ast.withitem(call)], [site.node])
        else:
            call.args.append(site.node)
            replacements[site.node] = call
    return substitute(function, replacements)


def enclose(body: list[ast.stmt], manager: str) -> ast.stmt:
    return ast.With([ast.withitem(parse_expression(manager))], body)


def is_assertion(statement: ast.AST) -> bool:
    if isinstance(statement, ast.With):
        return any(is_asserting_call(item.context_expr) for item in statement.items)
    is_call = isinstance(statement, ast.Expr) and is_asserting_call(statement.value)
    return is_call or isinstance(statement, ast.Assert)


def is_asserting_call(node: ast.AST) -> bool:
    return bool(ASSERTING_CALL.fullmatch(name_callee(node)))


def is_general(statement: ast.stmt) -> bool:
    """Tell whether it is an assertion that relates a result to an input.

    `len(pad(text, width)) == width` and `load(dump(x)) == x` are, and `add(1, x) == 3` is not.
    """
    operands = list_operands(statement)
    if len(operands) != 2:
        return False
    left, right = map(_list_variables, operands)
    return any(isinstance(part, ast.Call) for part in ast.walk(statement)) and bool(left & right)


def _list_variables(node: ast.AST) -> set[str]:
    """Leave out the names of functions, and of whatever has its attributes or methods used."""
    parts = list(ast.walk(node))
    holders = {getattr(part, "func", None) for part in parts}
    holders |= {part.value for part in parts if isinstance(part, ast.Attribute)}
    return {part.id for part in parts if isinstance(part, ast.Name) and part not in holders}


def list_operands(statement: ast.stmt) -> list[ast.expr]:
    """Return the expressions whose values an assertion is about."""
    match statement:
        case ast.Assert():
            return list(_split_condition(statement.test))
        case ast.Expr(value=ast.Call(args=given)) if is_assertion(statement):
            return [one for one in given if not isinstance(one, ast.Starred)]
        case _:
            return []


def _split_condition(condition: ast.expr) -> Iterator[ast.expr]:
    match condition:
        case ast.Compare():
            yield from (condition.left, *condition.comparators)
        case ast.BoolOp():
            for part in condition.values:
                yield from _split_condition(part)
        case ast.UnaryOp(op=ast.Not()):
            yield from _split_condition(condition.operand)
        case _:
            yield condition


def _find_in_statement(statement: ast.stmt) -> Iterator[tuple[Role, ast.AST, ast.stmt]]:
    if isinstance(statement, ast.Global | ast.Nonlocal | ast.Pass):
        return
    if not isinstance(statement, CALLBACKS):
        yield from _find_in_parts(statement, statement, list_operands(statement))
    yield "assertion" if is_assertion(statement) else "statement", statement, statement


def _find_in_parts(
    node: ast.AST, statement: ast.stmt, operands: list[ast.expr]
) -> Iterator[tuple[Role, ast.AST, ast.stmt]]:
    for part in ast.iter_child_nodes(node):
        if isinstance(part, ast.stmt):
            yield from _find_in_statement(part)
        elif not isinstance(part, (*CALLBACKS, ast.JoinedStr)) and not is_literal(part):
            yield from _find_in_parts(part, statement, operands)
            if part in operands:
                yield "operand", part, statement
            elif isinstance(part, ast.Await) or _is_worth_watching(part):
                yield "result", part, statement


def _is_worth_watching(node: ast.AST) -> bool:
    is_call = isinstance(node, ast.Call) and not is_asserting_call(node)
    return is_call and name_callee(node) not in UNWATCHED_CALLS
