"""The guest's operations: a seeded sample of the edits that one file allows."""

from __future__ import annotations

import ast
import base64
import random
import warnings
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from .faults import faults
from .mutants import mutants
from .refactors import refactors
from .rewrites import rewrites
from .source import Site, Source, applied
from .weakening import weakenings


def in_code(
    data: str, seed: str, most: int, covered: list[int], inverses: list[str], related: list[str]
) -> list[Any]:
    def sites(source: Source) -> Iterable[Site]:
        yield from mutants(source)
        yield from faults(source, set(covered), inverses, related)
        yield from rewrites(source, set(covered))

    return _sample(data, sites, seed, most)


def in_tests(
    data: str, seed: str, most: int, passing: list[str], runner: str, packages: list[str]
) -> list[Any]:
    def sites(source: Source) -> Iterable[Site]:
        for name, test, top in source.functions():
            if name in passing:
                yield from weakenings(source, test, runner, packages)
                yield from refactors(source, test, top)

    return _sample(data, sites, seed, most)


def _sample(
    data: str, sites: Callable[[Source], Iterable[Site]], seed: str, most: int
) -> list[Any]:
    """Each comes with its lot. The lowest lots of all files make an even sample of the project."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            source = Source(base64.b64decode(data))
            draw = random.Random(seed).random
            drawn = sorted((draw(), site) for site in sites(source))
        except (SyntaxError, ValueError, RecursionError):
            return []
        before, taken, kept = ast.dump(source.tree), Counter(), []
        for lot, site in drawn:
            if taken[site.kind, site.variety] < most and _is_sound(source, site, before):
                taken[site.kind, site.variety] += 1
                kept.append([lot, *site])
        return kept


def _is_sound(source: Source, site: Site, before: str) -> bool:
    try:
        tree = ast.parse(applied(source.data, site.edits))
        compile(tree, "seeded", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return site.kind == "syntax-error"
    return site.kind != "syntax-error" and ast.dump(tree) != before
