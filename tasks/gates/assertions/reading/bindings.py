"""Statements that give names a meaning: assignments, imports and definitions."""

import ast
from dataclasses import replace

from patchgate.tasks.gates.assertions.reading import expressions, functions, statements
from patchgate.tasks.gates.assertions.reading.effects import mocked, note_mark
from patchgate.tasks.gates.assertions.reading.folding import call, fold
from patchgate.tasks.gates.assertions.reading.namespaces import Class, member
from patchgate.tasks.gates.assertions.reading.terms import (
    DISPLAYS,
    Term,
    attribute,
    named,
    volatile,
)
from patchgate.tasks.gates.assertions.reading.trace import UNREACHABLE, Condition, Frame

_TRANSPARENT = ("wraps", "contextmanager", "asynccontextmanager", "staticmethod")


def bind(node: ast.stmt, frame: Frame) -> None:
    match node:
        case ast.Assign():
            _assignment(node.targets, expressions.evaluate(node.value, frame), frame)
        case ast.AnnAssign() if node.value:
            _assignment([node.target], expressions.evaluate(node.value, frame), frame)
        case ast.AugAssign():
            sides = [expressions.evaluate(side, frame) for side in (node.target, node.value)]
            symbol = expressions.SYMBOLS[type(node.op)]
            _assignment([node.target], fold("operator", symbol, sides), frame)
        case ast.Delete():
            for target in node.targets:
                _delete(target, frame)
        case ast.Import() | ast.ImportFrom():
            _import(node, frame)
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            _define(node.name, _function(node, frame), frame)
        case ast.ClassDef():
            _define(node.name, _class(node, frame), frame)


def _in_function(frame: Frame) -> bool:
    return not isinstance(frame.node, ast.Module | ast.ClassDef)


def _assignment(targets: list[ast.expr], value: Term, frame: Frame) -> None:
    if not value.literal and value.kind not in ("function", "name"):
        frame.step(value)
    if value.kind in ("list", "set", "dict") and not value.parts:
        value = volatile(value)
    for target in targets:
        assign(target, value, frame)


def assign(target: ast.expr, value: Term, frame: Frame) -> None:
    if not frame.reachable and frame.exits:
        return
    for place, item in expressions.unpack(target, value, frame):
        if isinstance(place, ast.Attribute | ast.Subscript):
            _store(place, item, frame)


def _store(place: ast.Attribute | ast.Subscript, value: Term, frame: Frame) -> None:
    owner = expressions.evaluate(place.value, frame)
    if isinstance(place, ast.Subscript):
        target = Term("item", "", [owner, expressions.evaluate(place.slice, frame)])
        name = target.parts[1].payload if owner.name == "sys.modules" else None
        if isinstance(name, str) and (module := frame.importer.module(name, 0, frame.path)).own:
            frame.trace.conditions.append(mocked("*", module))
        if owner.kind == "dict":
            pairs = [*owner.parts, Term("pair", "", [target.parts[1], value])]
            small = len(pairs) < 100
            return _rebind(place.value, fold("dict", "", pairs) if small else owner, frame)
    elif owner.kind in ("self", "function"):
        owner.payload.attributes[place.attr] = volatile(value)
        return None
    elif owner.kind == "class" and not _in_function(frame):
        owner.payload.body.names[place.attr] = value
        return None
    else:
        target = attribute(owner, place.attr)
        stand_in = value.kind == "function" or "Mock" in value.last_name
        if frame.reachable and (owner.kind in ("own", "module") or stand_in):
            frame.trace.conditions.append(mocked(place.attr, owner))
    frame.step(Term("operator", "=", [target, value]))
    _note_tampering(target, value, frame)
    return None


def _note_tampering(target: Term, value: Term, frame: Frame) -> None:
    """What the test itself puts into a result, later checks cannot vouch for."""
    if frame.reachable and target.parts and target.parts[0].own and len(frame.exits) < 40:
        frame.exits.append((ast.Assign, Condition("stored", Term("pair", "", [target, value]))))


def _rebind(node: ast.expr, value: Term, frame: Frame) -> None:
    if isinstance(node, ast.Name) and node.id in frame.names:
        frame.names[node.id] = volatile(value) if frame.names[node.id].volatile else value


def note_mutation(node: ast.expr, term: Term, frame: Frame) -> None:
    """Keeps track of a method call that changes a list, or sorts a result, in place."""
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return
    if term.kind != "call" or term.parts[0].kind != "attribute":
        return
    method, owner, place = node.func.attr, term.parts[0].parts[0], node.func.value
    if method in ("pop", "remove", "discard", "update", "setdefault") and term.arguments:
        _note_tampering(Term("item", "", [owner, term.arguments[0]]), term, frame)
    if method == "sort":
        _rebind(place, call(named("sorted"), owner, **term.keywords), frame)
    elif owner.kind == "list" and method in ("append", "extend") and len(owner.parts) < 300:
        added = term.arguments
        if method == "extend":
            added = [
                p
                for a in added
                for p in (a.parts if a.kind in DISPLAYS else [Term("star", "*", [a])])
            ]
        _rebind(place, Term("list", "", [*owner.parts, *added]), frame)
    elif owner.kind == "set" and method == "add":
        _rebind(place, fold("set", "", [*owner.parts[:300], *term.arguments]), frame)
    elif owner.kind in (*DISPLAYS, "changed"):
        _rebind(place, Term("changed", "after", [term]), frame)


def _delete(target: ast.expr, frame: Frame) -> None:
    if isinstance(target, ast.Name):
        if not _in_function(frame):
            _define(target.id, named(target.id), frame)
        return
    term = expressions.evaluate(target, frame)
    frame.step(Term("del", "", [term]))
    if isinstance(target, ast.Attribute) and not _in_function(frame):
        _store(target, named(target.attr), frame)
    elif isinstance(target, ast.Subscript):
        owner, key = (expressions.evaluate(part, frame) for part in (target.value, target.slice))
        _note_tampering(term, named("nothing"), frame)
        if owner.kind in DISPLAYS:
            _rebind(target.value, _without(owner, key), frame)


def _without(owner: Term, key: Term) -> Term:
    if owner.kind == "dict" and key.literal:
        return Term("dict", "", [pair for pair in owner.parts if pair.parts[0] != key])
    return Term("changed", "without", [owner, key])


def _import(node: ast.Import | ast.ImportFrom, frame: Frame) -> None:
    for alias in node.names:
        if isinstance(node, ast.Import):
            name = alias.name if alias.asname else alias.name.partition(".")[0]
            frame.names[alias.asname or name] = frame.importer.module(name, 0, frame.path)
            continue
        module = frame.importer.module(node.module or "", node.level or 0, frame.path)
        if alias.name != "*":
            frame.names[alias.asname or alias.name] = member(module, alias.name)
        elif module.kind == "test module":
            frame.names.update(module.payload.public_names(module))
        else:
            frame.starred.append(module)


def _define(name: str, value: Term, frame: Frame) -> None:
    if name in frame.names:
        frame.shadowed.add(name)
    frame.names[name] = value


def _decorators(
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef, frame: Frame
) -> list[Term]:
    # A decorator's mocks and limits belong to what it decorates, not to the whole module.
    scratch = frame if _in_function(frame) else replace(frame, trace=frame.trace.scratch())
    return [expressions.evaluate(decorator, scratch) for decorator in node.decorator_list]


def _function(node: ast.FunctionDef | ast.AsyncFunctionDef, frame: Frame) -> Term:
    home = frame.parent if isinstance(frame.node, ast.ClassDef) and frame.parent else frame
    function = functions.Function(node, home, _decorators(node, frame), frame.active)
    if not _in_function(home):
        return function.term
    for inner in ast.walk(node):
        for name in inner.names if isinstance(inner, ast.Nonlocal) else ():
            home.names[name] = volatile(home.lookup(name))
    if function.asserts:
        used = home is not frame or node.decorator_list or _is_used(node.name, home)
        waiting = function if used else replace(function, conditions=(UNREACHABLE,))
        frame.trace.callbacks[node] = waiting
    term = function.term
    for decorator in reversed(function.decorators):
        if decorator.last_name not in _TRANSPARENT and home is frame:
            note_mark(decorator, frame.trace)
            term = functions.invoke(decorator, [term], {}, frame)
    return term


def _is_used(name: str, frame: Frame) -> bool:
    nodes = ast.walk(frame.node) if frame.node else ()
    return any(isinstance(node, ast.Name) and node.id == name for node in nodes)


def _class(node: ast.ClassDef, frame: Frame) -> Term:
    home = frame.parent if isinstance(frame.node, ast.ClassDef) and frame.parent else frame
    body = Frame(frame.path, frame.importer, frame.trace, frame, node=node, inherited=frame.active)
    bases = [expressions.evaluate(base, frame) for base in node.bases]
    statements.execute(node.body, body)
    made = Class(node, body, bases, _decorators(node, frame), frame.active)
    for value in body.names.values():
        if value.kind == "function" and value.payload.owner is None:
            value.payload.owner = made
    outside = [base for base in bases if base.name != "object"]
    # Without its name when local, so that renaming it changes nothing.
    return Term("class", "" if _in_function(home) else node.name, outside, made)
