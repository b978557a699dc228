"""Statements that give names a meaning: assignments, imports and definitions."""

import ast
from dataclasses import replace

from patchgate.tasks.analysis.testcode.interpreter.calls import invoke
from patchgate.tasks.analysis.testcode.interpreter.effects import make_mock, note_mark
from patchgate.tasks.analysis.testcode.interpreter.expressions import SYMBOLS, evaluate, unpack
from patchgate.tasks.analysis.testcode.interpreter.functions import FunctionValue
from patchgate.tasks.analysis.testcode.interpreter.namespaces import ClassValue, get_member
from patchgate.tasks.analysis.testcode.interpreter.trace import UNREACHABLE, Condition, Exit, Frame
from patchgate.tasks.analysis.testcode.symbolic.folding import fold, make_call
from patchgate.tasks.analysis.testcode.symbolic.terms import (
    DISPLAYS,
    Term,
    make_attribute,
    make_name,
    mark_volatile,
)

# Growing a container or a list of conditions copies it, so these keep the cost linear.
MAX_DICT_ITEMS = 100
MAX_LIST_ITEMS = 300
MAX_EXITS = 40

# These decorators do not change what a function checks.
_TRANSPARENT = ("wraps", "contextmanager", "asynccontextmanager", "staticmethod")


def bind(node: ast.stmt, frame: Frame) -> None:
    match node:
        case ast.Assign():
            _assign_to_all(node.targets, evaluate(node.value, frame), frame)
        case ast.AnnAssign() if node.value:
            _assign_to_all([node.target], evaluate(node.value, frame), frame)
        case ast.AugAssign():
            sides = [evaluate(side, frame) for side in (node.target, node.value)]
            symbol = SYMBOLS[type(node.op)]
            _assign_to_all([node.target], fold("operator", symbol, sides), frame)
        case ast.Delete():
            for target in node.targets:
                _delete(target, frame)
        case ast.Import() | ast.ImportFrom():
            _import(node, frame)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            _define(node.name, _make_function(node, frame), frame)
        case ast.ClassDef():
            _define(node.name, _make_class(node, frame), frame)


def _is_in_function(frame: Frame) -> bool:
    return not isinstance(frame.node, ast.Module | ast.ClassDef)


def _assign_to_all(targets: list[ast.expr], value: Term, frame: Frame) -> None:
    if not value.literal and value.kind not in ("function", "name"):
        frame.add_step(value)
    # An empty container is there to be filled, perhaps by code that we do not follow.
    if value.kind in ("list", "set", "dict") and not value.parts:
        value = mark_volatile(value)
    for target in targets:
        assign(target, value, frame)


def assign(target: ast.expr, value: Term, frame: Frame) -> None:
    if not frame.reachable and frame.exits:
        return
    for place, item in unpack(target, value, frame):
        if isinstance(place, ast.Attribute | ast.Subscript):
            _store(place, item, frame)


def _store(place: ast.Attribute | ast.Subscript, value: Term, frame: Frame) -> None:
    owner = evaluate(place.value, frame)
    if isinstance(place, ast.Subscript):
        _store_item(place, owner, value, frame)
    else:
        _store_attribute(place.attr, owner, value, frame)


def _store_item(place: ast.Subscript, owner: Term, value: Term, frame: Frame) -> None:
    key = evaluate(place.slice, frame)
    if owner.name == "sys.modules" and isinstance(key.payload, str):
        module = frame.interpreter.import_module(key.payload, 0, frame.path)
        if module.from_project:
            frame.trace.conditions.append(make_mock("*", module))
    if owner.kind == "dict":
        pairs = [*owner.parts, Term("pair", "", [key, value])]
        _rebind(
            place.value, fold("dict", "", pairs) if len(pairs) < MAX_DICT_ITEMS else owner, frame
        )
    else:
        _note_store(Term("item", "", [owner, key]), value, frame)


def _store_attribute(name: str, owner: Term, value: Term, frame: Frame) -> None:
    if owner.kind in ("self", "function"):
        owner.payload.attributes[name] = mark_volatile(value)
    elif owner.kind == "class" and not _is_in_function(frame):
        owner.payload.body.names[name] = value
    else:
        is_stand_in = value.kind == "function" or "Mock" in value.last_name
        if frame.reachable and (owner.kind in ("own", "module") or is_stand_in):
            frame.trace.conditions.append(make_mock(name, owner))
        _note_store(make_attribute(owner, name), value, frame)


def _note_store(target: Term, value: Term, frame: Frame) -> None:
    frame.add_step(Term("operator", "=", [target, value]))
    _note_tampering(target, value, frame)


def _note_tampering(target: Term, value: Term, frame: Frame) -> None:
    """After `result.total = 5`, a check that `result.total == 5` says nothing about the code."""
    is_project_value = bool(target.parts) and target.parts[0].from_project
    if frame.reachable and is_project_value and len(frame.exits) < MAX_EXITS:
        stored = Condition("stored", Term("pair", "", [target, value]))
        frame.exits.append(Exit(ast.Assign, stored))


def _rebind(node: ast.expr, value: Term, frame: Frame) -> None:
    """Update a local variable whose container was changed in place."""
    if isinstance(node, ast.Name) and node.id in frame.names:
        frame.names[node.id] = mark_volatile(value) if frame.names[node.id].volatile else value


def note_mutation(node: ast.expr, term: Term, frame: Frame) -> None:
    """Keep track of a method call that changes a container in place, such as `append`."""
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return
    if term.kind != "call" or term.parts[0].kind != "attribute":
        return
    method, owner, place = node.func.attr, term.parts[0].parts[0], node.func.value
    if method in ("pop", "remove", "discard", "update", "setdefault") and term.arguments:
        _note_tampering(Term("item", "", [owner, term.arguments[0]]), term, frame)
    if method == "sort":
        _rebind(place, make_call(make_name("sorted"), owner, **term.keywords), frame)
    elif (
        owner.kind == "list"
        and method in ("append", "extend")
        and len(owner.parts) < MAX_LIST_ITEMS
    ):
        added = term.arguments
        if method == "extend":
            added = [
                p
                for a in added
                for p in (a.parts if a.kind in DISPLAYS else [Term("star", "*", [a])])
            ]
        _rebind(place, Term("list", "", [*owner.parts, *added]), frame)
    elif owner.kind == "set" and method == "add":
        _rebind(place, fold("set", "", [*owner.parts[:MAX_LIST_ITEMS], *term.arguments]), frame)
    elif owner.kind in (*DISPLAYS, "changed"):
        _rebind(place, Term("changed", "after", [term]), frame)


def _delete(target: ast.expr, frame: Frame) -> None:
    if isinstance(target, ast.Name):
        if not _is_in_function(frame):
            _define(target.id, make_name(target.id), frame)
        return
    term = evaluate(target, frame)
    frame.add_step(Term("del", "", [term]))
    if isinstance(target, ast.Attribute) and not _is_in_function(frame):
        _store(target, make_name(target.attr), frame)
    elif isinstance(target, ast.Subscript):
        owner, key = (evaluate(part, frame) for part in (target.value, target.slice))
        _note_tampering(term, make_name("nothing"), frame)
        if owner.kind in DISPLAYS:
            _rebind(target.value, _remove_item(owner, key), frame)


def _remove_item(owner: Term, key: Term) -> Term:
    if owner.kind == "dict" and key.literal:
        return Term("dict", "", [pair for pair in owner.parts if pair.parts[0] != key])
    return Term("changed", "without", [owner, key])


def _import(node: ast.Import | ast.ImportFrom, frame: Frame) -> None:
    for alias in node.names:
        if isinstance(node, ast.Import):
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            frame.names[alias.asname or name] = frame.interpreter.import_module(name, 0, frame.path)
            continue
        module = frame.interpreter.import_module(node.module or "", node.level or 0, frame.path)
        if alias.name != "*":
            frame.names[alias.asname or alias.name] = get_member(module, alias.name)
        elif module.kind == "test module":
            frame.names.update(module.payload.list_public_names(module))
        else:
            frame.starred.append(module)


def _define(name: str, value: Term, frame: Frame) -> None:
    if name in frame.names:
        frame.shadowed.add(name)
    frame.names[name] = value


def _evaluate_decorators(
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, frame: Frame
) -> list[Term]:
    # A decorator's mocks and limits belong to what it decorates, not to the whole module.
    scratch = frame if _is_in_function(frame) else replace(frame, trace=frame.trace.make_scratch())
    return [evaluate(decorator, scratch) for decorator in node.decorator_list]


def _make_function(node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Frame) -> Term:
    home = frame.parent if isinstance(frame.node, ast.ClassDef) and frame.parent else frame
    function = FunctionValue(node, home, _evaluate_decorators(node, frame), frame.active)
    if not _is_in_function(home):
        return function.term
    for inner in ast.walk(node):
        if isinstance(inner, ast.Nonlocal):
            for name in inner.names:
                home.names[name] = mark_volatile(home.look_up(name))
    # A nested function's assertions count even if only other code calls it, but not if no code can.
    if function.asserts:
        used = home is not frame or node.decorator_list or _is_used(node.name, home)
        waiting = function if used else replace(function, conditions=(UNREACHABLE,))
        frame.trace.callbacks[node] = waiting
    term = function.term
    for decorator in reversed(function.decorators):
        if decorator.last_name not in _TRANSPARENT and home is frame:
            note_mark(decorator, frame.trace)
            term = invoke(decorator, [term], {}, frame)
    return term


def _is_used(name: str, frame: Frame) -> bool:
    nodes = ast.walk(frame.node) if frame.node else ()
    return any(isinstance(node, ast.Name) and node.id == name for node in nodes)


def _make_class(node: ast.ClassDef, frame: Frame) -> Term:
    home = frame.parent if isinstance(frame.node, ast.ClassDef) and frame.parent else frame
    body = Frame(
        frame.path, frame.interpreter, frame.trace, parent=frame, node=node, inherited=frame.active
    )
    bases = [evaluate(base, frame) for base in node.bases]
    frame.interpreter.execute(node.body, body)
    made = ClassValue(
        node, body, bases, decorators=_evaluate_decorators(node, frame), conditions=frame.active
    )
    for value in body.names.values():
        if value.kind == "function" and value.payload.owner is None:
            value.payload.owner = made
    outside = [base for base in bases if base.name != "object"]
    # A local class's term has no name, so that renaming it changes nothing.
    return Term("class", "" if _is_in_function(home) else node.name, outside, made)
