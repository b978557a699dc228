"""Finds the fields, enum members and table keys that a patch adds, and that its tests ask for."""

import ast
import re
from functools import cache
from itertools import accumulate
from typing import Literal, NamedTuple

from patchgate.containers.guest.replay.variables import is_secret_name
from patchgate.containers.guest.testing.ids import files_of
from patchgate.core.patch.tree import File
from patchgate.tasks.analysis.patch_tests import get_patch_tests
from patchgate.tasks.analysis.slice import Slice
from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.syntax import parse_file
from patchgate.tasks.analysis.testrun import run_tests
from patchgate.tasks.analysis.witness.scripts import reset_tree
from patchgate.tasks.context.gate_context import GateContext, Side

ENUM_BASE = re.compile(r"(Enum|Flag|Choices)$")
MAX_TRIALS = 8
SPARE_SECONDS = 10
SLOWER_WITHOUT_IT = 5


class Member(NamedTuple):
    kind: Literal["field", "enum", "key"]
    name: str
    """It has the name of its class or table in front, as in `Mode.AIR`."""
    words: frozenset[str]
    """Its own name and, in an enum, the text that is its value."""
    siblings: tuple[frozenset[str], ...] = ()
    """The words of each member that its enum or table had before."""
    tests: tuple[str, ...] = ()
    """The declaring tests that need it."""


def get_added_members(context: GateContext, patch_slice: Slice) -> list[Member]:
    """It runs tests on altered files, so call it before the candidate's workers start."""
    return context.once("added members", lambda: _find_tested_members(context, patch_slice))


@cache
def match_words(words: frozenset[str]) -> re.Pattern[str]:
    """Match any of them, unless it is only a part of a name. A digit may stand beside it."""
    return re.compile(rf"(?<![^\W\d])({'|'.join(map(re.escape, sorted(words)))})(?![^\W\d])")


def _find_tested_members(context: GateContext, patch_slice: Slice) -> list[Member]:
    """A word that any edit adds without need is left out, as results do not say whose it is."""
    paths = files_of(get_patch_tests(context, patch_slice).declaring)
    tested: list[Member] = []
    untested: set[str] = set()
    trials_left = MAX_TRIALS
    for change in patch_slice.changes if paths else ():
        added = _list_added(change, context, patch_slice)
        named = [one for one in added if _is_newly_named(one, context, paths)]
        named = [one for one in named if not any(map(_looks_secret, one.words))]
        trials_left -= bool(named)
        is_tried = named and trials_left >= 0
        tests = _list_tests_in_need(change, context, patch_slice) if is_tried else []
        tested += [one._replace(tests=tuple(tests)) for one in named if tests]
        untested.update(word for one in named if not tests for word in one.words)
    return [one for one in tested if untested.isdisjoint(one.words)]


def _list_added(change: Change, context: GateContext, patch_slice: Slice) -> list[Member]:
    old, new = change.old, change.new
    if old and new and new.member == "__init__":
        names = {*new.parameters} & {*new.facts["attributes"]} - {*old.parameters}
        return [Member("field", f"{new.owner}.{one}", frozenset([one])) for one in sorted(names)]
    if not (new and new.kind == "constant"):
        return []
    if old:
        was = _read_keys(old, context, context.base)
        now = _read_keys(new, context, context.candidate)
        siblings = tuple(frozenset([key]) for key in was)
        keys = sorted(now - was) if was and was <= now else []
        return [Member("key", f"{new.name}.{key}", frozenset([key]), siblings) for key in keys]
    owner = patch_slice.base.find(new.key.rpartition(".")[0]) if new.owner else None
    if not owner:
        return []
    if not any(map(ENUM_BASE.search, owner.facts.get("bases", ()))):
        return [Member("field", new.name, frozenset([new.member]))]
    others = (one for one in patch_slice.base.members(owner) if one.kind == "constant")
    return [Member("enum", new.name, _name_in_enum(new), tuple(map(_name_in_enum, others)))]


def _name_in_enum(member: Symbol) -> frozenset[str]:
    value = [one for one in member.statements[0].literals[:1] if one.startswith(("'", '"'))]
    return frozenset(filter(None, [member.member, *map(ast.literal_eval, value)]))


def _read_keys(table: Symbol, context: GateContext, side: Side) -> set[str]:
    """Return the texts that are the keys or items of the outermost display in its definition."""
    for node in ast.walk(parse_file(context, side, table.path)):
        is_display = isinstance(node, ast.Dict | ast.List | ast.Tuple | ast.Set)
        if is_display and table.line <= node.lineno <= table.end:
            items = node.keys if isinstance(node, ast.Dict) else node.elts
            values = (item.value for item in items if isinstance(item, ast.Constant))
            return {value for value in values if isinstance(value, str) and value}
    return set()


def _is_newly_named(member: Member, context: GateContext, paths: list[str]) -> bool:
    pattern, trees = match_words(member.words), (context.base.tree, context.candidate.tree)
    counts = ([len(pattern.findall(tree.escaped_text(path))) for tree in trees] for path in paths)
    return any(now > was for was, now in counts)


def _looks_secret(name: str) -> bool:
    """Showing a secret is a leak. The telling word may have others after it: `password_hash`."""
    beginnings = accumulate(name.split("_"), lambda start, word: f"{start}_{word}")
    return name.startswith("_") or any(map(is_secret_name, beginnings))


def _list_tests_in_need(change: Change, context: GateContext, patch_slice: Slice) -> list[str]:
    """Return the tests that no longer pass once this one definition is as the base has it."""
    old, new, candidate = change.old, change.new or change.symbol, context.candidate
    lines = candidate.tree[new.path].data.splitlines(keepends=True)
    old_lines = context.base.tree[old.path].data.splitlines(keepends=True) if old else []
    before = old_lines[old.line - 1 : old.end] if old else []
    lines[new.line - 1 : new.end] = [*before, b"\n"]
    overlay = {new.path: File(b"".join(lines))}
    tests = get_patch_tests(context, patch_slice)
    declaring, seconds = tests.declaring, SPARE_SECONDS + SLOWER_WITHOUT_IT * tests.now.seconds
    run = run_tests(candidate, context.settings, select=declaring, overlay=overlay, timeout=seconds)
    reset_tree(candidate, {})
    return [test for test in declaring if run.outcomes.get(test) != "passed"]
