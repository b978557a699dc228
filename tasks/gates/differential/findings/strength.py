"""Measures how far a pass can be trusted: would the same inputs have shown a seeded fault?"""

from collections.abc import Iterator
from typing import NamedTuple

from patchgate.core.models.evidence import Gap, Strength
from patchgate.tasks.analysis.faults.seeding import (
    SeededFault,
    choose_faults,
    get_faults,
    take_turns,
)
from patchgate.tasks.analysis.faults.trials import try_faults
from patchgate.tasks.analysis.inputs.source import write_for_guest
from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.analysis.testrun import get_base_suite
from patchgate.tasks.analysis.testrun.shared import compute_time_limit
from patchgate.tasks.gates.differential.findings.in_tests import TestFindings
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.searching.tally import Agreed

MAX_FAULTS = 10
FIRST_CASES = 12
"""Most faults show in the first few cases, and the rest are run only for those that do not."""
SECONDS_PER_FAULT = 0.2
"""The cases that a fault meets took about this long in all, so that slow calls stay affordable."""
MIN_SECONDS_PER_CASE = 0.1
SLOWER_WITH_A_FAULT = 10
MAX_TESTS = 20
SECONDS_FOR_TESTS = 10
BLIND = (
    'Return its result from a public function, or set differential.unreached = "note" to rely on '
    "the tests."
)


class Measured(NamedTuple):
    strength: Strength | None = None
    blind_spots: dict[Impact, Gap] = {}
    """The changes in which the inputs showed no fault, though a test proves one to be real."""


def measure_strength(session: Session, impacts: list[Impact], in_tests: TestFindings) -> Measured:
    """Seed faults into these changes, and replay the inputs on which the two sides agreed."""
    by_change = {impact.change: impact for impact in impacts if session.tally.agreed[impact]}
    faults = get_faults(session.context) if by_change else {}
    groups = [choose_faults(faults[change]) for change in by_change if change in faults]
    chosen = take_turns(groups)[:MAX_FAULTS]
    if not chosen:
        return Measured()
    shown = sum(
        _count_shown(session, impact, own)
        for change, impact in by_change.items()
        if (own := [fault for fault in chosen if fault.change == change])
    )
    if shown:
        return Measured(Strength(seeded=len(chosen), shown=shown))
    return _measure_in_tests(session, {one: by_change[one.change] for one in chosen}, in_tests)


def _measure_in_tests(
    session: Session, faults: dict[SeededFault, Impact], in_tests: TestFindings
) -> Measured:
    """Replay has shown nothing, but a test may set up what it lacks, such as another locale."""
    context = session.context
    suite = get_base_suite(context)
    tests = {
        fault: suite.drop_slowest(covering)[:MAX_TESTS]
        for fault in faults
        if (old := fault.change.old)
        and (covering := suite.tests_covering(old.path, old.line, old.end))
    }
    # A fault that no test notices either may change nothing at all.
    fates = try_faults(context, suite, tests, SECONDS_FOR_TESTS) if tests else {}
    real = [fault for fault, fate in fates.items() if fate in ("noticed", "crashed")]
    # Where results were already compared inside the tests, they show what those tests notice.
    unseen = [fault for fault in tests if faults[fault] not in session.tally.reached_in_tests]
    comparison = in_tests.compare_in_place(
        list(dict.fromkeys(faults[fault] for fault in unseen)),
        [test for fault in unseen for test in tests[fault]],
    )
    tree, seconds = context.candidate.tree, compute_time_limit(context, suite)
    shown: list[SeededFault] = []
    judged: set[Impact] = set()
    # A fault that crashed may hang until its time is up, so it is tried only as a last resort.
    for fault in sorted(real, key=lambda one: fates[one] == "crashed"):
        is_worth_a_run = fates[fault] == "noticed" or faults[fault] not in judged
        if fault not in unseen or (
            is_worth_a_run and comparison.would_show(fault.apply_to(tree), seconds)
        ):
            shown.append(fault)
            judged.add(faults[fault])
    return Measured(
        Strength(seeded=len(faults), shown=len(shown)),
        {faults[one]: _explain_blind_spot(one) for one in real if faults[one] not in judged},
    )


def _count_shown(session: Session, impact: Impact, faults: list[SeededFault]) -> int:
    """The faults all lie in this change, so they share one run of its cases without a fault."""
    agreed = list(_take_affordable(session.tally.agreed[impact]))
    longest = max(one.seconds for one in agreed)
    seconds = max(MIN_SECONDS_PER_CASE, SLOWER_WITH_A_FAULT * longest)
    candidate, judge = session.comparison.candidate, session.comparison.judge
    hidden = list(faults)
    for some in (agreed[:FIRST_CASES], agreed[FIRST_CASES:]):
        if not (some and hidden):
            break
        cases = [one.case for one in some]
        batch = [write_for_guest(case) for case in cases]
        [intact] = candidate.run([batch], seconds)
        for fault in list(hidden):
            [faulty] = candidate.worker.run([batch], seconds, fault=fault.for_guest())
            differences = map(judge.find_difference, cases, intact, faulty)
            if any(one and one.kind.note in ("", "private") for one in differences):
                hidden.remove(fault)
    return len(faults) - len(hidden)


def _take_affordable(agreed: list[Agreed]) -> Iterator[Agreed]:
    seconds = 0.0
    for one in agreed:
        if seconds <= SECONDS_PER_FAULT:
            seconds += one.seconds
            yield one


def _explain_blind_spot(fault: SeededFault) -> Gap:
    cause = (
        f"The compared calls cannot see what {fault.function.name} ({fault.function.path}:"
        f"{fault.line}) does: they show none of the seeded faults, though a test fails if "
        f"{fault.description}."
    )
    return Gap(cause=cause, remedy=BLIND)
