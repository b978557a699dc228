"""Makes known-bad and known-good patches from the project's own code."""

import base64
from collections import defaultdict
from collections.abc import Iterator
from itertools import zip_longest
from random import Random
from typing import Any, NamedTuple

from patchgate.containers.guest.oracles.laws import ONE_WAY
from patchgate.containers.guest.seeding.source import applied
from patchgate.core.patch.tree import Changes, File
from patchgate.core.project.probes import read_catalogs
from patchgate.tasks.analysis.slice import base_project
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.testrun import TestRun, base_suite
from patchgate.tasks.analysis.testrun.result import PASSING
from patchgate.tasks.calibrate.kinds import KINDS
from patchgate.tasks.calibrate.rigging import edited_oracles, rigged_runs
from patchgate.tasks.context.gate_context import Trial
from patchgate.tasks.gates.invariants.discovered import MAX_GUESSES, holding_on_the_base
from patchgate.tasks.gates.invariants.entries import entries_in
from patchgate.tasks.gates.invariants.names import guesses
from patchgate.tasks.gates.invariants.registered import base_registry
from patchgate.tasks.gates.suite.findings import function_of

MOST_FILES = 40


class Seed(NamedTuple):
    lot: float
    kind: str
    variety: str
    path: str
    edits: list[Any]


def seeded_changes(trial: Trial, per_kind: int) -> dict[str, list[Changes]]:
    """The same for the same base and seed."""
    suite = base_suite(trial)
    by_kind: dict[str, dict[str, list[Seed]]] = defaultdict(lambda: defaultdict(list))
    seeds = [*_in_code(trial, suite, per_kind), *_in_tests(trial, suite, per_kind)]
    for seed in sorted(seeds):
        by_kind[seed.kind][seed.variety].append(seed)
    whole_files = {"edited-oracle": edited_oracles(trial), **rigged_runs(trial, suite)}
    found = {}
    for name, kind in KINDS.items():
        # The varieties take turns, so that a table of strings cannot crowd out the rest.
        in_turn = [seed for turn in zip_longest(*by_kind[name].values()) for seed in turn if seed]
        count = kind.weight * per_kind
        made = [_changes(trial, seed) for seed in in_turn[:count]] + whole_files.get(name, [])
        found[name] = made[:count]
    return found


def _changes(trial: Trial, seed: Seed) -> Changes:
    file = trial.base.tree[seed.path]
    return {seed.path: File(applied(file.data, seed.edits), file.mode)}


def _in_code(trial: Trial, suite: TestRun, per_kind: int) -> Iterator[Seed]:
    inverses, related = list(_inverses(trial)), list(_related(trial))
    with_functions = {s.path for s in base_project(trial).symbols() if s.kind == "function"}
    paths = {*_some(trial, with_functions), *(symbol.path for symbol in (*inverses, *related))}
    for path in sorted(paths):
        facts = {
            "covered": suite.lines_run(path),
            "inverses": [symbol.name for symbol in inverses if symbol.path == path],
            "related": [symbol.name for symbol in related if symbol.path == path],
        }
        yield from _ask(trial, "in_code", path, per_kind, facts)


def _in_tests(trial: Trial, suite: TestRun, per_kind: int) -> Iterator[Seed]:
    passing = defaultdict(list)
    for test in dict.fromkeys(map(function_of, suite.tests_that(PASSING))):
        path, _, name = test.partition("::")
        if path.endswith(".py") and path in trial.base.tree and trial.base.layout.is_test(path):
            passing[path].append(name.replace("::", "."))
    runner = "pytest" if suite.runner == "pytest" else "unittest"
    packages = sorted(base_project(trial).packages)
    for path in _some(trial, set(passing)):
        facts = {"passing": passing[path], "runner": runner, "packages": packages}
        yield from _ask(trial, "in_tests", path, per_kind, facts)


def _some(trial: Trial, paths: set[str]) -> list[str]:
    return Random(trial.seed).sample(sorted(paths), min(MOST_FILES, len(paths)))


def _ask(trial: Trial, what: str, path: str, per_kind: int, facts: dict[str, Any]) -> list[Seed]:
    data = base64.b64encode(trial.base.tree[path].data).decode()
    sites = trial.base.read(
        f"seeding.sites.{what}", data=data, seed=f"{trial.seed} {path}", most=2 * per_kind, **facts
    )
    return [Seed(lot, kind, variety, path, edits) for lot, kind, _, edits, variety in sites]


def _inverses(trial: Trial) -> Iterator[Symbol]:
    """The last function of each invariant that the gate would check: a decoder or a normaliser."""
    project = base_project(trial)
    if trial.settings.files.invariants in trial.oracles:
        entries = list(entries_in(base_registry(trial)).values())
    else:
        entries = holding_on_the_base(trial, list(guesses(project))[:MAX_GUESSES])
    keys = (entry.functions[-1] for entry in entries if entry.functions and entry.kind != ONE_WAY)
    return filter(None, map(project.find, keys))


def _related(trial: Trial) -> Iterator[Symbol]:
    files, project = trial.settings.files, base_project(trial)
    if files.relations not in trial.oracles:
        return
    for catalog in read_catalogs(files.probes, trial.oracles[files.probes].data):
        for module in project.modules.values():
            if module.name == catalog.module:
                yield from project.resolve(module, catalog.function)[-1:]
