"""Lists edits to what an application asked for while its test ran, though the test never gave it.

These are the parameters of a query, the options of a command, variables of the environment and the
contents of files. `asked` is the guest's `Boundary.hints`.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial

from patchgate.core.patch.tree import Tree
from patchgate.tasks.analysis.inputs.hints import Hints, simplify_name
from patchgate.tasks.analysis.inputs.recipes import literal as make_literal
from patchgate.tasks.analysis.inputs.series import Mixer, Series
from patchgate.tasks.analysis.inputs.variations import (
    AIMED,
    AT_NEW_OPERATION,
    list_boundaries,
    list_series,
)
from patchgate.tasks.analysis.variants.code import (
    Unit,
    name_callee,
)
from patchgate.tasks.analysis.variants.edits import (
    Edit,
    Literal,
    list_literals,
    replace_literal,
    sets_command_line,
)
from patchgate.tasks.analysis.variants.requests import (
    add_header,
    add_query,
    list_other_routes,
    list_requests,
)

Asked = Mapping[str, Sequence[str]]

MAX_NAMES = 6
MAX_FILE_BYTES = 20_000
USUAL_SETTINGS = ("1", "0", "true", "false", "", "True", "2", "-1", "x")
OPTION = re.compile(r"--?[A-Za-z][\w-]*")


def list_surrounding_edits(
    test: Unit, asked: Asked, hints: Hints, tree: Tree
) -> Iterator[Series[Edit]]:
    for name in asked["environment"][:MAX_NAMES]:
        yield _list_settings(name, hints).convert(partial(_set_variable, name))
    for path in asked["file"][:MAX_NAMES]:
        if path in tree and len(tree[path].data) <= MAX_FILE_BYTES and tree[path].data.isascii():
            yield from _vary_file(path, tree[path].data.decode(), hints)
    for request in list_requests(test):
        yield Series(AT_NEW_OPERATION, list_other_routes(test, request, hints))
        for name in asked["query"][:MAX_NAMES]:
            yield _list_settings(name, hints).convert(partial(add_query, test, request, name))
        for name in asked["header"][:MAX_NAMES]:
            yield _list_settings(name, hints).convert(partial(add_header, test, request, name))
    for literal in list_literals(test):
        if name_callee(literal.parents[0]) == "invoke" and isinstance(literal.value, list):
            for name in (name for name in asked["option"] if name not in literal.value):
                add = partial(_add_option, test, literal, name)
                yield Series(1, [None]).convert(add)
                yield _list_settings(name, hints).convert(add)
        elif sets_command_line(literal.parents[0]) and isinstance(literal.value, list):
            for name in [*filter(OPTION.fullmatch, hints.texts)][:MAX_NAMES]:
                add = partial(_add_option, test, literal, name, at=1)
                yield Series(AIMED, [None]).convert(add)
                yield _list_settings(name, hints).convert(add)


def _list_settings(name: str, hints: Hints) -> Series[str]:
    """List texts to give a named setting: those that the changed code mentions, and usual ones."""
    is_aimed = name in hints.texts or simplify_name(name) in hints.names
    mentioned = [text for text in hints.texts if text not in name and text.isprintable()]
    as_typed = (form for text in mentioned for form in (text.swapcase(), f" {text}"))
    several = (mentioned, as_typed, map(str, list_boundaries(hints)), USUAL_SETTINGS)
    return Series(4 * AIMED if is_aimed else 1, Mixer(Series(1, some) for some in several))


def _set_variable(name: str, value: str) -> Edit:
    return Edit(f"{name}={value!r} in the environment", environment={name: value})


def _vary_file(path: str, text: str, hints: Hints) -> Iterator[Series[Edit]]:
    def replace(new: str) -> Edit:
        lines = new.splitlines()
        changed = next((line for line in lines if line not in text.splitlines()), new)
        return Edit(f"{changed.strip()!r} in {path}", files={path: new})

    for series in list_series(make_literal(text), hints, ""):
        yield series.convert(
            lambda new: replace(new.node.value) if new.node.shape == "str" else None
        )


def _add_option(test: Unit, words: Literal, name: str, value: str | None, at: int = 0) -> Edit:
    given = [name] if value is None else [name, value]
    return replace_literal(test, words, repr([*words.value[:at], *given, *words.value[at:]]))
