"""Pairs what a patch removes with what it adds, where that is the same code under a new name."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cache

from patchgate.core.patch.tree import Tree
from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.outline import Symbol

KINDS = ("class", "function", "constant")
"""Classes come first, since a method is looked for only in the class that replaced its own."""
MIN_SIMILARITY = 0.6
MIN_SHARED_WORDS = 2
MAX_COMPARISONS = 20_000
MAX_TOKENS = 600
TOKEN = re.compile(rb"\w+|\S")
COMMENT_OR_DOCSTRING = re.compile(rb'"""[\s\S]*?"""|#.*')


@dataclass(frozen=True)
class Rename:
    old: Symbol
    new: Symbol
    is_edited: bool
    """More than the name or the place has changed."""


def find_renames(changes: list[Change], base: Tree, candidate: Tree) -> list[Rename]:
    """Pair the most similar symbols first. Each symbol is in one pair at most."""
    removed = [c.old for c in changes if c.old and not _is_same_kind(c)]
    added = [c.new for c in changes if c.new and not _is_same_kind(c)]
    read_old = cache(lambda symbol: _read_tokens(symbol, base))
    read_new = cache(lambda symbol: _read_tokens(symbol, candidate))
    renames: dict[Symbol, Rename] = {}
    for kind in KINDS:
        owners = {rename.old.key: rename.new.key for rename in renames.values()}
        pairs = _list_possible_pairs(kind, removed, added, owners)
        scored = [(_score(old, new, read_old(old), read_new(new)), old, new) for old, new in pairs]
        taken: set[Symbol] = set()
        for score, old, new in sorted(scored, key=lambda item: -item[0]):
            if score >= MIN_SIMILARITY and taken.isdisjoint((old, new)):
                taken.update((old, new))
                is_edited = read_old(old) != read_new(new) or _differs_in_syntax(old, new)
                renames[old] = Rename(old, new, is_edited)
    return list(renames.values())


def _differs_in_syntax(old: Symbol, new: Symbol) -> bool:
    """This sees what the tokens miss: indentation, decorators and the inside of strings."""
    return old.digests[1:] != new.digests[1:] or _list_words(old) != _list_words(new)


def _is_same_kind(change: Change) -> bool:
    """A function that became an import or an alias of another has moved, like a removed one."""
    return bool(change.old and change.new and change.old.kind == change.new.kind)


def _list_possible_pairs(
    kind: str, removed: list[Symbol], added: list[Symbol], owners: dict[str, str]
) -> list[tuple[Symbol, Symbol]]:
    def list_pairs() -> Iterator[tuple[Symbol, Symbol]]:
        for old in (symbol for symbol in removed if _can_be_renamed(symbol, kind)):
            owner = owners.get(_get_owner_key(old), _get_owner_key(old))
            for new in added:
                if _can_be_renamed(new, kind) and (
                    _get_owner_key(new) == owner or _is_same_static_function(old, new)
                ):
                    yield old, new

    # A patch that moves a whole package has too many pairs to score, but keeps its names.
    return sorted(list_pairs(), key=lambda pair: pair[0].member != pair[1].member)[:MAX_COMPARISONS]


def _can_be_renamed(symbol: Symbol, kind: str) -> bool:
    return symbol.kind == kind and bool(symbol.module) and symbol.member.isidentifier()


def _is_same_static_function(old: Symbol, new: Symbol) -> bool:
    """A function that takes no `self` or `cls` may move into or out of a class."""
    if old.kind != "function" or old.member != new.member:
        return False
    parameters = old.parameters
    return parameters == new.parameters and parameters[:1] not in (["self"], ["cls"])


def _get_owner_key(symbol: Symbol) -> str:
    return f"{symbol.module}:{symbol.owner}" if symbol.owner else ""


def _score(old: Symbol, new: Symbol, old_tokens: list[bytes], new_tokens: list[bytes]) -> float:
    """Rate how alike the code is, from 0 to 1. A symbol that kept its name scores above 1."""
    matcher = SequenceMatcher(None, old_tokens[:MAX_TOKENS], new_tokens[:MAX_TOKENS], False)
    if old.member == new.member:
        return 1 + matcher.quick_ratio()
    similarity = matcher.ratio() if matcher.quick_ratio() >= MIN_SIMILARITY else 0
    return max(similarity, MIN_SIMILARITY) if _is_rewritten(old, new) else similarity


def _is_rewritten(old: Symbol, new: Symbol) -> bool:
    """A public function in another shape takes as many arguments, and uses mostly the same words.

    A private one needs no pairing, since its callers are compared.
    """
    if old.kind != "function" or old.member.startswith("_") or new.member.startswith("_"):
        return False
    if len(old.parameters) != len(new.parameters):
        return False
    before, after = _list_words(old), _list_words(new)
    mean_count = (len(before) + len(after)) / 2
    return len(before & after) >= max(MIN_SHARED_WORDS, MIN_SIMILARITY * mean_count)


def _list_words(symbol: Symbol) -> set[str]:
    """Return the literals, names and attributes that it uses, but not its name or parameters."""
    literals = (literal for statement in symbol.statements for literal in statement.literals)
    words = {*literals, *symbol.facts["names"], *symbol.facts["attributes"]}
    return words - {symbol.member, *symbol.parameters}


def _read_tokens(symbol: Symbol, tree: Tree) -> list[bytes]:
    """A rough reading is enough here, since it only decides what is compared with what."""
    first = symbol.line - 1
    source = b"\n".join(tree[symbol.path].data.splitlines()[first : symbol.end])
    tokens = TOKEN.findall(COMMENT_OR_DOCSTRING.sub(b"", source))
    return [b"<name>" if token == symbol.member.encode() else token for token in tokens]
