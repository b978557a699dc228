"""Varies the settings that users give an object by assigning to it, as in `writer.mark = "*"`."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property, partial

from patchgate.tasks.analysis.inputs.hints import Hints, simplify_name
from patchgate.tasks.analysis.inputs.literals import parse_literal
from patchgate.tasks.analysis.inputs.recipes import Case, Node, Step, make_step_name, member
from patchgate.tasks.analysis.inputs.series import Series
from patchgate.tasks.analysis.inputs.variations import Doubt, Variation, list_series, make_recipe
from patchgate.tasks.analysis.slice.mentions import list_documents, list_entry_points
from patchgate.tasks.analysis.witness.values import Encoded, fields_of, kind_of
from patchgate.tasks.context.gate_context import Side

Fields = Mapping[str, Encoded]
ASSIGNED_FIELD = re.compile(rb"(?m)^[ \t>.]*(?!self\b|cls\b)\w+\.([A-Za-z]\w*) = ")


class SettableFields:
    """A field is a setting if the docs, the tests or the command line's module assign to it.

    Any other is the object's own state, and an odd value there would only break its invariants.
    """

    def __init__(self, base: Side) -> None:
        self._base = base

    def read(self, made: Encoded | None) -> Fields:
        """Return the settings of an object, with their values."""
        fields = fields_of(made) if made and kind_of(made) == "object" else {}
        return {name: value for name, value in fields.items() if name in self._names}

    @cached_property
    def _names(self) -> set[str]:
        tree, layout = self._base.tree, self._base.layout
        commands = {key.partition(":")[0] for key in list_entry_points(tree)}
        texts = [
            tree[path].data for path in layout.sources() if layout.module_name(path) in commands
        ]
        texts += list_documents(tree, layout)
        return {name.decode() for text in texts for name in ASSIGNED_FIELD.findall(text)}


def vary_fields(
    case: Case, at: int, fields: Fields, hints: Hints
) -> Iterator[tuple[str, Iterator[Series[Case]]]]:
    """`fields` holds those settings of the object that the step made, with their values then."""
    for name, written in fields.items():
        is_hinted = simplify_name(name) in hints.names and isinstance(written, str)
        if is_hinted and (value := parse_literal(str(written))) is not None:
            assign = partial(_assign, case, at, name)
            several = list_series(make_recipe(value), hints, name)
            yield name, (series.convert(assign) for series in several)


def _assign(case: Case, at: int, name: str, new: Variation) -> Case | None:
    """Nothing says which other types a field may hold."""
    if new.doubt is not Doubt.NONE:
        return None
    field = member(Node("variable", case[at].name), name)
    step = Step(make_step_name(case), f"{case[at].made}.{name}", field, (new.node,), "set")
    return (*case[: at + 1], step, *case[at + 1 :])
