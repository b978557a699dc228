"""Has a test call the project as some users do and no test does: in a thread, or by a subclass.

Each gives the same input in another form, so it counts only if the base answers as before.
"""

import ast
from collections.abc import Iterator

from patchgate.tasks.analysis.inputs.hints import Hints
from patchgate.tasks.analysis.inputs.series import Series
from patchgate.tasks.analysis.inputs.variations import AT_NEW_OPERATION
from patchgate.tasks.analysis.variants.code import (
    Replacements,
    Unit,
    name_callee,
    parse_expression,
    parse_statement,
    write,
)
from patchgate.tasks.analysis.variants.edits import Edit

MAX_CALLS = 3
HELPER = """in_thread = lambda function: lambda *given, **named: (
    __import__("concurrent.futures").futures.ThreadPoolExecutor()
    .submit(function, *given, **named).result()
)"""
"""It is a lambda, since the calls in one are not watched and so only the result is compared."""


def vary_callers(unit: Unit, hints: Hints, own_names: set[str]) -> Iterator[Series[Edit]]:
    """`own_names` are those of the project's functions, methods and classes near the change."""
    nodes = (node for statement in unit.node.body for node in ast.walk(statement))
    calls = [one for one in nodes if isinstance(one, ast.Call) and name_callee(one) in own_names]
    if hints.depends_on_thread:
        yield Series(AT_NEW_OPERATION, [_call_in_thread(unit, one) for one in calls[:MAX_CALLS]])
    making = [call for call in calls if name_callee(call) in hints.classes_asking_their_type]
    yield Series(AT_NEW_OPERATION, [_make_subclass(unit, call) for call in making[:MAX_CALLS]])


def _call_in_thread(unit: Unit, call: ast.Call) -> Edit:
    first = unit.node.body[0]
    replacements: Replacements = {
        first: [parse_statement(HELPER), first],
        call.func: parse_expression(f"in_thread({write(call.func)})"),
    }
    return Edit(f"{name_callee(call)} in another thread", unit, replacements, is_look_alike=True)


def _make_subclass(unit: Unit, call: ast.Call) -> Edit:
    """It keeps the name, since a result may well show the name of its class."""
    name = name_callee(call)
    callee = parse_expression(f"type({name!r}, ({write(call.func)},), {{}})")
    return Edit(f"a subclass of {name}", unit, {call.func: callee}, is_look_alike=True)
