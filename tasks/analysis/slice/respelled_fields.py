"""Finds the class fields whose annotation was only respelled, where nothing can tell.

`Optional[int]` and `int | None` are different objects at run time. Code that reads annotations may
know only one of them, so a field is left out of the search only if no such code is in sight.
"""

import sys
from collections.abc import Iterator

from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.project import Project

READ_ANNOTATIONS = {
    *("__annotations__", "__dataclass_fields__", "__origin__", "__args__", "annotation"),
    *("get_type_hints", "get_annotations", "get_origin", "get_args", "getfullargspec"),
}
READING_CALLS = {"dataclasses.fields", "inspect.signature"}
KNOWN_MODULES = {*sys.stdlib_module_names, "typing_extensions"}


def find_respelled_fields(changes: list[Change], base: Project, candidate: Project) -> set[Symbol]:
    """Return the base's symbols for those fields."""
    respelled = [
        change.old
        for change in changes
        if change.old and change.new and "field_digest" in change.old.facts
        if change.old.facts["field_digest"] == change.new.facts.get("field_digest")
    ]
    is_safe = respelled and not any(map(_may_read_annotations, (base, candidate)))
    return set(respelled) if is_safe else set()


def _may_read_annotations(project: Project) -> bool:
    """Any other library may be a validator or a serializer, and be handed the class somehow."""
    for symbol in project.symbols():
        imported = set(_list_outside_names(symbol, project))
        if any(name.partition(".")[0] not in KNOWN_MODULES for name in imported):
            return True
        words = {*symbol.facts["attributes"], *(name.rpartition(".")[2] for name in imported)}
        words.update(text.strip("'") for one in symbol.statements for text in one.literals)
        if words & READ_ANNOTATIONS or {*imported, *symbol.facts["names"]} & READING_CALLS:
            return True
    return False


def _list_outside_names(symbol: Symbol, project: Project) -> Iterator[str]:
    """Yield the full names that the symbol uses from outside the project, or may use by a `*`."""
    module = project.modules[symbol.path]
    sources = [(level, source, "") for level, source in module.facts["stars"]]
    for name in symbol.facts["names"]:
        rest = name.partition(".")[2]
        for found in project.resolve(module, name)[-1:]:
            if found.kind == "import":
                level, source, taken = project.modules[found.path].facts["imports"][found.name]
                sources.append((level, source, ".".join(filter(None, [taken, rest]))))
    for level, source, name in sources:
        if source and not level and source.partition(".")[0] not in project.packages:
            yield f"{source}.{name}" if name else source
    for name in symbol.facts.get("imports_inside", ()):
        if name.partition(".")[0] not in project.packages:
            yield name
