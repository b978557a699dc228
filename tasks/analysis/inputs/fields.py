"""Varies the settings that users give an object by assigning to it, as in `writer.mark = "*"`."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from functools import cached_property, partial

from patchgate.tasks.analysis.inputs.hints import Hints, simplify_name
from patchgate.tasks.analysis.inputs.literals import parse_literal
from patchgate.tasks.analysis.inputs.recipes import Case, Node, Step, make_step_name, member
from patchgate.tasks.analysis.inputs.series import Series
from patchgate.tasks.analysis.inputs.variations import Doubt, Variation, list_series, make_recipe
from patchgate.tasks.analysis.slice.mentions import list_documents, list_entry_points
from patchgate.tasks.analysis.witness.values import Encoded, fields_of, kind_of, type_name_of
from patchgate.tasks.context.gate_context import Side

Fields = Mapping[str, Encoded]
ASSIGNED_FIELD = re.compile(rb"(?m)^[ \t>.]*(?!self\b|cls\b)\w+\.([A-Za-z]\w*) = ")
OWN_FIELD = re.compile(rb"(?m)^[ \t]*self\.(\w+)(?::[^=\n]+| ?[-+*/|&]?)= ")


class SettableFields:
    """Tells an object's settings from its state, where an odd value would only break an invariant.

    A field is a setting if the project's classes give it only its first value, and if a document,
    a test or the command line's module names the class and assigns to the field.
    """

    def __init__(self, base: Side) -> None:
        self._base = base
        self._by_class: dict[str, set[str]] = {}

    def read(self, made: Encoded | None) -> Fields:
        """Return the settings of an object, with their values."""
        if not (made and kind_of(made) == "object"):
            return {}
        if (kind := type_name_of(made)) not in self._by_class:
            texts = (text for text in self._users if kind.encode() in text)
            assigned = {name.decode() for text in texts for name in ASSIGNED_FIELD.findall(text)}
            self._by_class[kind] = assigned and assigned - self._state
        return {name: one for name, one in fields_of(made).items() if name in self._by_class[kind]}

    @cached_property
    def _users(self) -> list[bytes]:
        tree, layout = self._base.tree, self._base.layout
        commands = {key.partition(":")[0] for key in list_entry_points(tree)}
        paths = (path for path in layout.sources() if layout.module_name(path) in commands)
        return [*(tree[path].data for path in paths), *list_documents(tree, layout)]

    @cached_property
    def _state(self) -> set[str]:
        sources = (self._base.tree[path].data for path in self._base.layout.sources())
        counts = Counter(name for source in sources for name in OWN_FIELD.findall(source))
        return {name.decode() for name, count in counts.items() if count > 1}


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
