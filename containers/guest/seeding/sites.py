"""Draws a seeded sample of the edits that one file allows."""

from __future__ import annotations

import ast
import base64
import random
import warnings
from collections import Counter
from collections.abc import Callable, Iterable

from ...protocol.seeding import SampleCodeEdits, SampledEdit, SampleTestEdits
from .faults import find_faults
from .mutants import find_mutants
from .refactors import find_refactors
from .rewrites import find_rewrites
from .source import Site, SourceFile, apply_replacements
from .weakening import find_weakenings


def sample_code_edits(request: SampleCodeEdits) -> list[SampledEdit]:
    covered = set(request.covered_lines)

    def find_sites(source: SourceFile) -> Iterable[Site]:
        yield from find_mutants(source)
        yield from find_faults(source, covered, request.inverses, request.related)
        yield from find_rewrites(source, covered)

    return _sample(request, find_sites)


def sample_test_edits(request: SampleTestEdits) -> list[SampledEdit]:
    def find_sites(source: SourceFile) -> Iterable[Site]:
        for name, test, top in source.functions():
            if name in request.passing_tests:
                yield from find_weakenings(source, test, request.runner, request.packages)
                yield from find_refactors(source, test, top)

    return _sample(request, find_sites)


def _sample(
    request: SampleCodeEdits | SampleTestEdits, find_sites: Callable[[SourceFile], Iterable[Site]]
) -> list[SampledEdit]:
    """Give every site a random lot, and keep the sound ones of each variety with the lowest."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        try:
            source = SourceFile(base64.b64decode(request.source))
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


def _is_sound(source: SourceFile, site: Site, original: str) -> bool:
    """Whether the edited file compiles and differs, or fails to compile if that is the aim."""
    try:
        tree = ast.parse(apply_replacements(source.data, site.edits))
        compile(tree, "seeded", "exec", dont_inherit=True)
    except (SyntaxError, ValueError):
        return site.kind == "syntax-error"
    return site.kind != "syntax-error" and ast.dump(tree) != original
