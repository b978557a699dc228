"""Edits the requests that a test sends through its framework's client."""

import ast
import re
from collections.abc import Iterator
from urllib.parse import quote

from patchgate.tasks.analysis.inputs.hints import Hints
from patchgate.tasks.analysis.variants.code import (
    Replacements,
    Unit,
    add_keyword,
    name_callee,
    substitute,
    write,
)
from patchgate.tasks.analysis.variants.edits import Edit

METHODS = ("get", "post", "put", "patch", "delete", "head")
MAX_REQUESTS = 8
PLACEHOLDER = re.compile(r"<[^>]*>|\{[^}]*\}")


def list_requests(unit: Unit) -> list[ast.Call]:
    """Unless its address is written out, a request is known by its client's name."""
    nodes = (node for statement in unit.node.body for node in ast.walk(statement))
    calls = (one for one in nodes if isinstance(one, ast.Call) and name_callee(one) in METHODS)
    return [
        call
        for call in calls
        if call.args and isinstance(call.func, ast.Attribute)
        if write(call.args[0]).lstrip("f").startswith("'/") or "client" in write(call.func).lower()
    ][:MAX_REQUESTS]


def list_other_routes(test: Unit, request: ast.Call, hints: Hints) -> Iterator[Edit]:
    """A view may be offered under addresses and methods that no test uses."""
    method, address = request.func, request.args[0]
    for text in hints.texts:
        is_other_method = text.isupper() and text.lower() in {*METHODS} - {name_callee(request)}
        if text.startswith("/") and repr(text) != write(address):
            yield edit_request(test, request, {address: ast.Constant(PLACEHOLDER.sub("1", text))})
        elif is_other_method and isinstance(method, ast.Attribute):
            yield edit_request(test, request, {method: ast.Attribute(method.value, text.lower())})


def add_query(test: Unit, request: ast.Call, name: str, value: str) -> Edit | None:
    address = request.args[0]
    if f"{name}=" in write(address):
        return None
    more = f"{'&' if '?' in write(address) else '?'}{name}={quote(value)}"
    if isinstance(address, ast.Constant):
        return edit_request(test, request, {address: ast.Constant(f"{address.value!s}{more}")})
    longer = ast.BinOp(substitute(address, {}), ast.Add(), ast.Constant(more))
    return edit_request(test, request, {address: longer})


def add_header(test: Unit, request: ast.Call, name: str, value: str) -> Edit | None:
    if any(one.arg == "headers" for one in request.keywords):
        return None
    headers = ast.Dict([ast.Constant(name)], [ast.Constant(value)])
    return edit_request(test, request, {request: add_keyword(request, "headers", headers)})


def edit_request(unit: Unit, request: ast.Call, replacements: Replacements) -> Edit:
    return Edit(write(substitute(request, replacements)), unit, replacements)
