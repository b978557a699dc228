"""Expands `parametrize` and its kin into the rows that a test runs with."""

import itertools
import math
from dataclasses import dataclass, field

from patchgate.tasks.analysis.testcode.symbolic.folding import list_elements, make_item
from patchgate.tasks.analysis.testcode.symbolic.terms import Term, get_value

MAX_ROWS = 2000
"""Beyond this many combinations, each row is combined only with the other tables' first rows."""


@dataclass
class ParameterRow:
    """The arguments of one case of a parametrized test."""

    values: dict[str, Term] = field(default_factory=dict)
    marks: list[Term] = field(default_factory=list)
    indirect: dict[str, Term] = field(default_factory=dict)
    """Values that go to the fixture of that name."""

    @property
    def key(self) -> frozenset[Term]:
        """Identifies the row by its values, so that parameters can be renamed or reordered."""
        return frozenset([*self.values.values(), *self.indirect.values()])

    @property
    def named_key(self) -> frozenset[tuple[str, Term]]:
        """Unlike `key`, this tells `a=0, b=1` from `a=1, b=0`."""
        return frozenset([*self.values.items(), *self.indirect.items()])


def read_tables(marks: list[Term], parameters: list[str]) -> list[list[ParameterRow]]:
    """Return one table of rows for each decorator that parametrizes the test."""
    tables = []
    for mark in marks:
        if mark.last_name == "parametrize":
            tables.append(_read_parametrize(mark))
        elif mark.callee.startswith("parameterized.") and (source := mark.get_argument(0, "input")):
            tables.append(read_table(parameters, source, bare=False))
        elif mark.callee == "ddt.data" and parameters:
            is_unpacked = any(other.callee == "ddt.unpack" for other in marks)
            source = Term("tuple", "", mark.arguments)
            tables.append(read_table(parameters, source, bare=not is_unpacked))
        elif mark.callee == "hypothesis.given":
            tables.append(_read_hypothesis_rows(mark, marks, parameters))
    return tables


def _read_parametrize(mark: Term) -> list[ParameterRow]:
    names, source = get_value(mark.get_argument(0, "argnames")), mark.get_argument(1, "argvalues")
    if source is None or not isinstance(names, str | list | tuple):
        return [ParameterRow()]
    listed = not isinstance(names, str)
    names = [str(name).strip() for name in (names if listed else names.split(",")) if name]
    rows = read_table(names, source, bare=len(names) == 1 and not listed)
    indirect = get_value(mark.keywords.get("indirect"))
    if indirect is True:
        indirect = names
    elif not isinstance(indirect, list):
        indirect = []
    for row in rows:
        for name in indirect:
            if name in row.values:
                row.indirect[name] = row.values.pop(name)
    return rows


def read_table(names: list[str], source: Term, *, bare: bool) -> list[ParameterRow]:
    """Return a row for each entry of `source`. With `bare`, an entry is one value, not a tuple."""
    return [_read_row(names, entry, bare) for entry in dict.fromkeys(_list_entries(source))]


def _list_entries(source: Term) -> list[Term]:
    """Return a table's entries. One term stands for all those that the code does not show."""
    entries = list_elements(source)
    if entries is not None:
        return entries
    if source.kind in ("list", "tuple"):
        spread = source.parts or [source]
        return [part if part.kind != "star" else Term("each", "", [part]) for part in spread]
    entries = _list_product_entries(source)
    return [Term("each", "", [source])] if entries is None else entries


def _list_product_entries(source: Term) -> list[Term] | None:
    """Read `itertools.product` as stacked decorators, so that a column may be unknown."""
    if source.callee in ("list", "tuple") and len(source.parts) == 2:
        source = source.parts[1]
    if source.callee != "itertools.product" or source.keywords or not source.arguments:
        return None
    if any(each.kind == "star" or each.callee == source.callee for each in source.arguments):
        return None
    columns = [_list_entries(column) for column in source.arguments]
    if math.prod(map(len, columns)) > MAX_ROWS:
        return None
    return [Term("tuple", "", row) for row in itertools.product(*columns)]


def _read_row(names: list[str], entry: Term, bare: bool) -> ParameterRow:
    if entry.last_name == "param" and entry.kind == "call" and not entry.parts[0].from_project:
        values = dict(zip(names, entry.arguments, strict=False))
        return ParameterRow(values, marks=_list_marks(entry.keywords.get("marks")))
    if bare:
        return ParameterRow({names[0]: entry})
    return ParameterRow({name: make_item(entry, index) for index, name in enumerate(names)})


def _list_marks(marks: Term | None) -> list[Term]:
    """`pytest.param` takes one mark, or a collection of them."""
    if marks is None:
        return []
    listed = None if marks.kind == "call" else list_elements(marks)
    return [marks] if listed is None else listed


def read_strategies(marks: list[Term], parameters: list[str]) -> list[Term]:
    """Return what Hypothesis draws from, in the order of the parameters."""
    given = (_match_to_parameters(m, parameters) for m in marks if m.callee == "hypothesis.given")
    return [values[name] for values in given for name in parameters if name in values]


def _match_to_parameters(mark: Term, parameters: list[str]) -> dict[str, Term]:
    """Hypothesis gives positional arguments to the rightmost parameters."""
    last = zip(reversed(parameters), reversed(mark.arguments), strict=False)
    return dict(last) | mark.keywords


def _read_hypothesis_rows(
    given: Term, marks: list[Term], parameters: list[str]
) -> list[ParameterRow]:
    names = [name for name in parameters if name in _match_to_parameters(given, parameters)]
    drawn = {name: Term("fixture", f"<drawn value {n}>") for n, name in enumerate(names, 1)}
    examples = [mark for mark in marks if mark.callee == "hypothesis.example"]
    return [
        ParameterRow(drawn),
        *(ParameterRow(_match_to_parameters(example, parameters)) for example in examples),
    ]


def combine_tables(tables: list[list[ParameterRow]]) -> list[ParameterRow]:
    """Return every combination of one row from each table, as stacked decorators give."""
    if math.prod(map(len, tables)) <= MAX_ROWS:
        return [_merge_rows(rows) for rows in itertools.product(*tables)]
    firsts = [rows[0] for rows in tables]
    return [_merge_rows((*firsts, row)) for rows in tables for row in rows]


def _merge_rows(rows: tuple[ParameterRow, ...]) -> ParameterRow:
    return ParameterRow(
        {name: value for row in rows for name, value in row.values.items()},
        [mark for row in rows for mark in row.marks],
        {name: value for row in rows for name, value in row.indirect.items()},
    )
