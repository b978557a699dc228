"""Lists the likely variations of one value, given the hints from the changed code.

Nothing here is random. Each part of the value gets several series of replacements, and a `Mixer`
puts them all into one order. A part that flows into the changed code gets its turns sooner.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from patchgate.tasks.analysis.inputs import callbacks, stand_ins
from patchgate.tasks.analysis.inputs.awkward import (
    AWKWARD,
    CHECKED_TYPES,
    FALSY,
    NOT_QUITE_NUMBERS,
    Awkward,
    list_look_alikes,
)
from patchgate.tasks.analysis.inputs.constants import suggest_numbers
from patchgate.tasks.analysis.inputs.hints import Circumstance, Hints, Operation, Use, simplify_name
from patchgate.tasks.analysis.inputs.number_moves import convert_number
from patchgate.tasks.analysis.inputs.programs import vary_program
from patchgate.tasks.analysis.inputs.recipes import COLLECTIONS, Node, Place, call, literal
from patchgate.tasks.analysis.inputs.series import Mixer, Series
from patchgate.tasks.analysis.inputs.text_moves import MAX_TEXT_LENGTH
from patchgate.tasks.analysis.inputs.text_variations import (
    FIELD,
    insert,
    list_fields,
    substitute,
    vary_groups,
    vary_line_ends,
    vary_lines,
    vary_separators,
)

MAX_SITES = 24
MAX_ITEMS_VISITED = 6
MAX_NUMBERS = 12
AIMED = 3
"""A part that flows into an operation, or into a changed statement, is this much likelier."""
AT_NEW_OPERATION = 2 * AIMED
"""The best lead is an operation that the patch adds or removes, on this very part."""
ELSEWHERE = 0.5
"""The factor for a part that is not known to flow into an operation. It still may."""
KEY = 0.3
"""A changed key mostly gives a record that lacks a field."""
TABLES = ("pandas:", "pandas.", "polars:", "polars.")
BYTE_ORDER_MARK = "\ufeff"
NUMBER_EDGES = (0, -1, 1, 2, 1000, 0.5)
TYPE_TESTS = (Operation.TYPE_CHECK, Operation.NONE_CHECK, Operation.TO_TEXT)
"""Code that does one of these expects more than one type."""


class Doubt(Enum):
    """Why no caller might mean an input, and what the base must do with it to show that one may."""

    NONE = auto()
    OTHER_TYPE = auto()
    """It has a type that the tests do not pass there. The base must not crash on it."""
    STRANGER = auto()
    """It is unlike anything that the tests pass there. The base must not even refuse it."""
    LOOK_ALIKE = auto()
    """It is the same content in another form. The base must answer as it does for the original."""
    EQUIVALENT = auto()
    """It is a look-alike that Python's own functions all take, so refusing it is a change too."""
    FIELD = auto()
    """It assigns to a field, which has no signature to guide further changes. So none are made."""


class Variation(NamedTuple):
    node: Node
    doubt: Doubt = Doubt.NONE


class Site(NamedTuple):
    """A part of a value that can be replaced."""

    place: Place
    node: Node
    names: frozenset[str]
    """The parameter, keywords and keys on the way to it."""
    weight: float = 1
    is_key: bool = False


def make_recipe(value: Any) -> Node:
    if isinstance(value, dict):
        pairs = (Node("pair", None, tuple(map(make_recipe, pair))) for pair in value.items())
        return Node("dict", None, tuple(pairs))
    kind: Any = type(value).__name__
    if kind in COLLECTIONS:
        items = value if kind in ("list", "tuple") else sorted(value, key=repr)
        return Node(kind, None, tuple(map(make_recipe, items)))
    return literal(value)


def list_series(node: Node, hints: Hints, name: str) -> Iterator[Series[Variation]]:
    """Each variation is the whole value, with one part of it replaced."""
    if node.shape.startswith(TABLES):
        yield Series(AIMED, map(Variation, list_with_missing_cells(node)))
    for site in list_sites(node, name):
        put_back = partial(_put_back, node, site)
        for series in _vary_site(site, hints):
            yield series.convert(put_back, site.weight)


def list_with_missing_cells(table: Node) -> Iterator[Node]:
    """Yield the table with one cell empty at a time. Tests seldom have real data's gaps."""
    for site in list_sites(table, ""):
        if site.node.kind == "literal" and len(site.place) > 1 and not site.is_key:
            yield table.replace_at(site.place, literal(None))


def _put_back(whole: Node, site: Site, new: Variation) -> Variation | None:
    if site.is_key and new.doubt is not Doubt.NONE:
        return None
    return new._replace(node=whole.replace_at(site.place, new.node))


def list_sites(node: Node, name: str) -> list[Site]:
    """List the parts of a value, outermost first. Of many that are alike, the first count most."""
    sites = [Site((), node, frozenset({simplify_name(name)}))]
    alike: Counter[object] = Counter()
    for parent in sites:
        for site in _list_children(parent):
            kind = (len(site.place), site.node.shape, site.names, site.is_key)
            alike[kind] += 1
            if len(sites) < MAX_SITES:
                sites.append(site._replace(weight=(KEY if site.is_key else 1) / alike[kind]))
    return sites


def _list_children(parent: Site) -> Iterator[Site]:
    node = parent.node
    if node.kind not in (*COLLECTIONS, "dict", "call", "file") or node.shape.startswith(
        "datetime:"
    ):
        return
    indexes = list(range(1 if node.kind == "call" else 0, len(node.parts)))
    if len(indexes) > MAX_ITEMS_VISITED and node.kind in COLLECTIONS:
        indexes[MAX_ITEMS_VISITED - 1 :] = indexes[-1:]
    in_set = parent.is_key or node.kind in ("set", "frozenset")
    for index in indexes[:MAX_SITES]:
        part, place, names = node.parts[index], (*parent.place, index), parent.names
        if part.kind == "pair":
            key, value = part.parts
            named = names | {simplify_name(key.value)} if key.shape == "str" else names
            yield Site((*place, 1), value, named)
            yield Site((*place, 0), key, names, is_key=True)
        elif part.kind == "keyword":
            yield Site((*place, 0), part.parts[0], names | {simplify_name(part.value)})
        else:
            yield Site(place, part, names, is_key=in_set)


def _vary_site(site: Site, hints: Hints) -> Iterator[Series[Variation]]:
    node, uses = site.node, _choose_uses(site, hints)
    aim = AIMED if site.names & hints.names else 1
    if node.shape == "str":
        same_type = (one.convert(literal) for one in _vary_text(node.value, hints, uses, aim))
    elif node.shape == "bytes":
        texts = _vary_text(node.value.decode("latin-1"), hints, uses, aim)
        same_type = (one.convert(_write_bytes) for one in texts)
    elif node.shape in ("int", "float"):
        same_type = _vary_number(node.value, hints, uses, aim)
    elif node.shape == "bool":
        same_type = [Series(aim, [literal(not node.value)])]
    elif node.kind in (*COLLECTIONS, "dict"):
        same_type = _vary_collection(node, hints, aim)
    else:
        same_type = ()
    yield from (series.convert(Variation) for series in same_type)
    yield from _vary_callback(site, hints)
    yield from _list_stand_ins(node, hints, uses, aim)
    if node.kind in ("list", "tuple") and node.parts:
        lazy = call("builtins:iter", node._replace(kind="list"))
        yield _doubt(aim * 0.6, [lazy, *islice(list_look_alikes(node), 1)], Doubt.LOOK_ALIKE)
    for use in uses:
        yield from _vary_type(site, use)


def _choose_uses(site: Site, hints: Hints) -> list[Use]:
    """Return the use of each operation that matters most to this part, with its weight for it."""
    best: dict[object, Use] = {}
    for use in hints.uses:
        aimed = AT_NEW_OPERATION if use.is_one_sided else AIMED
        weight = use.weight * (aimed if site.names & use.names else ELSEWHERE)
        key = (use.operation, use.type_names)
        if key not in best or weight > best[key].weight:
            best[key] = use._replace(weight=weight)
    return list(best.values())


def _vary_text(text: str, hints: Hints, uses: list[Use], aim: float) -> Iterator[Series[str]]:
    fields = list_fields(text, hints.texts)

    def place(weight: float, values: Sequence[str], pieces: Sequence[str]) -> Iterator[Series[str]]:
        substituted = substitute(text, fields, values) if values else ()
        for series in (*substituted, *(insert(text, fields, pieces) if pieces else ())):
            yield Series(series.weight * weight, series.items)

    yield from place(2 * aim, hints.texts, hints.texts)
    yield from (Series(AIMED * one.weight, one.items) for one in vary_program(text))
    yield from place(aim, (), hints.characters)
    edges = ("", text[:1], text.swapcase(), f" {text} ", f"{text}\n", text * 2, f"{text}é")
    yield Series(aim, edges)
    yield Series(2 * aim if hints.patterns else aim, vary_groups(text))
    yield Series(aim, vary_line_ends(text))
    yield Series(aim, vary_separators(text))
    yield from (Series(aim * one.weight, one.items) for one in vary_lines(text))
    if lengths := [use.weight for use in uses if use.operation is Operation.LENGTH]:
        yield Series(2 * max(lengths), _resize(text, hints))
    numbers = [*map(str, list_boundaries(hints))]
    for field in fields:
        values = _alternate(NOT_QUITE_NUMBERS, numbers) if field.is_number else ("other", "", "0")
        yield Series(4 * aim * field.weight, map(field.replace, values))
    if FIELD.fullmatch(text.lstrip("-")) and text[-1].isdigit() and not text[0].isalpha():
        yield Series(3 * aim, _alternate(numbers, NOT_QUITE_NUMBERS))
    for use in uses:
        awkward = AWKWARD.get(use.operation, Awkward())
        yield from place(use.weight / 2, awkward.texts, awkward.pieces)


def _resize(text: str, hints: Hints) -> Iterator[str]:
    """Yield the text at each length that one of the code's numbers may be a limit for."""
    for length in list_boundaries(hints):
        if text and isinstance(length, int) and 1 < length <= MAX_TEXT_LENGTH:
            yield (text * length)[:length]


def _alternate(first: Sequence[str], second: Sequence[str]) -> list[str]:
    return list(Mixer([Series(1, first), Series(1, second)]))


def _write_bytes(text: str) -> Node:
    return literal(text.encode("latin-1" if text and max(text) <= "\xff" else "utf-8", "replace"))


def list_boundaries(hints: Hints) -> Iterator[float]:
    """Yield each of the code's numbers with its two neighbours."""
    for number in hints.numbers[:MAX_NUMBERS]:
        yield from islice(suggest_numbers(number), 3)


def _vary_number(value: float, hints: Hints, uses: list[Use], aim: float) -> Iterator[Series[Node]]:
    def write(number: float) -> Node | None:
        converted = convert_number(number, type(value))
        return None if converted is None else literal(converted)

    yield Series(2 * aim, list_boundaries(hints)).convert(write)
    yield Series(aim, (*NUMBER_EDGES, -value, value + 1, value - 1)).convert(write)
    for use in uses:
        yield Series(use.weight / 2, AWKWARD.get(use.operation, Awkward()).numbers).convert(write)


def _vary_collection(node: Node, hints: Hints, aim: float) -> Iterator[Series[Node]]:
    items = node.parts
    if not items:
        return

    def having(others: tuple[Node, ...]) -> Node:
        return node._replace(parts=others)

    yield Series(aim, ((), items[:1], items[::-1], items + items[:1], items[-1:])).convert(having)
    if node.kind in ("list", "tuple"):
        # A column of a table must keep its length, so an item repeats in place of its neighbour.
        places = range(1, min(len(items), MAX_ITEMS_VISITED))
        repeated = ((*items[:at], items[at - 1], *items[at + 1 :]) for at in places)
        yield Series(aim, repeated).convert(having)
    without = (items[:at] + items[at + 1 :] for at in range(min(len(items), MAX_SITES)))
    yield Series(aim * (1 if node.kind == "dict" else 0.3), without).convert(having)
    key = items[0].parts[0] if node.kind == "dict" else items[0]
    if key.shape == "str":
        texts = (literal(text) for text in (*hints.texts, "other"))
        longer = (_add_item(node, text) for text in texts)
        yield Series(aim * 0.6, longer)


def _add_item(collection: Node, item: Node) -> Node:
    """In a dict, the item is a new key for the first value."""
    if collection.kind == "dict":
        item = collection.parts[0].replace_at((0,), item)
    return collection._replace(parts=(*collection.parts, item))


def _vary_callback(site: Site, hints: Hints) -> Iterator[Series[Variation]]:
    node = site.node
    is_called = is_callback(site.names, hints) and node.kind in ("name", "attribute", "call")
    if node.kind == "code" or is_called:
        aim = AIMED if site.names & hints.names else 1
        yield _doubt(2 * aim, [callbacks.make_lazy(node)], Doubt.LOOK_ALIKE)
        yield _doubt(aim, callbacks.RETURNING_NOTHING, Doubt.OTHER_TYPE)
        if Circumstance.FAILING_BLOCK in hints.circumstances:
            failing = [*callbacks.list_raising(hints.list_errors_caught_anew()), callbacks.FAILING]
            yield _doubt(AT_NEW_OPERATION, failing, Doubt.NONE)


def _list_stand_ins(
    node: Node, hints: Hints, uses: list[Use], aim: float
) -> Iterator[Series[Variation]]:
    changed = [use for use in uses if use.is_one_sided]
    if hints.has_unseen_callers:
        yield _doubt(aim, stand_ins.list_paths(node), Doubt.EQUIVALENT)
        for use in changed:
            equivalents = stand_ins.list_equivalents(node, use.operation)
            yield _doubt(use.weight, equivalents, Doubt.EQUIVALENT)
    if node.kind == "file":
        with_mark = literal(BYTE_ORDER_MARK + str(node.parts[0].value))
        yield _doubt(aim, [node._replace(parts=(with_mark,))], Doubt.LOOK_ALIKE)
    if node.shape == "datetime:datetime" and node.kind == "call":
        yield _doubt(aim, stand_ins.list_in_other_zones(node), Doubt.OTHER_TYPE)
    for use in changed:
        if use.operation is Operation.SEEK and node.shape in stand_ins.STREAMS:
            yield _doubt(use.weight, [stand_ins.make_pipe(node)], Doubt.LOOK_ALIKE)
        if use.operation is Operation.IDENTIFY:
            yield _doubt(use.weight, stand_ins.list_with_shared_parts(node), Doubt.OTHER_TYPE)


def is_callback(names: frozenset[str], hints: Hints) -> bool:
    return any(use.operation is Operation.CALL and names & use.names for use in hints.uses)


def _vary_type(site: Site, use: Use) -> Iterator[Series[Variation]]:
    """Change the type only for a reason: the patch changes an operation that cares, or the code
    itself asks what this value is."""
    node, is_aimed = site.node, bool(site.names & use.names)
    if not (use.is_one_sided or (is_aimed and use.operation in TYPE_TESTS)):
        return
    awkward = AWKWARD.get(use.operation, Awkward())
    if node.kind in (*COLLECTIONS, "dict") and node.parts:
        present = {(part.parts[0] if part.kind == "pair" else part).shape for part in node.parts}
        items = (item for item in map(make_recipe, awkward.items) if item.shape not in present)
        usable = (
            item for item in items if item.kind == "literal" or node.kind in ("list", "tuple")
        )
        yield _doubt(use.weight, (_add_item(node, item) for item in usable), Doubt.OTHER_TYPE)
    if node.kind not in ("literal", *COLLECTIONS, "dict"):
        return
    if is_aimed or (site.place and node.kind == "literal"):
        others = [*map(make_recipe, awkward.others)]
        if node.shape == "NoneType" and use.operation in (Operation.TRUTH, Operation.NONE_CHECK):
            others = [*map(make_recipe, FALSY)] if is_aimed else []
        others += [CHECKED_TYPES[name] for name in use.type_names if name in CHECKED_TYPES]
        different = (other for other in others if other.shape != node.shape)
        yield _doubt(use.weight / 2, different, Doubt.OTHER_TYPE)
    is_copied = use.operation is Operation.COPY and node.shape != "int"  # No copy minds True for 1.
    if use.is_one_sided and (is_copied or use.operation is Operation.TYPE_CHECK):
        yield _doubt(use.weight / 2, list_look_alikes(node), Doubt.LOOK_ALIKE)


def _doubt(weight: float, nodes: Iterable[Node], doubt: Doubt) -> Series[Variation]:
    return Series(weight, (Variation(node, doubt) for node in nodes))
