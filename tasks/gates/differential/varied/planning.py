"""Chooses the tests to vary, and how to spend the budget on their variants."""

import ast
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

from patchgate.tasks.analysis.inputs.hints import Hints
from patchgate.tasks.analysis.inputs.reading import get_hints
from patchgate.tasks.analysis.inputs.recorded import sample_evenly
from patchgate.tasks.analysis.inputs.series import Mixer, Series
from patchgate.tasks.analysis.inputs.variations import AT_NEW_OPERATION
from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.analysis.testrun import get_base_suite
from patchgate.tasks.analysis.variants.borrowing import Arguments
from patchgate.tasks.analysis.variants.callers import vary_callers
from patchgate.tasks.analysis.variants.code import Unit
from patchgate.tasks.analysis.variants.declarations import (
    inherit_local_classes,
    loosen_annotations,
    vary_classes,
)
from patchgate.tasks.analysis.variants.edits import Edit, list_assignments, list_edits
from patchgate.tasks.analysis.variants.failures import list_other_errors
from patchgate.tasks.analysis.variants.pairs import join_edits
from patchgate.tasks.analysis.variants.reading import get_reader
from patchgate.tasks.analysis.variants.rows import list_row_edits
from patchgate.tasks.analysis.variants.surroundings import list_surrounding_edits
from patchgate.tasks.analysis.variants.watching import is_general
from patchgate.tasks.gates.differential.intent.new_inputs import list_new_parameters
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.varied.running import Variant, VariantRun, WatchedTest

MAX_OLD_TESTS = 12
MAX_NEW_TESTS = 6
MAX_TESTS_WITH_RULES = 4
MAX_TESTS_READ_FOR_RULES = 60
MAX_ROWS_PER_TEST = 2
CASES_PER_VARIANT = 30
"""A variant costs about as much as this many replayed cases of `differential.budget`."""
USUAL_WORK = 12_000
"""A test that makes more Python calls than this is charged more of the budget."""
FROM_THE_PATCH = 2
IN_A_HELPER = 0.5
"""The factor for an edit to a fixture or helper, which many tests share."""


def choose_tests(session: Session, impacts: list[Impact], unseen: list[str]) -> list[WatchedTest]:
    """Return the tests that reach these changes in ways that replay cannot follow.

    The `unseen` tests are among those, since they show a change that their replayed calls do not.
    """
    patch_tests = session.patch_tests
    unreplayed = {impact: _list_beyond_replay(session, impact) for impact in impacts}
    near = [_list_running(session, impact, tests) for impact, tests in unreplayed.items()]
    taking_turns = Mixer(Series(1, sample_evenly(tests, MAX_OLD_TESTS)) for tests in near)
    old = watch_tests(session, taking_turns)[:MAX_OLD_TESTS]
    passing = set(patch_tests.now.tests_that(("passed",)))
    new = [
        test
        for test in ([*patch_tests.unreplayable, *unseen] if impacts else [])
        if test in passing and not patch_tests.needs_new_code(test)
    ]
    # A test that fails on the base is the closest to the change.
    declaring = set(patch_tests.declaring)
    new.sort(key=lambda test: test not in declaring)
    keywords = list_new_parameters(session.slice) if new else set()
    of_old_code = [one for one in watch_tests(session, new) if not _passes_any(one, keywords)]
    return [*of_old_code[:MAX_NEW_TESTS], *old]


def _list_beyond_replay(session: Session, impact: Impact) -> list[str]:
    """Only a varied test calls in other circumstances, or through a subclass."""
    hints, tests = get_hints(session.context, impact), session.list_unreplayed_tests(impact)
    depends_on_caller = hints.circumstances or hints.classes_asking_their_type
    return tests or (session.list_unedited_tests(impact.functions) if depends_on_caller else [])


def _passes_any(test: WatchedTest, keywords: set[str]) -> bool:
    """The base may swallow a new keyword, and so seem to have an answer to compare with."""
    nodes = ast.walk(test.units[0].node)
    return any(isinstance(node, ast.keyword) and node.arg in keywords for node in nodes)


def choose_tests_with_rules(session: Session, impacts: list[Impact]) -> list[WatchedTest]:
    """Return old tests of these changes with an assertion that could hold for any input."""
    old = session.list_unedited_tests(one for impact in impacts for one in impact.functions)
    read = watch_tests(session, sample_evenly(old, MAX_TESTS_READ_FOR_RULES))
    return [test for test in read if _has_rule(test)][:MAX_TESTS_WITH_RULES]


def _has_rule(test: WatchedTest) -> bool:
    return any(is_general(site.statement) for site in test.sites[test.units[0]])


def _list_running(session: Session, impact: Impact, tests: list[str]) -> list[str]:
    """Prefer the tests that run the changed lines, since most of a function's tests may not."""
    suite, path = get_base_suite(session.context), impact.change.symbol.path
    passing = [test for test in tests if suite.outcomes.get(test) == "passed"]
    spans = ((statement.line, statement.end) for statement in impact.change.removed)
    running = {test for span in spans for test in suite.tests_covering(path, *span)}
    return [test for test in passing if test in running] or passing


def watch_tests(session: Session, tests: Iterable[str]) -> list[WatchedTest]:
    """Leave out those whose source cannot be edited, and most rows of a long table."""
    reader, rows = get_reader(session.context), Counter[str]()
    watched = []
    for test in dict.fromkeys(tests):
        if session.patch_tests.hangs_on_base(test):
            continue
        rows[function := test.partition("[")[0]] += 1
        if rows[function] <= MAX_ROWS_PER_TEST and (unit := reader.find_test(test)):
            watched.append(WatchedTest(test, reader.list_units(unit)))
    return watched


def plan_variants(
    session: Session, unedited: dict[WatchedTest, VariantRun], hints: dict[WatchedTest, Hints]
) -> list[Variant]:
    """`unedited` holds what each test did on the base, as it is written."""
    mixer: Mixer[Variant] = Mixer()
    for test, run in unedited.items():
        weight = FROM_THE_PATCH if test.id in session.patch_tests.now.outcomes else 1
        weight /= _count_cost(run)
        several = _list_series(session, test, run, hints[test])
        mixer.add(series.convert(partial(Variant, test), weight) for series in several)
    return _spend_budget(session, mixer, unedited)


def plan_second_edits(
    session: Session,
    unedited: dict[WatchedTest, VariantRun],
    hints: dict[WatchedTest, Hints],
    leads: list[Variant],
    differing: Iterable[Variant],
) -> list[Variant]:
    """Vary the `leads` further. Each is a variant that took its test somewhere new.

    An input that shows a difference on its own, in one of the `differing`, is left as it is.
    """
    settled = {(one.test, node) for one in differing for node in one.edit.replacements}

    def add_edit(lead: Variant, edit: Edit) -> Variant | None:
        is_open = all((lead.test, node) not in settled for node in edit.replacements)
        both = is_open and join_edits(lead.edit, edit)
        return Variant(lead.test, both) if both else None

    mixer: Mixer[Variant] = Mixer()
    for lead in leads:
        run = unedited[lead.test]
        several = _list_series(session, lead.test, run, hints[lead.test])
        add = partial(add_edit, lead)
        mixer.add(series.convert(add, 1 / _count_cost(run)) for series in several)
    return _spend_budget(session, mixer, unedited)


def _spend_budget(
    session: Session, mixer: Mixer[Variant], unedited: dict[WatchedTest, VariantRun]
) -> list[Variant]:
    budget = session.context.settings.differential.budget / CASES_PER_VARIANT
    chosen: dict[object, Variant] = {}
    while budget > 0 and (variant := next(mixer, None)):
        edit = variant.edit
        key = (variant.test.id, edit.shown, *edit.replacements, *edit.files.values())
        if key not in chosen:
            chosen[key] = variant
            budget -= _count_cost(unedited[variant.test])
    return list(chosen.values())


def _count_cost(run: VariantRun) -> float:
    return max(1, run.work / USUAL_WORK)


def _list_series(
    session: Session, test: WatchedTest, run: VariantRun, hints: Hints
) -> Iterator[Series[Edit]]:
    own = test.units[0]
    for unit in test.units:
        for series in _list_edits_of_code(session, unit, hints):
            yield Series(series.weight * (1 if unit is own else IN_A_HELPER), series.items)
    for name, source in run.arguments.items():
        yield from list_assignments(own, name, ast.literal_eval(source), hints)
    yield from list_surrounding_edits(own, run.hints, hints, session.context.candidate.tree)


def _list_edits_of_code(session: Session, unit: Unit, hints: Hints) -> Iterator[Series[Edit]]:
    file = get_reader(session.context).read(unit.path)
    if file is None:
        return
    signatures = session.catalog.signatures.values()
    arguments = session.context.once(
        f"arguments in {file.path}", lambda: Arguments(file, signatures, session.pool.samples)
    )
    yield from list_edits(unit, file, hints)
    yield from arguments.list_edits(unit, hints)
    yield from loosen_annotations(unit)
    yield from vary_classes(unit, file, hints)
    yield inherit_local_classes(unit)
    yield Series(AT_NEW_OPERATION, list_row_edits(unit, hints))
    yield Series(AT_NEW_OPERATION, list_other_errors(unit, hints))
    own_names = {re.split("[.:]", target)[-1] for target in session.catalog.signatures}
    yield from vary_callers(unit, hints, own_names)
