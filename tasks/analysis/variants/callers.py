"""Has a test call the project as some users do and no test does, such as from another thread.

Most of these give the same input in another form, so they count only if the base answers as before.
"""

import ast
from collections.abc import Iterator

from patchgate.tasks.analysis.inputs.hints import Circumstance, Hints
from patchgate.tasks.analysis.inputs.series import Series
from patchgate.tasks.analysis.inputs.variations import AT_NEW_OPERATION
from patchgate.tasks.analysis.variants.code import (
    Unit,
    is_literal,
    name_callee,
    parse_expression,
    parse_statement,
    write,
)
from patchgate.tasks.analysis.variants.edits import Edit
from patchgate.tasks.analysis.variants.watching import is_assertion

MAX_PLACES = 3
# These helpers go at the top of the test. The calls inside a definition are not watched.
IN_THREAD = """
def in_thread(function):
    from concurrent.futures import ThreadPoolExecutor
    return lambda *given, **named: ThreadPoolExecutor().submit(function, *given, **named).result()
"""
IN_EVENT_LOOP = """
def in_event_loop(function):
    import asyncio
    async def call(*given, **named):
        return function(*given, **named)
    return lambda *given, **named: asyncio.run(call(*given, **named))
"""
AS_PARTIAL = """
def as_partial(function):
    import functools
    return functools.partial(function)
"""
ENDED_BY_AN_ERROR = """
class ended_by_an_error:
    def __init__(self, manager):
        self.manager = manager
    def __enter__(self):
        return self.manager.__enter__()
    def __exit__(self, *_):
        try:
            self.manager.__exit__(KeyError, KeyError(), None)
        except KeyError:
            pass
"""
WITH_STRAY_FILE = """
def with_stray_file(folder):
    import os, pathlib
    is_folder = isinstance(folder, (str, os.PathLike)) and os.path.isdir(folder)
    files = sorted(filter(os.path.isfile, pathlib.Path(folder).rglob("*"))) if is_folder else []
    for file in files[:1]:
        stray = file.parent / {form!r}.format(file.name)
        stray.parent.mkdir(exist_ok=True)
        stray.write_bytes(file.read_bytes())
    return folder
"""
STRAY_FILES = {"a hidden file": ".{}", "a subfolder": "old/{}", "a backup file": "{}.bak"}
TIME_ZONE = "NZST-12"
"""This is twelve hours ahead of UTC. It is spelled so that it needs no database of zones."""
SET_TIME_ZONE = f"__import__('os').putenv('TZ', {TIME_ZONE!r}) or __import__('time').tzset()"


def vary_callers(unit: Unit, hints: Hints, own_names: set[str]) -> Iterator[Series[Edit]]:
    """`own_names` are those of the project's functions, methods and classes near the change."""
    nodes = [node for statement in unit.node.body for node in ast.walk(statement)]
    calls = [one for one in nodes if isinstance(one, ast.Call) and name_callee(one) in own_names]
    for circumstance in sorted(hints.circumstances):
        yield Series(AT_NEW_OPERATION, _bring_about(circumstance, unit, nodes, calls))
    making = [call for call in calls if name_callee(call) in hints.classes_asking_their_type]
    yield Series(AT_NEW_OPERATION, [_make_subclass(unit, call) for call in making[:MAX_PLACES]])


def _bring_about(
    circumstance: Circumstance, unit: Unit, nodes: list[ast.AST], calls: list[ast.Call]
) -> Iterator[Edit]:
    given = [one for call in calls for one in _list_computed_arguments(call)]
    match circumstance:
        case Circumstance.OTHER_THREAD:
            for call in calls[:MAX_PLACES]:
                yield _wrap(unit, call.func, IN_THREAD, f"{name_callee(call)} in another thread")
        case Circumstance.RUNNING_LOOP:
            for call in calls[:MAX_PLACES]:
                shown = f"{name_callee(call)} in a running event loop"
                yield _wrap(unit, call.func, IN_EVENT_LOOP, shown)
        case Circumstance.NAMELESS_CALLBACK:
            own = {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
            for function in [one for one in given if write(one) in own][:MAX_PLACES]:
                yield _wrap(unit, function, AS_PARTIAL, f"functools.partial({write(function)})")
        case Circumstance.FAILING_BLOCK:
            for manager in _list_managers(nodes)[:MAX_PLACES]:
                shown = f"an error at the end of `with {write(manager)}`"
                yield _wrap(unit, manager, ENDED_BY_AN_ERROR, shown)._replace(is_look_alike=False)
        case Circumstance.STRAY_FILE:
            for folder in given[:MAX_PLACES]:
                for stray, form in STRAY_FILES.items():
                    helper, shown = WITH_STRAY_FILE.format(form=form), f"{stray} in {write(folder)}"
                    yield _wrap(unit, folder, helper, shown)._replace(is_look_alike=False)
        case Circumstance.OTHER_TIME_ZONE if unit.is_test:
            first = unit.node.body[0]
            body: list[ast.AST] = [parse_statement(SET_TIME_ZONE), first]
            yield Edit(f"TZ={TIME_ZONE}", unit, {first: body}, is_look_alike=True)


def _list_computed_arguments(call: ast.Call) -> list[ast.expr]:
    arguments = [*call.args, *(one.value for one in call.keywords if one.arg)]
    return [one for one in arguments if not (is_literal(one) or isinstance(one, ast.Starred))]


def _list_managers(nodes: list[ast.AST]) -> list[ast.expr]:
    blocks = (node for node in nodes if isinstance(node, ast.With) and not is_assertion(node))
    return [item.context_expr for block in blocks for item in block.items]


def _wrap(unit: Unit, value: ast.expr, helper: str, shown: str) -> Edit:
    """Define the helper as the test starts, and pass the value through it."""
    definition, first = parse_statement(helper), unit.node.body[0]
    wrapped = parse_expression(f"{vars(definition)['name']}({write(value)})")
    return Edit(shown, unit, {first: [definition, first], value: wrapped}, is_look_alike=True)


def _make_subclass(unit: Unit, call: ast.Call) -> Edit:
    """It keeps the name, since a result may well show the name of its class."""
    name = name_callee(call)
    callee = parse_expression(f"type({name!r}, ({write(call.func)},), {{}})")
    return Edit(f"a subclass of {name}", unit, {call.func: callee}, is_look_alike=True)
