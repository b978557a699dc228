"""Lists the edits that give a test other inputs, with the likeliest first."""

import ast
import re
from collections.abc import Iterator, Mapping
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from patchgate.tasks.analysis.inputs.hints import Hints, simplify_name
from patchgate.tasks.analysis.inputs.series import Series
from patchgate.tasks.analysis.inputs.source import write_expression
from patchgate.tasks.analysis.inputs.variations import (
    AIMED,
    Doubt,
    list_series,
    list_with_missing_cells,
    make_recipe,
)
from patchgate.tasks.analysis.variants.code import (
    Function,
    Replacements,
    SourceFile,
    Unit,
    is_literal,
    list_names,
    name_callee,
    parse_expression,
    parse_statement,
    substitute,
    write,
)
from patchgate.tasks.analysis.variants.watching import is_assertion

MAX_LITERALS_PER_UNIT = 16
MAX_COPIES_PER_LITERAL = 3
EXPECTATION = re.compile(r"expect|want|^exp$|^result|^output|^match$|^msg$|^message", re.IGNORECASE)
# The arguments of these are about the test's own machinery, and are no input of the project.
MACHINERY = re.compile(
    r"patch|object|setattr|getattr|hasattr|delattr|skip\w*|importorskip|sleep|range|open|mkdir"
    r"|_?assert\w*|fail|raises|warns|filterwarnings|simplefilter|at_level|set_level|print|approx"
)
ISOLATION = {"monkeypatch", "mocker", "chdir", "addCleanup", "addfinalizer", "start", "stop"}
"""A statement with one of these names keeps the test apart from the world, and has to stay."""
COPIED = 1.5
"""One row or item shows neither an order nor a filter, so a second one is a likely edit."""


class Edit(NamedTuple):
    """One change to a test's input."""

    shown: str
    """The change in a report's words."""
    unit: Unit | None = None
    replacements: Replacements = {}
    environment: Mapping[str, str] = {}
    files: Mapping[str, str] = {}
    """The contents that these files of the project seem to have."""
    is_look_alike: bool = False
    """It gives the same input in another form, so it counts only if the base answers alike."""
    is_pair: bool = False
    """It joins two edits."""


class Literal(NamedTuple):
    """A value that the test code spells out."""

    node: ast.expr
    value: Any
    name: str
    """The keyword or variable that it is given to."""
    parents: tuple[ast.AST, ...]
    """The nodes around it, from the innermost outward."""

    @property
    def statement(self) -> ast.stmt:
        return next(parent for parent in self.parents if isinstance(parent, ast.stmt))


def list_edits(unit: Unit, file: SourceFile, hints: Hints) -> Iterator[Series[Edit]]:
    """List the edits to one test, fixture or helper."""
    yield from vary_literals(unit, hints)
    for name, node in file.constants.items():
        if name.removeprefix("self.") in unit.names and not EXPECTATION.search(name):
            yield from list_assignments(unit, name, _evaluate(node), hints)
    yield Series(AIMED, _make_callbacks_lazy(unit))
    yield Series(1, drop_keywords(unit))
    yield Series(1, _drop_or_repeat_steps(unit))


def vary_literals(unit: Unit, hints: Hints) -> Iterator[Series[Edit]]:
    for literal in list_literals(unit):
        replace = partial(replace_literal, unit, literal)
        for series in vary_value(literal.value, hints, literal.name):
            yield series.convert(replace)
        if name_callee(literal.parents[0]) == "DataFrame":
            gaps = list_with_missing_cells(make_recipe(literal.value))
            yield Series(AIMED, (write_expression(table, str) for table in gaps)).convert(replace)
        yield from _copy_holder(unit, literal, hints)


def list_assignments(unit: Unit, name: str, value: Any, hints: Hints) -> Iterator[Series[Edit]]:
    """Vary a value that comes from outside the function, by assigning another as it starts."""

    def assign(source: str) -> Edit:
        first = unit.node.body[0]
        return Edit(
            f"{name}={source}", unit, {first: [parse_statement(f"{name} = {source}"), first]}
        )

    if value is not None and not EXPECTATION.search(name):
        yield from (series.convert(assign) for series in vary_value(value, hints, name))


def vary_value(value: Any, hints: Hints, name: str) -> Iterator[Series[str]]:
    """Yield the source of other values of the same types. Nothing says what else is allowed."""
    for series in list_series(make_recipe(value), hints, name):
        yield series.convert(
            lambda new: write_expression(new.node, str) if new.doubt is Doubt.NONE else None
        )


def replace_literal(unit: Unit, literal: Literal, source: str) -> Edit:
    replacements: Replacements = {literal.node: parse_expression(source)}
    return Edit(show_statement(literal.statement, replacements), unit, replacements)


def show_statement(statement: ast.stmt, replacements: Replacements) -> str:
    """Write the edited statement, or for one with a block, only the line that was edited."""
    before = write(statement).splitlines()
    after = write(substitute(statement, replacements)).splitlines()
    return next((line for line in after if line not in before), after[0]).strip()


def list_literals(unit: Unit) -> list[Literal]:
    found = (one for statement in unit.node.body for one in _find_literals(statement, (), ""))
    return list(islice(found, MAX_LITERALS_PER_UNIT))


def _find_literals(node: ast.AST, parents: tuple[ast.AST, ...], name: str) -> Iterator[Literal]:
    if isinstance(node, ast.expr) and is_literal(node) and (value := _evaluate(node)) is not None:
        if not (EXPECTATION.search(name) or _is_no_input(node, parents)):
            yield Literal(node, value, name, parents)
        return
    if isinstance(node, ast.JoinedStr | ast.match_case | ast.Raise):
        return
    match node:
        case ast.keyword(arg=str(name)) | ast.Assign(targets=[ast.Name(id=name)]):
            pass
        case ast.Call() | ast.stmt():
            name = ""
    for part in ast.iter_child_nodes(node):
        yield from _find_literals(part, (node, *parents), name)


def _is_no_input(node: ast.expr, parents: tuple[ast.AST, ...]) -> bool:
    """Tell whether it is an expected value, a docstring, an index or a part of the machinery."""
    parent = parents[1] if isinstance(parents[0], ast.keyword) else parents[0]
    if getattr(parents[0], "arg", "") == "side_effect":
        return True  # It lists a mock's answers, and one that runs out of them raises an error.
    if isinstance(parent, ast.Expr | ast.Compare | ast.Assert | ast.Subscript | ast.Slice):
        return True
    return bool(MACHINERY.fullmatch(name_callee(parent))) and not _is_passed_on(node, parent)


def _is_passed_on(node: ast.expr, call: ast.AST) -> bool:
    """In `assertRaises(KeyError, get, "a")` and `patch("sys.argv", [])`, the last is an input."""
    if sets_command_line(call):
        return isinstance(node, ast.List)
    is_raises = "raises" in name_callee(call).lower()
    return is_raises and isinstance(call, ast.Call) and node in call.args[2:]


def sets_command_line(node: ast.AST) -> bool:
    """Tell whether it is a call or an assignment that replaces `sys.argv`."""
    places = node.args if isinstance(node, ast.Call) else getattr(node, "targets", ())
    return any(write(one).strip("'") in ("argv", "sys.argv") for one in places)


def _evaluate(node: ast.expr) -> Any:
    """Return None for anything but plain data."""
    if any(getattr(part, "value", None) is ... for part in ast.walk(node)):
        return None
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError, SyntaxError, RecursionError):
        return None


def _copy_holder(unit: Unit, literal: Literal, hints: Hints) -> Iterator[Series[Edit]]:
    """Repeat the call that holds the literal with another value, as for a second stored row."""
    holder = _find_holder(literal)
    if holder is None:
        return

    def add_copy(source: str) -> Edit:
        copy = substitute(holder, {literal.node: parse_expression(source)})
        return Edit(f"{write(copy)} as well", unit, {holder: [holder, copy]})

    aim = AIMED if simplify_name(literal.name) in hints.names else 1
    yield Series(COPIED * aim, _list_neighbours(literal.value)).convert(add_copy)


def _find_holder(literal: Literal) -> ast.AST | None:
    """Return the call around it that is an item of a list, or else a statement of its own."""
    for part, parent in zip(literal.parents, literal.parents[1:], strict=False):
        if isinstance(part, ast.Call) and isinstance(parent, ast.List):
            return part
    statement = literal.statement
    is_call = isinstance(statement, ast.Expr | ast.Assign) and name_callee(statement.value)
    return statement if is_call and not is_assertion(statement) else None


def _list_neighbours(value: Any) -> list[str]:
    """List the source of a few ordinary values that differ from this one."""
    if isinstance(value, bool):
        return [repr(not value)]
    if isinstance(value, int | float):
        return [repr(value + 1), repr(value - 1), repr(value)]
    if isinstance(value, str):
        return [repr(f"{value}x"), repr(f"0{value}"), repr(value)]
    if isinstance(value, dict):
        others = ((key, _list_neighbours(item)[:1]) for key, item in value.items())
        changed = (f"{{**{value!r}, {key!r}: {new}}}" for key, some in others for new in some)
        return list(islice(changed, MAX_COPIES_PER_LITERAL))
    return []


def _make_callbacks_lazy(unit: Unit) -> Iterator[Edit]:
    """Have a function that the test hands to the project return an iterator, and not a list."""
    for node in ast.walk(unit.node):
        if isinstance(node, ast.Lambda):
            results = [node.body]
        elif isinstance(node, Function) and node is not unit.node:
            returns = (part for part in ast.walk(node) if isinstance(part, ast.Return))
            results = [part.value for part in returns if part.value]
        else:
            continue
        lazy: Replacements = {
            result: ast.Call(ast.Name("iter"), [result], [])
            for result in results
            if not isinstance(result, ast.Constant)
        }
        if lazy:
            name = getattr(node, "name", "a lambda")
            yield Edit(f"{name} returning an iterator", unit, lazy, is_look_alike=True)


def drop_keywords(unit: Unit) -> Iterator[Edit]:
    """Tests that always give an option hide a change to what happens without it."""
    for call in (node for node in ast.walk(unit.node) if isinstance(node, ast.Call)):
        for given in () if MACHINERY.fullmatch(name_callee(call)) else call.keywords:
            shorter: Replacements = {given: []}
            yield Edit(write(substitute(call, shorter)), unit, shorter)


def _drop_or_repeat_steps(unit: Unit) -> Iterator[Edit]:
    """A test prepares an object in one way only, and uses it once."""
    for statement in unit.node.body:
        name = name_callee(statement.value) if isinstance(statement, ast.Expr) else ""
        if name and not (MACHINERY.fullmatch(name) or list_names(statement) & ISOLATION):
            yield Edit(f"no {write(statement)}", unit, {statement: []})
            twice: Replacements = {statement: [statement, substitute(statement, {})]}
            yield Edit(f"{write(statement)} twice", unit, twice)
