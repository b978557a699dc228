"""Lists edits to what an application asked for while its test ran, though the test never gave it.

These are the parameters of a query, the options of a command, variables of the environment and the
contents of files. `asked` is the guest's `Boundary.hints`.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from urllib.parse import quote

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
    Replacements,
    Unit,
    add_keyword,
    name_callee,
    substitute,
    write,
)
from patchgate.tasks.analysis.variants.edits import (
    Edit,
    Literal,
    list_literals,
    replace_literal,
    sets_command_line,
)

Asked = Mapping[str, Sequence[str]]

MAX_NAMES = 6
MAX_FILE_BYTES = 20_000
USUAL_SETTINGS = ("1", "0", "true", "false", "", "True", "2", "-1", "x")
REQUESTS = ("get", "post", "put", "patch", "delete", "head")
OPTION = re.compile(r"--?[A-Za-z][\w-]*")
PLACEHOLDER = re.compile(r"<[^>]*>|\{[^}]*\}")


def list_surrounding_edits(
    test: Unit, asked: Asked, hints: Hints, tree: Tree
) -> Iterator[Series[Edit]]:
    for name in asked["environment"][:MAX_NAMES]:
        yield _list_settings(name, hints).convert(partial(_set_variable, name))
    for path in asked["file"][:MAX_NAMES]:
        if path in tree and len(tree[path].data) <= MAX_FILE_BYTES and tree[path].data.isascii():
            yield from _vary_file(path, tree[path].data.decode(), hints)
    for literal in list_literals(test):
        callee = name_callee(literal.parents[0])
        if callee in REQUESTS and str(literal.value).startswith("/"):
            yield Series(AT_NEW_OPERATION, _list_other_routes(test, literal, hints))
            for name in asked["query"][:MAX_NAMES]:
                yield _list_settings(name, hints).convert(partial(_add_query, test, literal, name))
            for name in asked["header"][:MAX_NAMES]:
                yield _list_settings(name, hints).convert(partial(_add_header, test, literal, name))
        elif callee == "invoke" and isinstance(literal.value, list):
            for name in (name for name in asked["option"] if name not in literal.value):
                add = partial(_add_option, test, literal, name)
                yield Series(1, [None]).convert(add)
                yield _list_settings(name, hints).convert(add)
        elif sets_command_line(literal.parents[0]) and isinstance(literal.value, list):
            for name in [*filter(OPTION.fullmatch, hints.texts)][:MAX_NAMES]:
                add = partial(_add_option, test, literal, name, at=1)
                yield Series(AIMED, [None]).convert(add)
                yield _list_settings(name, hints).convert(add)


def _list_other_routes(test: Unit, url: Literal, hints: Hints) -> Iterator[Edit]:
    """A view may be offered under addresses and methods that no test uses."""
    call = url.parents[0]
    method = getattr(call, "func", None)
    for text in hints.texts:
        is_other_method = text.isupper() and text.lower() in {*REQUESTS} - {name_callee(call)}
        if text.startswith("/") and text != url.value:
            yield replace_literal(test, url, repr(PLACEHOLDER.sub("1", text)))
        elif is_other_method and isinstance(method, ast.Attribute):
            other: Replacements = {method: ast.Attribute(method.value, text.lower())}
            yield Edit(write(substitute(call, other)), test, other)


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


def _add_query(test: Unit, url: Literal, name: str, value: str) -> Edit | None:
    if f"{name}=" in url.value:
        return None
    longer = f"{url.value}{'&' if '?' in url.value else '?'}{name}={quote(value)}"
    return replace_literal(test, url, repr(longer))


def _add_header(test: Unit, url: Literal, name: str, value: str) -> Edit | None:
    call = url.parents[0]
    if not isinstance(call, ast.Call) or any(one.arg == "headers" for one in call.keywords):
        return None
    longer = add_keyword(call, "headers", ast.Dict([ast.Constant(name)], [ast.Constant(value)]))
    return Edit(write(longer), test, {call: longer})


def _add_option(test: Unit, words: Literal, name: str, value: str | None, at: int = 0) -> Edit:
    given = [name] if value is None else [name, value]
    return replace_literal(test, words, repr([*words.value[:at], *given, *words.value[at:]]))
