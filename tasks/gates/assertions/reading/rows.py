"""Expands `parametrize` and its kin into the rows that a test runs with."""

import itertools
import math
from dataclasses import dataclass, field

from patchgate.tasks.gates.assertions.reading.folding import elements, item
from patchgate.tasks.gates.assertions.reading.terms import Term, value_of

MAX_ROWS = 2000
"""Past this many combinations, tables are gone through side by side instead."""


@dataclass
class Row:
    values: dict[str, Term] = field(default_factory=dict)
    marks: list[Term] = field(default_factory=list)
    indirect: dict[str, Term] = field(default_factory=dict)
    """Values that go to the fixture of that name."""

    @property
    def key(self) -> frozenset[Term]:
        return frozenset([*self.values.values(), *self.indirect.values()])


def tables_of(marks: list[Term], parameters: list[str]) -> list[list[Row]]:
    tables = []
    for mark in marks:
        if mark.last_name == "parametrize":
            tables.append(_parametrized(mark))
        elif mark.callee.startswith("parameterized.") and (source := mark.argument(0, "input")):
            tables.append(table(parameters, source, bare=False))
        elif mark.callee == "hypothesis.given":
            tables.append(_generated(mark, marks, parameters))
    return tables


def _parametrized(mark: Term) -> list[Row]:
    names, source = value_of(mark.argument(0, "argnames")), mark.argument(1, "argvalues")
    if source is None or not isinstance(names, str | list | tuple):
        return [Row()]
    listed = not isinstance(names, str)
    names = [str(name).strip() for name in (names if listed else names.split(",")) if name]
    rows = table(names, source, bare=len(names) == 1 and not listed)
    indirect = value_of(mark.keywords.get("indirect"))
    for row in rows:
        for name in names if indirect is True else indirect if isinstance(indirect, list) else ():
            if name in row.values:
                row.indirect[name] = row.values.pop(name)
    return rows


def table(names: list[str], source: Term, *, bare: bool) -> list[Row]:
    """With `bare`, an entry is one value and not a sequence of values."""
    entries = elements(source)
    if entries is None:
        spread = source.parts if source.kind in ("list", "tuple") and source.parts else [source]
        plain = source.kind in ("list", "tuple")
        entries = [p if plain and p.kind != "star" else Term("each", "", [p]) for p in spread]
    return [_row(names, entry, bare) for entry in dict.fromkeys(entries)]


def _row(names: list[str], entry: Term, bare: bool) -> Row:
    if entry.last_name == "param" and entry.kind == "call" and not entry.parts[0].own:
        marks = entry.keywords.get("marks")
        listed = [] if marks is None else elements(marks) if marks.kind != "call" else None
        values = dict(zip(names, entry.arguments, strict=False))
        return Row(values, [marks] if listed is None and marks else listed or [])
    if bare:
        return Row({names[0]: entry})
    return Row({name: item(entry, index) for index, name in enumerate(names)})


def strategies_of(marks: list[Term], parameters: list[str]) -> list[Term]:
    """What Hypothesis draws from, in the order of the parameters."""
    given = (_by_parameter(m, parameters) for m in marks if m.callee == "hypothesis.given")
    return [values[name] for values in given for name in parameters if name in values]


def _by_parameter(mark: Term, parameters: list[str]) -> dict[str, Term]:
    last = zip(reversed(parameters), reversed(mark.arguments), strict=False)
    return dict(last) | mark.keywords


def _generated(given: Term, marks: list[Term], parameters: list[str]) -> list[Row]:
    names = [name for name in parameters if name in _by_parameter(given, parameters)]
    drawn = {name: Term("fixture", f"<drawn value {n}>") for n, name in enumerate(names, 1)}
    examples = [mark for mark in marks if mark.callee == "hypothesis.example"]
    return [Row(drawn), *(Row(_by_parameter(example, parameters)) for example in examples)]


def combined(tables: list[list[Row]]) -> list[Row]:
    if math.prod(map(len, tables)) <= MAX_ROWS:
        return [_merged(rows) for rows in itertools.product(*tables)]
    firsts = [rows[0] for rows in tables]
    return [_merged((*firsts, row)) for rows in tables for row in rows]


def _merged(rows: tuple[Row, ...]) -> Row:
    return Row(
        {name: value for row in rows for name, value in row.values.items()},
        [mark for row in rows for mark in row.marks],
        {name: value for row in rows for name, value in row.indirect.items()},
    )
