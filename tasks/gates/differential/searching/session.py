"""Sets up one candidate's comparison: recordings, workers, catalog, and a search per change."""

import time
from collections.abc import Iterable
from concurrent.futures import Executor
from functools import cached_property
from itertools import chain, islice
from math import sqrt
from random import Random

from patchgate.containers.protocol.replay import PROJECT_ROOT
from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.constants import (
    collect_constants,
    list_new_texts,
    select_numbers,
    select_texts,
)
from patchgate.tasks.analysis.inputs.fields import SettableFields
from patchgate.tasks.analysis.inputs.hints import Hints, merge_hints
from patchgate.tasks.analysis.inputs.hypothesis_values import draw_values
from patchgate.tasks.analysis.inputs.pool import Pool
from patchgate.tasks.analysis.inputs.reading import get_hints
from patchgate.tasks.analysis.inputs.recipes import Case, Node
from patchgate.tasks.analysis.inputs.recorded import (
    get_recordings,
    list_classes_in_arguments,
    list_targets,
    sample_evenly,
)
from patchgate.tasks.analysis.inputs.recorded_calls import RecordedCase
from patchgate.tasks.analysis.inputs.samples import Samples
from patchgate.tasks.analysis.inputs.seeds import Seed, choose_seeds, leave_out_defaults, make_seed
from patchgate.tasks.analysis.inputs.values import Values
from patchgate.tasks.analysis.patch_tests import get_patch_tests
from patchgate.tasks.analysis.replay.worker import ReplayPlan, Worker, plan_replay
from patchgate.tasks.analysis.slice import Impact, Slice
from patchgate.tasks.analysis.slice.mentions import list_documents
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.project import Project, looks_private
from patchgate.tasks.analysis.testrun import get_base_suite
from patchgate.tasks.analysis.witness.frameworks import write_set_up
from patchgate.tasks.context.gate_context import GateContext, Side
from patchgate.tasks.gates.differential.comparing.comparison import Comparison
from patchgate.tasks.gates.differential.comparing.copyrights import renews_a_copyright
from patchgate.tasks.gates.differential.comparing.demotion import Demotion
from patchgate.tasks.gates.differential.comparing.judge import Judge
from patchgate.tasks.gates.differential.comparing.surface import Surface
from patchgate.tasks.gates.differential.replaying.paths import Paths, TracedWorker
from patchgate.tasks.gates.differential.searching.corpus import Corpus
from patchgate.tasks.gates.differential.searching.search import Search, StopReason
from patchgate.tasks.gates.differential.searching.tally import Tally
from patchgate.tasks.gates.differential.searching.time_budget import (
    compute_affordable_share,
    compute_deadline,
)

MAX_ENTRIES = 14
"""An entry is a function or class that the search calls in order to reach a change."""
MAX_SUBCLASSES = 3
MAX_PATTERNS = 12
MAX_VALUES_FROM_TESTS = 12
BUDGET_PER_SEED = 6
"""A search replays at most one recorded case for this many cases of its budget."""
MIN_SHARE = 1 / 16
"""Each change gets at least this share of `differential.budget`, however large the patch."""
MAX_RESERVE = 2
"""A search whose budget was cut may get this many times as much back, while it makes progress."""
ENOUGH_IN_PASSING = 100
"""A class, constant or import that this many calls of other searches reached may need none."""
SHARE_OF_TIME = 0.5
"""The search may take this share of the time that is left. Its witnesses need the rest."""
MAX_FAIR_SHARES = 3
"""Most searches end early, so one may take this many times its equal share of that time."""


class Session:
    """All that the steps of one comparison share. Making one starts a worker on each side."""

    def __init__(
        self, context: GateContext, patch_slice: Slice, threads: Executor, aliases: str = ""
    ) -> None:
        """`aliases` is Python source that gives renamed code its old names back."""
        self._aliases = aliases
        self.set_up = write_set_up(context) + aliases
        """The source that a script runs before it imports the project."""
        self.context = context
        self.slice = patch_slice
        self.surface = Surface(context, patch_slice)
        self._settable = SettableFields(context.base)

        # Work out what to call, from the tests' own calls and from the code around each change.
        functions = [function for impact in patch_slice.impacts for function in impact.functions]
        self._recorded = get_recordings(context, patch_slice.base, functions)
        self._entries_by_impact = {
            impact: _list_entries(impact, patch_slice.base) for impact in patch_slice.impacts
        }
        self.patch_tests = get_patch_tests(context, patch_slice)
        old_cases = [case for part in self._recorded.values() for case in part.cases]
        cases = [*old_cases, *self.patch_tests.cases]
        changed = {change.old.key for change in patch_slice.changes if change.old}
        called = list_targets(cases) | list_classes_in_arguments(cases, patch_slice.base.packages)
        targets = sorted(_add_owners(called.union(changed, *self._entries_by_impact.values())))
        self.modules = self._list_modules(targets)

        # The sides start at the same time. The base says how things can be called.
        starting = threads.submit(
            self._start, context.candidate, "candidate", patch_slice.candidate
        )
        base = self._start(context.base, "base", patch_slice.base)
        described = context.baseline.part("signatures", targets, lambda: base.describe(targets))
        tested = list_targets(case for case in cases if case.direct)
        self.catalog = Catalog(described, patch_slice.base, tested)
        self._seeds = {
            key: [seed for case in part.cases if (seed := make_seed(case, self.catalog)).case]
            for key, part in self._recorded.items()
        }
        candidate = starting.result()
        self.patch_cases = self._leave_out_new_defaults(candidate)
        """The calls of the patch's own tests."""
        self._patch_seeds = [
            (case.reached, seed)
            for case in self.patch_cases
            if (seed := make_seed(case, self.catalog)).case
        ]
        seeds = chain((seed for _, seed in self._patch_seeds), *self._seeds.values())
        samples = Samples(lambda: list_documents(context.base.tree, context.base.layout))
        self.pool = Pool((seed.case for seed in seeds), self.catalog, samples)

        # An error that the base's tests provoke is part of the interface, and not a crash.
        steps = (step for case in old_cases for step in case.steps)
        expected = {(step.target, step.raised) for step in steps if step.raised}
        demotion = Demotion(self.catalog, self.pool, expected, list_new_texts(patch_slice))
        judge = Judge(demotion, self.surface, context.settings.differential.float_tolerance)
        old_side = TracedWorker(base, Paths("base", base, candidate, patch_slice))
        new_side = TracedWorker(candidate, Paths("candidate", candidate, base, patch_slice))
        self.comparison = Comparison(old_side, new_side, self._start_twin, judge, threads)
        self.tally = Tally(patch_slice.impacts, self.catalog, judge)

    def search(self) -> dict[Impact, StopReason]:
        """Search around every change, and return those for which that was cut short."""
        # The calls to changed functions often reach the changed constants too.
        impacts = sorted(self.slice.impacts, key=lambda one: one.change.symbol.kind != "function")
        # The cost grows more slowly than the patch, since one call often reaches several changes.
        share = max(MIN_SHARE, 1 / sqrt(len(impacts) or 1))
        budget = self.context.settings.differential.budget * share
        drawn = self.draw_values()
        ends = compute_deadline(self.context, SHARE_OF_TIME)
        reasons = {}
        for position, impact in enumerate(impacts):
            if self.slice.is_left_by_its_callers(impact):
                continue
            adds_nothing = _has_no_new_hint(impact) or self.slice.is_import_out_of_use(impact)
            if adds_nothing and self.tally.reached[impact] >= ENOUGH_IN_PASSING:
                continue
            now, waiting = time.monotonic(), len(impacts) - position
            deadline = min(ends, now + MAX_FAIR_SHARES * (ends - now) / waiting)
            seed = self.context.seed
            cases = budget * MIN_SHARE if self.is_version_bump(impact) else budget
            reasons[impact] = self.search_around(impact, drawn, seed, cases, deadline, self.tally)
        if StopReason.OUT_OF_TIME in reasons.values():
            self.context.time_limit.has_cut_work_short = True
        return {impact: reason for impact, reason in reasons.items() if reason.is_early}

    def is_version_bump(self, impact: Impact) -> bool:
        """Such a change needs no evidence, so it gets only a short search."""
        change = impact.change
        return self.surface.is_version_constant(change.symbol.key) or renews_a_copyright(change)

    def search_around(
        self,
        impact: Impact,
        drawn: dict[str, list[Node]],
        random_seed: int,
        budget: float,
        deadline: float,
        tally: Tally,
    ) -> StopReason:
        """Search around one change, and add what that finds to the tally."""
        random = Random(f"{random_seed} {impact.change.symbol.key}")
        constants = collect_constants(impact, self.slice)
        constants.add_matches(drawn)
        values = Values(self.catalog, self.pool, drawn, constants, random)
        hints = merge_hints([get_hints(self.context, impact), self._hints_from_tests])
        demotion = self.comparison.judge.demotion
        corpus = Corpus(
            impact, self.catalog, values, constants, hints, self._settable, demotion, random
        )
        search = Search(impact, self.catalog, corpus, self.comparison, tally)
        entries = [
            target
            for target in self._entries_by_impact[impact]
            if target in self.catalog.signatures and self.catalog[target].kind != "command"
        ]
        recorded = self.seeds_for(impact)
        cases = max(1, int(budget * compute_affordable_share(recorded)))
        chosen = choose_seeds(recorded, 1 + cases // BUDGET_PER_SEED)
        reserve = min(MAX_RESERVE * cases, self.context.settings.differential.budget - cases)
        return search.run(chosen, entries, cases, reserve, deadline)

    @cached_property
    def _hints_from_tests(self) -> Hints:
        """What only the patch's tests pass, even to a helper, is worth trying anywhere."""
        known = set(map(repr, _list_literals(self.list_old_cases())))
        new = [value for value in _list_literals(self.list_new_cases()) if repr(value) not in known]
        texts = [text for text in select_texts(new) if text in new and PROJECT_ROOT not in text]
        return Hints(
            texts=sample_evenly(texts, MAX_VALUES_FROM_TESTS),
            numbers=sample_evenly(select_numbers(new), MAX_VALUES_FROM_TESTS),
        )

    def draw_values(self) -> dict[str, list[Node]]:
        """Have Hypothesis draw values for the entry points' annotations and the nearby patterns."""
        entries = sorted(
            {target for targets in self._entries_by_impact.values() for target in targets}
        )
        types = [one.type for target in entries for one in self.catalog[target].parameters]
        constants = (collect_constants(impact, self.slice) for impact in self.slice.impacts)
        patterns = [pattern for each in constants for pattern in each.patterns]
        return draw_values(self.context, [*patterns[:MAX_PATTERNS], *types])

    def seeds_for(self, impact: Impact) -> list[Seed]:
        """Return the recorded cases that reach the change, beginning with the patch's own.

        They are not random seeds.
        """
        old = [seed for function in impact.functions for seed in self._seeds.get(function.key, ())]
        keys = {symbol.key for symbol in (*impact.functions, impact.change.new) if symbol}
        new = [seed for reached, seed in self._patch_seeds if keys.intersection(reached)]
        # An edited test still makes most of the calls that it made before.
        known = {repr(seed.case) for seed in old} if new else set()
        return [*(seed for seed in new if repr(seed.case) not in known), *old]

    def list_old_cases(self) -> list[Case]:
        """Return the recorded calls of the base's tests, whichever change they reach."""
        return [seed.case for seeds in self._seeds.values() for seed in seeds]

    def list_new_cases(self) -> list[Case]:
        """Return those of the patch's own tests."""
        return [seed.case for _, seed in self._patch_seeds]

    def list_unreplayed_tests(self, impact: Impact) -> list[str]:
        """Return the tests with calls that have no recipe, or all if replay missed the change."""
        parts = filter(None, (self._recorded.get(function.key) for function in impact.functions))
        if impact in self.tally.reached_publicly:
            return sorted({test for part in parts for test in part.unreplayable})
        return sorted({test for part in parts for test in part.tests})

    def list_unedited_tests(self, functions: Iterable[Symbol]) -> list[str]:
        """Return the tests that run these functions and pass on the base, without the slowest."""
        suite = get_base_suite(self.context)
        spans = ((function.path, function.line, function.end) for function in functions)
        covering = {test for span in spans for test in suite.tests_covering(*span)}
        passing = {test for test in covering if suite.outcomes.get(test) == "passed"}
        return suite.drop_slowest(passing.difference(self.patch_tests.now.outcomes))

    def plan(self, project: Project) -> ReplayPlan:
        aliases = "" if project is self.slice.base else self._aliases
        edited = list(self.context.patch.changes)
        return plan_replay(
            self.slice, project, self.modules, edited, aliases, self.surface.internals
        )

    def _leave_out_new_defaults(self, candidate: Worker) -> list[RecordedCase]:
        """A recorded call holds the candidate's defaults, which the base may not share."""
        cases = self.patch_tests.cases
        headers = (
            (change.old.statements[0].digest, change.new.statements[0].digest)
            for change in self.slice.changes
            if change.old and change.new and change.symbol.kind == "function"
        )
        if not cases or all(old == new for old, new in headers):
            return cases
        described = candidate.describe(sorted(list_targets(cases)))
        signatures = Catalog(described, self.slice.candidate, ()).signatures
        return [leave_out_defaults(case, signatures) for case in cases]

    def _list_modules(self, targets: list[str]) -> list[str]:
        """Return the modules that a worker imports before its first case."""
        base = self.slice.base
        changed = [change.old.module for change in self.slice.changes if change.old]
        changed += [reader.module for impact in self.slice.impacts for reader in impact.readers]
        edited = [base.modules[p].name for p in self.context.patch.changes if p in base.modules]
        symbols = filter(None, map(base.find, targets))
        public = [alias[0] for alias in map(base.public_name, symbols) if alias]
        named = [target.partition(":")[0] for target in targets]
        # Importing a `__main__` module would run the program.
        return sorted(
            {n for n in (*changed, *edited, *public, *named) if n and not n.endswith("__main__")}
        )

    def _start(self, side: Side, name: str, project: Project) -> Worker:
        worker = Worker(side, name, self.plan(project))
        worker.check_loaded_code(project)
        return worker

    def _start_twin(self) -> Worker:
        return Worker(self.context.base, "base's twin", self.plan(self.slice.base), hash_seed=1)


def _has_no_new_hint(impact: Impact) -> bool:
    """Tell whether it is a class or a constant with the same literals, as after an annotation."""
    old, new = impact.change.list_literals()
    return impact.change.symbol.kind in ("class", "constant") and old == new


def _list_literals(cases: Iterable[Case]) -> list[object]:
    nodes = (node for case in cases for step in case for node in step.nodes())
    return [node.value for node in nodes if node.kind == "literal"]


def _add_owners(targets: set[str]) -> set[str]:
    """A method can only be called on something that its class has made."""
    methods = (target for target in targets if "." in target.partition(":")[2])
    return targets | {method.rpartition(".")[0] for method in methods}


def _list_entries(impact: Impact, project: Project) -> list[str]:
    """Return what to call from its signature alone: the change, then its nearest public users."""
    change = impact.change
    # The base can be called only through what it has. For a new method, that is the class.
    own = None
    if change.symbol.path in project.modules:
        own = change.old or project.owner(change.symbol)
    if own and own.kind == "constant" and own.owner:
        own = project.owner(own)
    near = [symbol for symbol in (own, *impact.readers) if symbol]
    public = (user for user in impact.users if project.public_name(user))
    targets = [
        t
        for symbol in (*near, *islice(public, MAX_ENTRIES))
        for t in _list_targets(symbol, project)
    ]
    if change.old is None and own:
        targets.insert(0, change.symbol.key)
    return list(dict.fromkeys(targets))[: MAX_ENTRIES + len(near)]


def _list_targets(symbol: Symbol, project: Project) -> list[str]:
    """A method is called on its own class and on a few subclasses, which must be made first."""
    if symbol.kind not in ("function", "class") or symbol.module is None:
        return []
    owner = symbol if symbol.kind == "class" else project.owner(symbol)
    if owner is None:
        return [symbol.key]
    classes = [member.key for member in project.family(owner)[: 1 + MAX_SUBCLASSES]]
    if symbol is owner or symbol.member in ("__init__", "__new__", "__post_init__"):
        return classes
    if looks_private(symbol.member):
        classes = classes[:1]
    return [target for key in classes for target in (f"{key}.{symbol.member}", key)]
