"""Runs tests and their variants on both sides, and gathers the differences and the evidence."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from dataclasses import dataclass, replace

from patchgate.core.models.evidence import Witness
from patchgate.tasks.analysis.inputs.hints import Hints, merge_hints
from patchgate.tasks.analysis.inputs.reading import get_hints
from patchgate.tasks.analysis.replay.results import CodePath, Outcome
from patchgate.tasks.analysis.slice import Impact, list_changed_sources
from patchgate.tasks.analysis.variants.code import write
from patchgate.tasks.analysis.variants.watching import Site
from patchgate.tasks.analysis.witness.scripts import SEEDS_FOR_A_TEST, Confirmer, count_seeds
from patchgate.tasks.gates.differential.comparing.judge import DifferenceKind
from patchgate.tasks.gates.differential.comparing.new_members import NEW_MEMBER
from patchgate.tasks.gates.differential.comparing.turns import ACCEPTS, CRASHES, REFUSES, find_turn
from patchgate.tasks.gates.differential.replaying.paths import symbols_on
from patchgate.tasks.gates.differential.scripts.writer import WitnessText
from patchgate.tasks.gates.differential.searching.guesses import HUGE_NUMBER, TOO_BIG
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.searching.time_budget import compute_deadline
from patchgate.tasks.gates.differential.varied import exchanges, mock_calls
from patchgate.tasks.gates.differential.varied.changed_lines import ChangedLines, list_reached
from patchgate.tasks.gates.differential.varied.judging import (
    EventJudge,
    Runs,
    SiteDifference,
    is_exchanged,
    list_broken_rules,
    list_failed_checks,
)
from patchgate.tasks.gates.differential.varied.leads import choose_leads
from patchgate.tasks.gates.differential.varied.new_variables import (
    list_new_variables,
    sets_only_one_of,
)
from patchgate.tasks.gates.differential.varied.planning import plan_second_edits, plan_variants
from patchgate.tasks.gates.differential.varied.running import (
    UNEDITED,
    Variant,
    VariantRun,
    WatchedTest,
    run_variants,
)
from patchgate.tasks.gates.differential.varied.script import (
    ScriptMaker,
    describe_exchange,
    describe_site,
)

ORIGIN = "a varied test: run the script from the project's root"
SHARE_OF_TIME = 0.3
MAX_HINTED_CHANGES = 8
MIN_TRIALS_OF_A_RULE = 8
MIN_TRIALS_OF_AN_INPUT = 4
SHARE_HOLDING = 0.75
"""An assertion is a rule if it held on the base this often. Some inputs are out of its range."""
RETURNED = Outcome(value="...returned")
ORDINARY_ENDINGS = ("1", "2", "3", "exit 0")


@dataclass(frozen=True)
class VariedDifference:
    variant: Variant
    runs: Runs
    kind: DifferenceKind
    text: WitnessText
    at_site: SiteDifference | None
    in_exchange: exchanges.ExchangeDifference | None
    broken_rule: str = ""
    """An old assertion that holds for this input on the base, and fails on the candidate."""


class VariedComparison:
    def __init__(self, session: Session, threads: Executor) -> None:
        self._session = session
        self._threads = threads
        self._judge = EventJudge(session)
        comparison = session.comparison
        self._base_lines = ChangedLines(comparison.base.paths, session.slice.base)
        self._candidate_lines = ChangedLines(comparison.candidate.paths, session.slice.candidate)
        self._as_written: dict[WatchedTest, Runs] = {}
        self._too_slow: set[WatchedTest] = set()
        self.cut_short: list[Impact] = []
        """The changes near the tests that were too slow for all of their variants to run."""

    def run_as_written(self, tests: Sequence[WatchedTest]) -> dict[Variant, Runs]:
        variants = [Variant(test) for test in tests]
        ran = self._run(variants, twice=set(tests))
        self._as_written.update((variant.test, runs) for variant, runs in ran.items())
        return ran

    def search(self, tests: Sequence[WatchedTest], impacts: list[Impact]) -> list[VariedDifference]:
        """Vary those of the tests that come near the changes. Add the evidence to the tally."""
        session = self._session
        written = {
            variant.test: runs
            for variant, runs in self.run_as_written(tests).items()
            if runs.was.list_lines() or runs.now.list_lines()
        }
        hints = {test: self._gather_hints(runs, impacts) for test, runs in written.items()}
        on_base = {test: runs.was for test, runs in written.items()}
        variants = plan_variants(session, on_base, hints)
        noisy = {
            test
            for test, runs in written.items()
            if _list_seen(runs.was) != _list_seen(runs.again) or runs.was.mocks != runs.again.mocks
        }
        ran = {Variant(test): runs for test, runs in written.items()} | {
            variant: runs
            for variant, runs in self._run(variants, twice=noisy).items()
            if not variant.edit.is_look_alike or self._is_taken_alike(variant, runs)
        }
        near_slow = {one for t in self._too_slow for one in self._list_near(written[t], impacts)}
        self.cut_short = [one for one in impacts if one in near_slow]
        rules, ignored = _find_rules(ran), self._find_new_inputs(ran)
        differences = {one: self.find_difference(one, runs, rules) for one, runs in ran.items()}
        # A variant that differs has a finding of its own, and all of its variants would repeat it.
        agreeing = {one: runs for one, runs in ran.items() if not differences[one]}
        leads = [one for one in choose_leads(agreeing) if one.test not in self._too_slow]
        pairs = plan_second_edits(session, on_base, hints, leads, ran.keys() - agreeing)
        for variant, runs in self._run(pairs, twice=noisy).items():
            ran[variant], differences[variant] = runs, self.find_difference(variant, runs, rules)
        variables = list_new_variables(session)
        ignored |= {one for one in ran if sets_only_one_of(variables, one.edit)}
        found = []
        for variant, runs in ran.items():
            difference = differences[variant]
            if difference and _is_refusal(difference) and variant in ignored:
                difference = _make_note(difference, "new-input")
            elif difference and variant in ignored and _gives_up_on_a_huge_number(difference):
                difference = _make_note(difference, "extreme")
            elif difference and self._gives_new_choice(variant, runs):
                difference = _make_note(difference, exchanges.NEW_OPTION)
            if difference:
                found.append(difference)
            is_old_test = variant.test.id not in session.patch_tests.now.outcomes
            if not difference or (is_old_test and variant.edit is UNEDITED):
                session.tally.add_ordinary(*self._read_paths(runs))
            if not difference or difference.kind.note:
                self._add_evidence(runs)
        return found

    def _is_taken_alike(self, variant: Variant, runs: Runs) -> bool:
        """A test that fails on the base may do so before the base has looked at the input."""
        is_declaring = variant.test.id in self._session.patch_tests.declaring
        as_written = self._as_written[variant.test].was
        return not is_declaring and _list_seen(runs.was) == _list_seen(as_written)

    def _gives_new_choice(self, variant: Variant, runs: Runs) -> bool:
        """Tell whether the base's parser refuses a value that a declaring test now gives too."""
        lifted = exchanges.list_lifted_refusals(runs.was.exchanges, runs.now.exchanges)
        return variant.edit is not UNEDITED and any(
            lifted & exchanges.list_lifted_refusals(written.was.exchanges, written.now.exchanges)
            for test, written in self._as_written.items()
            if test.id in self._session.patch_tests.declaring
        )

    def _find_new_inputs(self, ran: dict[Variant, Runs]) -> set[Variant]:
        """Return the variants that edit a declaring test's literal which the base never heeds."""
        by_literal: dict[object, list[Variant]] = defaultdict(list)
        for variant in ran:
            if variant.test.id in self._session.patch_tests.declaring and variant.edit.replacements:
                by_literal[variant.test, *variant.edit.replacements].append(variant)

        def is_unheeded(variant: Variant) -> bool:
            written = _list_parts(self._as_written[variant.test].was, "outcome")
            # An edit that breaks the test's own code never gets as far as the application.
            return bool(written) and _list_parts(ran[variant].was, "outcome") in (written, [])

        return {
            variant
            for variants in by_literal.values()
            if len(variants) >= MIN_TRIALS_OF_AN_INPUT and all(map(is_unheeded, variants))
            for variant in variants
        }

    def _gather_hints(self, runs: Runs, impacts: list[Impact]) -> Hints:
        """Take only the hints of the changes that this test comes near."""
        near = self._list_near(runs, impacts)[:MAX_HINTED_CHANGES]
        return merge_hints(get_hints(self._session.context, impact) for impact in near)

    def _list_near(self, runs: Runs, impacts: list[Impact]) -> list[Impact]:
        old, new = self._read_paths(runs)
        entered = old.entered | new.entered
        return [one for one in impacts if any(f.key in entered for f in one.functions)] or impacts

    def find_difference(
        self, variant: Variant, runs: Runs, rules: set[str] | None = None
    ) -> VariedDifference | None:
        """Without `rules` the test declares a change, so a crash on the base is no accident."""
        was, now, again = (run.exchanges for run in runs)
        surface = self._session.surface
        in_exchange = exchanges.find_difference(
            was, now, again, surface.is_timing, surface.new_members
        )
        at_sites = list(
            self._judge.list_differences(variant, runs, stop_at_crash=rules is not None)
        )
        shows_a_member = bool(in_exchange and in_exchange.note == NEW_MEMBER)
        if runs.was.exchanges and (shows_a_member or not in_exchange):
            at_sites = [one for one in at_sites if not is_exchanged(one)]
        at_site = min(at_sites, key=lambda one: bool(one.note), default=None)
        if rules is not None and not (in_exchange or at_site):
            in_exchange = self._compare_mock_calls(variant, runs)
        gives_way = shows_a_member or bool(in_exchange and in_exchange.category == "database")
        if in_exchange and not (gives_way and at_site and not at_site.note):
            written = self._as_written[variant.test].was
            has_new_label = _list_parts(runs.was, "label") != _list_parts(written, "label")
            text = describe_exchange(variant, in_exchange, has_new_label)
            kind = _classify_exchange(in_exchange)
        elif at_site:
            in_exchange = None
            text, kind = describe_site(variant, at_site), _classify_site(at_site)
        else:
            return None
        branches = self._find_branches(runs, at_site)
        if not branches:
            return None  # No changed line ran, so the patch is not the cause.
        entries = at_site.event.entries if at_site else ()
        entry = entries[-1] if entries else min(symbols_on(branches))
        broken = [one for one in list_broken_rules(variant, runs) if _name(one) in (rules or ())]
        if broken and kind.note == NEW_MEMBER:
            kind = kind._replace(note="")
        return VariedDifference(
            variant,
            runs,
            kind._replace(entry=entry, branches=branches),
            text,
            at_site,
            in_exchange,
            broken_rule=_name(broken[0]).rpartition(" | ")[2] if broken else "",
        )

    def _compare_mock_calls(
        self, variant: Variant, runs: Runs
    ) -> exchanges.ExchangeDifference | None:
        """A test that ends in another way on each side has got to another point in its calls."""
        was, now, _ = ([event.raises for event in run.events if event.raises] for run in runs)
        mocks = (runs.was.mocks, runs.now.mocks, runs.again.mocks)
        found = mock_calls.find_difference(*mocks, self._session.slice) if was == now else None
        return found and replace(found, call=f"{found.call} in {variant.test.id.partition('[')[0]}")

    def list_branches(self, runs: Runs) -> frozenset[str]:
        """Return every changed branch that the runs may have taken."""
        old, new = self._read_paths(runs)
        return old.branches | new.branches

    def _read_paths(self, runs: Runs) -> tuple[CodePath, CodePath]:
        return (
            self._base_lines.read(runs.was.list_lines(), with_every_branch=True),
            self._candidate_lines.read(runs.now.list_lines(), with_every_branch=True),
        )

    def confirm(self, found: VariedDifference, confirmer: Confirmer) -> Witness | None:
        was, now = found.runs.was.exchanges, found.runs.now.exchanges
        if site := found.at_site:
            was, now = (event and event.value for event in (site.old, site.new))
        seeds = count_seeds(was, now, SEEDS_FOR_A_TEST)
        for script in self._write_scripts(found):
            if expected := confirmer.confirm(script, seeds, guarded=False):
                call, was, now = found.text
                return Witness(
                    call=call,
                    was=was,
                    now=now,
                    script=script,
                    expected=expected,
                    origin=ORIGIN,
                    in_project=True,
                )
        return None

    def _write_scripts(self, found: VariedDifference) -> Iterator[str]:
        """The script for a site is the shorter one, so it comes first."""
        context, test = self._session.context, found.variant.test
        is_new = test.id in self._session.patch_tests.now.outcomes or any(
            unit.path not in context.base.tree for unit in test.units
        )
        maker = ScriptMaker(self._session, found.variant, found.runs, is_new)
        if found.at_site and not found.at_site.note:
            yield maker.write_for_site(found.at_site)
        if found.in_exchange and found.kind.category == mock_calls.CATEGORY:
            yield maker.write_for_mock(found.in_exchange)
        elif found.in_exchange:
            yield maker.write_for_exchange(found.in_exchange)

    def _run(self, variants: list[Variant], twice: set[WatchedTest]) -> dict[Variant, Runs]:
        """The variants of the tests in `twice` run a second time on the base, to show the noise."""
        if not variants:
            return {}
        session, patch_slice = self._session, self._session.slice
        seconds = compute_deadline(session.context, SHARE_OF_TIME) - time.monotonic()
        running = self._threads.submit(
            run_variants, session, patch_slice.candidate, variants, seconds
        )
        on_base = [one for one in variants for _ in range(2 if one.test in twice else 1)]
        before, slow_on_base = run_variants(session, patch_slice.base, on_base, seconds)
        after, slow_on_candidate = running.result()
        self._too_slow |= slow_on_base | slow_on_candidate
        first = dict(zip(reversed(on_base), reversed(before), strict=True))
        last = dict(zip(on_base, before, strict=True))
        # A linter that is run on its own source would see the patch, and not a change of behaviour.
        edited = set(list_changed_sources(session.context))
        return {
            variant: Runs(was, now, again)
            for variant, now in zip(variants, after, strict=True)
            if (was := first[variant]) and (again := last[variant]) and now
            if not (was.was_refused or now.was_refused or was.reads_any(edited))
        }

    def _find_branches(self, runs: Runs, at_site: SiteDifference | None) -> frozenset[str]:
        """Return the changed path of the call that differs, of its statement, or of all so far."""
        until = at_site.event.statements if at_site else float("inf")
        own = (
            [line for event in run.events if event.statements == until for line in event.lines]
            for run in (runs.was, runs.now)
        )
        sides = (at_site.old, at_site.new) if at_site and not at_site.is_error else (None, None)
        of_call = (event.lines if event else () for event in sides)
        so_far = (runs.was.list_lines(until), runs.now.list_lines(until))
        for was, now in (of_call, own, so_far):
            old, new = self._base_lines.read(was), self._candidate_lines.read(now)
            if old.branches or new.branches:
                return old.branches | new.branches
        return frozenset()

    def _add_evidence(self, runs: Runs) -> None:
        """A change counts as reached by a steady result of the very statement that ran it."""
        steady = {event.statements for event in self._judge.list_steady_events(runs)}
        is_exchange = exchanges.is_evidence(runs.was.exchanges, runs.again.exchanges)
        paths: list[CodePath] = []
        for run, lines in ((runs.was, self._base_lines), (runs.now, self._candidate_lines)):
            ran = (line for one in run.events if one.statements in steady for line in one.lines)
            paths.append(lines.read(run.list_lines() if is_exchange else ran))
        tally = self._session.tally
        # Inputs on which a change agrees do not make up for a test in which it differs.
        if reached := list_reached(*paths) - tally.differing_in.keys():
            tally.calls += 1
            tally.reached.update(reached)
            tally.reached_publicly |= reached
            tally.reached_in_tests |= reached


def _is_refusal(difference: VariedDifference) -> bool:
    """`int` refuses a setting with a ValueError. A request or a command should answer instead."""
    is_unparsed = difference.kind.turn == CRASHES + "ValueError" and not difference.in_exchange
    return is_unparsed or difference.kind.turn == REFUSES


def _gives_up_on_a_huge_number(difference: VariedDifference) -> bool:
    is_too_big = difference.kind.turn.removeprefix(CRASHES) in TOO_BIG
    return is_too_big and bool(HUGE_NUMBER.search(difference.variant.edit.shown))


def _make_note(difference: VariedDifference, note: str) -> VariedDifference:
    return replace(difference, kind=difference.kind._replace(note=note))


def _list_seen(run: VariantRun) -> list[object]:
    return [*((event.value, event.raises) for event in run.events), *run.exchanges]


def _list_parts(run: VariantRun, part: str) -> list[object]:
    return [exchange[part] for exchange in run.exchanges]


def _find_rules(ran: dict[Variant, Runs]) -> set[str]:
    """Return the assertions that hold on the base for nearly any input."""
    trials: Counter[str] = Counter()
    held: Counter[str] = Counter()
    for variant, runs in ran.items():
        failed = list_failed_checks(runs.was)
        for site in filter(None, map(variant.find_site, runs.was.checks)):
            trials[_name(site)] += 1
            held[_name(site)] += site.name not in failed
    return {
        name
        for name, count in held.items()
        if count >= max(MIN_TRIALS_OF_A_RULE, SHARE_HOLDING * trials[name])
    }


def _name(assertion: Site) -> str:
    """A site's number differs between variants, and an unedited assertion's source does not."""
    return f"{assertion.unit.key} | {write(assertion.statement)}"


def _classify_site(difference: SiteDifference) -> DifferenceKind:
    old, new = (event.outcome if event else RETURNED for event in (difference.old, difference.new))
    category = "exception" if difference.is_error else "result"
    detail = f"{old.raises} {new.raises}" if difference.is_error else ""
    return DifferenceKind("", frozenset(), category, detail, difference.note, find_turn(old, new))


def _classify_exchange(difference: exchanges.ExchangeDifference) -> DifferenceKind:
    turn = ""
    if difference.shape[1:] == (difference.was, difference.now):
        was_fine, is_fine = (one.startswith(ORDINARY_ENDINGS) for one in difference.shape[1:])
        turn = "" if was_fine == is_fine else ACCEPTS if is_fine else REFUSES
        if difference.now.startswith(("raises ", "500")):
            turn = CRASHES + difference.now.removeprefix("raises ")
    return DifferenceKind("", frozenset(), difference.category, "", difference.note, turn)
