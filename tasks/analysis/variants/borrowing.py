"""Gives a test's calls the arguments that other tests pass to the same function.

Tests mostly try one option at a time, so a fault that needs two of them gets through.
"""

import ast
import builtins
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import islice

from patchgate.tasks.analysis.inputs.catalog import Signature
from patchgate.tasks.analysis.inputs.hints import Hints, simplify_name
from patchgate.tasks.analysis.inputs.recorded import sample_evenly
from patchgate.tasks.analysis.inputs.samples import Samples
from patchgate.tasks.analysis.inputs.series import Series
from patchgate.tasks.analysis.inputs.source import write_expression
from patchgate.tasks.analysis.inputs.variations import AIMED
from patchgate.tasks.analysis.variants.code import (
    Replacements,
    SourceFile,
    Unit,
    add_keyword,
    name_callee,
    parse_expression,
    substitute,
    write,
)
from patchgate.tasks.analysis.variants.edits import EXPECTATION, MACHINERY, Edit

Slot = str | int
"""A keyword, or the position of an argument."""

MAX_CALLS_PER_UNIT = 8
MAX_VALUES_PER_SLOT = 6
UNRELATED = 0.5
"""The weight of an argument that the changed functions do not name."""


class Arguments:
    """The arguments that one file's tests pass, and values for the `signatures`' options."""

    def __init__(self, file: SourceFile, signatures: Iterable[Signature], samples: Samples) -> None:
        self._by_callee: dict[str, dict[Slot, dict[str, ast.expr]]] = defaultdict(dict)
        portable = file.imported_names.union(vars(builtins))
        for call in _list_calls(file.tree):
            for slot, value in _list_slots(call).items():
                names = {part.id for part in ast.walk(value) if isinstance(part, ast.Name)}
                if names <= portable:
                    self._add(name_callee(call), slot, value)
        called = set(map(name_callee, _list_calls(file.tree)))
        for signature in signatures:
            callee = signature.target.replace(":", ".").rpartition(".")[2]
            for option in signature.parameters if callee in called else ():
                if option.is_option and option.default and option.default.shape == "bool":
                    self._add(callee, option.name, ast.Constant(not option.default.value))
                elif option.is_option and option.name not in self._by_callee[callee]:
                    for value in samples.list_for(option):
                        source = write_expression(value, str)
                        self._add(callee, option.name, parse_expression(source))

    def list_edits(self, unit: Unit, hints: Hints) -> Iterator[Series[Edit]]:
        calls = (call for statement in unit.node.body for call in _list_calls(statement))
        known = (call for call in calls if name_callee(call) in self._by_callee)
        for call in islice(known, MAX_CALLS_PER_UNIT):
            given = _list_slots(call)
            for slot, values in self._by_callee[name_callee(call)].items():
                if slot in given or isinstance(slot, str):
                    own = write(given[slot]) if slot in given else ""
                    others = [value for source, value in values.items() if source != own]
                    series = Series(_weigh(slot, hints), sample_evenly(others, MAX_VALUES_PER_SLOT))
                    yield series.convert(partial(_pass_argument, unit, call, slot))

    def _add(self, callee: str, slot: Slot, value: ast.expr) -> None:
        self._by_callee[callee].setdefault(slot, {}).setdefault(write(value), value)


def _list_calls(node: ast.AST) -> Iterator[ast.Call]:
    for part in ast.walk(node):
        name = name_callee(part)
        is_machinery = not name or MACHINERY.fullmatch(name) or name in vars(builtins)
        if isinstance(part, ast.Call) and not is_machinery:
            yield part


def _list_slots(call: ast.Call) -> Mapping[Slot, ast.expr]:
    named = ((one.arg, one.value) for one in call.keywords if one.arg)
    return {
        slot: value
        for slot, value in (*enumerate(call.args), *named)
        if not (isinstance(value, ast.Starred) or EXPECTATION.search(str(slot)))
    }


def _weigh(slot: Slot, hints: Hints) -> float:
    name = simplify_name(str(slot))
    if name in hints.names:
        return 2 * AIMED
    return AIMED if name in hints.nearby_names else UNRELATED


def _pass_argument(unit: Unit, call: ast.Call, slot: Slot, value: ast.expr) -> Edit:
    given, copy = _list_slots(call), substitute(value, {})
    replacements: Replacements = (
        {given[slot]: copy} if slot in given else {call: add_keyword(call, str(slot), copy)}
    )
    return Edit(write(substitute(call, replacements)), unit, replacements)
