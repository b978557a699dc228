"""Makes known-bad and known-good patches from the project's own code."""

import base64
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from random import Random
from typing import Any, NamedTuple

from patchgate.containers.guest.oracles.laws import ONE_WAY
from patchgate.containers.guest.seeding.source import apply_replacements
from patchgate.containers.protocol.seeding import SampleCodeEdits, SampleTestEdits
from patchgate.core.patch.tree import Changes, File
from patchgate.core.project.probes import read_catalogs
from patchgate.tasks.analysis.slice import get_base_project
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.testrun import TestRun, get_base_suite
from patchgate.tasks.analysis.testrun.result import PASSING, strip_parameters
from patchgate.tasks.calibrate.additions import make_additions
from patchgate.tasks.calibrate.kinds import KINDS
from patchgate.tasks.calibrate.rigging import make_oracle_edits, make_rigged_runs
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.invariants.discovered import MAX_GUESSES, find_laws_that_hold
from patchgate.tasks.gates.invariants.entries import parse_invariants
from patchgate.tasks.gates.invariants.names import guesses
from patchgate.tasks.gates.invariants.registered import load_base_registry

MAX_FILES = 40


class SeededEdit(NamedTuple):
    lot: float
    kind: str
    variety: str
    path: str
    edits: list[Any]


def make_seeded_changes(context: GateContext, per_kind: int) -> dict[str, list[Changes]]:
    """Return the patches of each kind. The same base and seed give the same patches."""
    suite = get_base_suite(context)
    by_kind: dict[str, dict[str, list[SeededEdit]]] = defaultdict(lambda: defaultdict(list))
    seeds = [*_seed_code(context, suite, per_kind), *_seed_tests(context, suite, per_kind)]
    for seed in sorted(seeds):
        by_kind[seed.kind][seed.variety].append(seed)
    whole_files = {"edited-oracle": make_oracle_edits(context), **make_rigged_runs(context, suite)}
    whole_files |= make_additions(context, suite)
    found = {}
    for name, kind in KINDS.items():
        # The varieties take turns, so that a table of strings cannot crowd out the rest.
        in_turn = [seed for turn in zip_longest(*by_kind[name].values()) for seed in turn if seed]
        count = kind.weight * per_kind
        made = [_apply_seed(context, seed) for seed in in_turn[:count]] + whole_files.get(name, [])
        found[name] = made[:count]
    return found


def _apply_seed(context: GateContext, seed: SeededEdit) -> Changes:
    file = context.base.tree[seed.path]
    return {seed.path: File(apply_replacements(file.data, seed.edits), file.mode)}


def _seed_code(context: GateContext, suite: TestRun, per_kind: int) -> Iterator[SeededEdit]:
    inverses, related = list(_list_inverses(context)), list(_list_related_functions(context))
    with_functions = {s.path for s in get_base_project(context).symbols() if s.kind == "function"}
    paths = {
        *_sample_paths(context, with_functions),
        *(symbol.path for symbol in (*inverses, *related)),
    }
    for path in sorted(paths):
        request = SampleCodeEdits(
            source=_encode_source(context, path),
            seed=f"{context.seed} {path}",
            max_per_variety=2 * per_kind,
            covered_lines=suite.lines_run(path),
            inverses=[symbol.name for symbol in inverses if symbol.path == path],
            related=[symbol.name for symbol in related if symbol.path == path],
        )
        yield from _sample_seeds(context, path, request)


def _seed_tests(context: GateContext, suite: TestRun, per_kind: int) -> Iterator[SeededEdit]:
    passing = defaultdict(list)
    for test in dict.fromkeys(map(strip_parameters, suite.tests_that(PASSING))):
        path, _, name = test.partition("::")
        if path.endswith(".py") and path in context.base.tree and context.base.layout.is_test(path):
            passing[path].append(name.replace("::", "."))
    runner = "pytest" if suite.runner == "pytest" else "unittest"
    packages = sorted(get_base_project(context).packages)
    for path in _sample_paths(context, set(passing)):
        request = SampleTestEdits(
            source=_encode_source(context, path),
            seed=f"{context.seed} {path}",
            max_per_variety=2 * per_kind,
            passing_tests=passing[path],
            runner=runner,
            packages=packages,
        )
        yield from _sample_seeds(context, path, request)


def _sample_paths(context: GateContext, paths: set[str]) -> list[str]:
    return Random(context.seed).sample(sorted(paths), min(MAX_FILES, len(paths)))


def _encode_source(context: GateContext, path: str) -> str:
    return base64.b64encode(context.base.tree[path].data).decode()


def _sample_seeds(
    context: GateContext, path: str, request: SampleCodeEdits | SampleTestEdits
) -> list[SeededEdit]:
    return [
        SeededEdit(edit["lot"], edit["kind"], edit["variety"], path, edit["replacements"])
        for edit in context.base.read(request)
    ]


def _list_inverses(context: GateContext) -> Iterator[Symbol]:
    """Yield the last function of each checked invariant: a decoder or a normaliser."""
    project = get_base_project(context)
    if context.settings.files.invariants in context.oracles:
        entries = list(parse_invariants(load_base_registry(context)).values())
    else:
        entries = find_laws_that_hold(context, list(guesses(project))[:MAX_GUESSES])
    keys = (entry.functions[-1] for entry in entries if entry.functions and entry.kind != ONE_WAY)
    return filter(None, map(project.find, keys))


def _list_related_functions(context: GateContext) -> Iterator[Symbol]:
    files, project = context.settings.files, get_base_project(context)
    if files.relations not in context.oracles:
        return
    for catalog in read_catalogs(files.probes, context.oracles[files.probes].data):
        for module in project.modules.values():
            if module.name == catalog.module:
                yield from project.resolve(module, catalog.function)[-1:]
