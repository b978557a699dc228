"""Ordinary mutants of Python source, in an order that only a seed decides."""

import ast
import random
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import zip_longest

from patchgate.containers.guest.seeding.mutants import mutate_node, walk_mutable_nodes

from .cases import Edit, lines_of

Place = ast.expr | ast.stmt


@dataclass(frozen=True)
class Mutant:
    kind: str
    edit: Edit


def mutants(sources: Mapping[str, str], seed: int) -> list[Mutant]:
    """The kinds take turns, so that a table of strings cannot crowd out the rest."""
    by_kind: dict[str, list[Mutant]] = defaultdict(list)
    for path, text in sorted(sources.items()):
        lines = lines_of(text)
        for node in walk_mutable_nodes(ast.parse(text)):
            for kind, replacement in mutate_node(node):
                edit = _edit(path, lines, node, replacement)
                if edit.new != edit.old:
                    by_kind[kind].append(Mutant(kind, edit))
    shuffle = random.Random(seed).sample
    piles = [shuffle(pile, len(pile)) for _, pile in sorted(by_kind.items())]
    return [mutant for turn in zip_longest(*piles) for mutant in turn if mutant]


def same_syntax(old: str, new: str) -> bool:
    return ast.dump(ast.parse(old)) == ast.dump(ast.parse(new))


def _edit(path: str, lines: list[str], node: Place, replacement: str) -> Edit:
    """Of whole lines, so that the data file shows each mutant in its setting."""
    held = lines[node.lineno - 1 : node.end_lineno]
    before = held[0].encode()[: node.col_offset].decode()
    after = held[-1].encode()[node.end_col_offset :].decode()
    return Edit(path, node.lineno, "".join(held).strip(), (before + replacement + after).strip())
