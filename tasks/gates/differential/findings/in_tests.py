"""Turns what is seen by running tests, as they are or varied, into findings."""

from collections import defaultdict
from collections.abc import Iterable
from concurrent.futures import Executor

from patchgate.core.text import clip
from patchgate.tasks.analysis.inputs.recorded import sample_evenly
from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.analysis.witness.scripts import Confirmer
from patchgate.tasks.gates.differential.comparing.judge import CATEGORIES, DifferenceKind
from patchgate.tasks.gates.differential.comparing.places import Channel
from patchgate.tasks.gates.differential.comparing.turns import CRASHES, find_turn
from patchgate.tasks.gates.differential.findings.ledger import Ledger
from patchgate.tasks.gates.differential.in_place.comparison import InPlaceComparison
from patchgate.tasks.gates.differential.intent.declarations import UNSEEN, Declaration, Intent
from patchgate.tasks.gates.differential.replaying.paths import symbols_on
from patchgate.tasks.gates.differential.scripts.writer import WitnessText
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.varied import mock_calls
from patchgate.tasks.gates.differential.varied.comparison import VariedComparison, VariedDifference
from patchgate.tasks.gates.differential.varied.exchanges import NEW_OPTION
from patchgate.tasks.gates.differential.varied.planning import (
    choose_tests,
    choose_tests_with_rules,
    watch_tests,
)
from patchgate.tasks.gates.differential.varied.running import UNEDITED

MAX_DECLARING_TESTS = 24
MAX_SCRIPTS_TRIED = 8
MAX_TRIED_PER_KIND = 2
MAX_MESSAGE_LENGTH = 120


class TestFindings:
    """`functions.py` calls its public methods in turn. They write to the `ledger`."""

    __test__ = False

    def __init__(self, session: Session, threads: Executor, intent: Intent, ledger: Ledger) -> None:
        self._session = session
        self._confirmer = Confirmer(session.context, threads)
        self._threads = threads
        self._intent = intent
        self._ledger = ledger
        self._varied = VariedComparison(session, threads)
        self._declared: list[tuple[str, DifferenceKind, WitnessText, VariedDifference | None]] = []
        self._scripts_left = MAX_SCRIPTS_TRIED

    def learn_what_is_declared(self) -> None:
        """Run the declaring tests that replay could not follow, and see how they differ."""
        tests = watch_tests(self._session, self._intent.list_tests_not_replayed())
        if test := next(filter(self._session.patch_tests.hangs_on_base, self._intent.tests), None):
            kind = DifferenceKind(self._session.slice.changes[-1].symbol.key, frozenset(), "hang")
            self._declared.append((test, kind, WitnessText(test, "endless", "passing"), None))
        ran = self._varied.run_as_written(sample_evenly(tests, MAX_DECLARING_TESTS))
        for variant, runs in ran.items():
            test, branches = variant.test.id, self._varied.list_branches(runs)
            found = self._varied.find_difference(variant, runs)
            if not branches or (found and _lacks_new_name(found)):
                continue
            if found:
                kind, text = found.kind, found.text
                if kind.note == NEW_OPTION:
                    kind = kind._replace(note="")  # With a test, it is an intended change.
            else:
                kind = DifferenceKind(min(symbols_on(branches)), branches, UNSEEN)
                why = clip(self._session.patch_tests.was.messages.get(test, ""), MAX_MESSAGE_LENGTH)
                text = WitnessText(test, f"failing ({why})", "passing")
            if kind.note not in ("message", "version"):
                self._intent.add_tested_kind(test, kind._replace(branches=branches, note=""))
            self._declared.append((test, kind, text, found))

    def report_what_is_declared(self) -> None:
        """Run it after the replay's findings, so that those speak first for a cause."""
        for test, kind, text, found in self._declared:
            if kind.note:
                self._ledger.add_note(kind, text)
            elif cause := self._ledger.find_cause(kind, [test]):
                self._ledger.add_beneath(cause, kind, text, [test])
            else:
                witness = found and self._varied.confirm(found, self._confirmer)
                shown_as = "result" if kind.category == UNSEEN else ""
                self._ledger.add(kind, witness or text, Declaration([test]), shown_as=shown_as)

    def compare_in_place(
        self, impacts: list[Impact], tests: Iterable[str] = ()
    ) -> InPlaceComparison:
        comparison = InPlaceComparison(self._session, impacts, self._threads, tests)
        for pair, place, witness in comparison.find_witnesses(self._confirmer):
            turn = find_turn(pair.was.outcome, pair.now.outcome)
            detail = place.channel.value if place.channel is Channel.ABILITIES else ""
            kind = DifferenceKind(
                pair.was.function, frozenset(), CATEGORIES[place.channel], detail, turn=turn
            )
            declaration = self._intent.look_up_in_place(pair.test, kind, pair.reached, witness)
            if pair.shows_only_new_members:
                declaration = Declaration(self._session.surface.new_members.tests)
            if cause := self._ledger.find_cause(kind, declaration.tests):
                text = WitnessText(witness.call, witness.was, witness.now)
                self._ledger.add_beneath(cause, kind, text, declaration.tests)
            else:
                self._ledger.add(kind, witness, declaration, pair.reached)
        return comparison

    def search_by_varying(self, impacts: list[Impact]) -> None:
        """Vary the tests that replay cannot follow, and those whose rules a fix may have broken."""
        tests = choose_tests(self._session, impacts, self._intent.list_tests_to_vary())
        declared = [impact for impact in impacts if self._ledger.by_impact[impact]]
        known = {test.id for test in tests}
        tests += [t for t in choose_tests_with_rules(self._session, declared) if t.id not in known]
        by_kind: dict[tuple[DifferenceKind, str], list[VariedDifference]] = defaultdict(list)
        for found in self._drop_retold(self._varied.search(tests, impacts) if tests else []):
            by_kind[found.kind, found.broken_rule].append(found)
            if found.variant.edit is UNEDITED and found.variant.test.id in self._intent.tests:
                self._intent.add_tested_kind(found.variant.test.id, found.kind._replace(note=""))
        # A crash or a broken rule is the likeliest to be a fault, and a short path the plainest.
        for kind, rule in sorted(
            by_kind,
            key=lambda key: (not (key[1] or key[0].turn.startswith(CRASHES)), len(key[0].branches)),
        ):
            self._report(kind, by_kind[kind, rule])

    def _drop_retold(self, differences: list[VariedDifference]) -> list[VariedDifference]:
        """A test that differs as it is written, in code with a witness, only tells that again."""
        retelling = {
            one.variant.test
            for one in differences
            if one.variant.edit is UNEDITED and self._ledger.has_witness_for(one.kind)
        }
        return [one for one in differences if one.variant.test not in retelling]

    def list_cut_short(self) -> list[Impact]:
        """Return the changes near a test that was too slow for all of its variants to run."""
        return self._varied.cut_short

    def _report(self, kind: DifferenceKind, examples: list[VariedDifference]) -> None:
        first = examples[0]
        if kind.note:
            self._ledger.add_note(kind, first.text)
            return
        declaration = self._intent.look_up(kind)
        is_an_answer = kind.category == mock_calls.CATEGORY or all(
            map(self._is_output_of_a_fixed_command, examples)
        )
        if not declaration.tests and is_an_answer:
            declaration = self._intent.look_up(kind._replace(category="result"))
        if first.broken_rule and self._intent.tests:
            declaration = Declaration([], f"it breaks an old test's rule: {first.broken_rule}")
        if declaration.tests:
            self._ledger.add_declared(kind, first.text, declaration.tests)
            return
        if cause := self._ledger.find_cause(kind, []):
            self._ledger.add_beneath(cause, kind, first.text, [])
            return
        if self._ledger.unexplained and self._scripts_left <= 0:
            return
        for found in sample_evenly(examples, MAX_TRIED_PER_KIND):
            self._scripts_left -= 1
            if witness := self._varied.confirm(found, self._confirmer):
                self._ledger.add(kind, witness, declaration)
                return
        self._ledger.add_note(kind._replace(note="unconfirmed"), first.text)

    def _is_output_of_a_fixed_command(self, found: VariedDifference) -> bool:
        """What a command prints is its answer, which a test cannot show where the base fails."""
        is_output = found.in_exchange is not None and found.kind.category == "output"
        return is_output and self._intent.lifts_a_failure(found.variant.test.id)


def _lacks_new_name(found: VariedDifference) -> bool:
    """A test that calls a new method fails on the base, which shows no change to old behaviour."""
    old = found.at_site and found.at_site.old
    return bool(old and old.is_in_test_code and old.raises in ("AttributeError", "TypeError"))
