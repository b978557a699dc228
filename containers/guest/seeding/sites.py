"""Draws a seeded sample of the edits that one file allows."""

from __future__ import annotations

import ast
import base64
import random
import warnings
from collections import Counter
from collections.abc import Callable, Iterable

from ...protocol.seeding import SampleCodeEdits, SampledEdit, SampleTestEdits
from .faults import faults
from .mutants import mutants
from .refactors import refactors
from .rewrites import rewrites
from .source import Site, Source, applied
from .weakening import weakenings


def sample_code_edits(request: SampleCodeEdits) -> list[SampledEdit]:
    covered = set(request.covered_lines)

    def find_sites(source: Source) -> Iterable[Site]:
        yield from mutants(source)
        yield from faults(source, covered, request.inverses, request.related)
        yield from rewrites(source, covered)

    return _sample(request, find_sites)


def sample_test_edits(request: SampleTestEdits) -> list[SampledEdit]:
    def find_sites(source: Source) -> Iterable[Site]:
        for name, test, top in source.functions():
            if name in request.passing_tests:
                yield from weakenings(source, test, request.runner, request.packages)
                yield from refactors(source, test, top)

    return _sample(request, find_sites)


def _sample(
    request: SampleCodeEdits | SampleTestEdits, find_sites: Callable[[Source], Iterable[Site]]
) -> list[SampledEdit]:
    """Give every site a random lot, and keep the sound ones of each variety with the lowest."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            source = Source(base64.b64decode(request.source))
            draw_lot = random.Random(request.seed).random
            sites_by_lot = sorted((draw_lot(), site) for site in find_sites(source))
        except (SyntaxError, ValueError, RecursionError):
            return []
        original = ast.dump(source.tree)
        counts: Counter[tuple[str, str]] = Counter()
        kept: list[SampledEdit] = []
        for lot, site in sites_by_lot:
            has_room = counts[site.kind, site.variety] < request.max_per_variety
            if has_room and _is_sound(source, site, original):
                counts[site.kind, site.variety] += 1
                kept.append(
                    {
                        "lot": lot,
                        "kind": site.kind,
                        "variety": site.variety,
                        "replacements": list(site.edits),
                    }
                )
        return kept


def _is_sound(source: Source, site: Site, original: str) -> bool:
    """Whether the edited file compiles and differs, or fails to compile if that is the aim."""
    try:
        tree = ast.parse(applied(source.data, site.edits))
        compile(tree, "seeded", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return site.kind == "syntax-error"
    return site.kind != "syntax-error" and ast.dump(tree) != original
