"""Runs the base's tests on both sides, and compares the calls that they make, one by one.

Replay needs a recipe for every argument, and a database connection or a mock has none. Here the
test itself builds the arguments. The price is that only the tests' own inputs are tried.
"""

from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any

from patchgate.containers.protocol.workspace import RewriteTree
from patchgate.core.models.evidence import Witness
from patchgate.core.patch.tree import Changes
from patchgate.tasks.analysis.inputs.recipes import Node, Step
from patchgate.tasks.analysis.inputs.recorded import make_observer_options, sample_evenly
from patchgate.tasks.analysis.slice import Impact, list_changed_sources
from patchgate.tasks.analysis.slice.project import Project
from patchgate.tasks.analysis.testrun import Observer, get_base_suite, run_tests
from patchgate.tasks.analysis.testrun.run import NO_CHANGES
from patchgate.tasks.analysis.testrun.shared import compute_time_limit
from patchgate.tasks.analysis.witness.frameworks import write_test_runner
from patchgate.tasks.analysis.witness.scripts import SEEDS_FOR_A_TEST, Confirmer, count_seeds
from patchgate.tasks.context.gate_context import Side
from patchgate.tasks.gates.differential.comparing.channels import (
    compare_by_name,
    compare_outcomes,
    compare_secrets,
    find_shared_warnings,
)
from patchgate.tasks.gates.differential.comparing.places import Channel, Mismatch, Noise, Place
from patchgate.tasks.gates.differential.in_place.at_import import (
    builds_something_else,
    list_tests_that_run_it_on_import,
)
from patchgate.tasks.gates.differential.in_place.calls import CallsByTest, WatchedCall, parse_calls
from patchgate.tasks.gates.differential.in_place.script import observe_in_place, write_script
from patchgate.tasks.gates.differential.searching.session import Session

MAX_TESTS = 30
MAX_BYTES = 8 << 20
"""The tests of one run share this much room. Large objects take long to describe and to send."""
MAX_CONFIRMED = 8
MAX_CALLS_IN_FULL = 8
ORIGIN = "compared in place: run the script from the project's root"


@dataclass(frozen=True)
class CallPair:
    """One call on both sides."""

    test: str
    was: WatchedCall
    now: WatchedCall
    place: Place | None
    """The first place outside the noise in which the sides differ."""
    is_hidden: bool
    """Noise or a digest hides the result, so the call is not evidence that the sides agree."""
    is_amid_noise: bool
    digests_differ: bool
    """Long values differ in their digests, so the call has to be compared in full."""
    shows_only_new_members: bool = False
    ran_on_import: frozenset[str] = frozenset()
    """The keys of the changes in the call's module that ran while its test was imported."""

    @property
    def reached(self) -> set[str]:
        return {*self.was.reached, *self.now.reached, *self.ran_on_import}


PairsByTest = dict[str, list[CallPair]]


class InPlaceComparison:
    def __init__(
        self, session: Session, impacts: list[Impact], threads: Executor, tests: Iterable[str] = ()
    ) -> None:
        """Unless `tests` are given, it runs those whose calls could not be replayed."""
        self._session = session
        self._threads = threads
        self._context = session.context
        self._impacts = impacts
        self._in_full: list[tuple[str, str, int]] = []
        self._tests_by_import = {
            one: set(list_tests_that_run_it_on_import(one, self._context)) for one in impacts
        }
        self._tests = sorted({*tests} or {t for one in impacts for t in self._choose_tests(one)})
        self._agreeing_runs: tuple[CallsByTest, CallsByTest] | None = None

    def find_witnesses(self, confirmer: Confirmer) -> Iterator[tuple[CallPair, Place, Witness]]:
        """Yield a confirmed difference for each function, and add the evidence to the tally."""
        if not self._tests:
            return
        compared = self._compare_runs()
        self._add_to_tally([pair for pairs in compared.values() for pair in pairs])
        seen = [found for pairs in compared.values() for found in _find_caused_differences(pairs)]
        seen.sort(key=lambda found: found[0].shows_only_new_members)
        first_by_function = {pair.was.function: (pair, place) for pair, place in reversed(seen)}
        for pair, place in list(first_by_function.values())[:MAX_CONFIRMED]:
            if witness := self._confirm(pair, place, confirmer):
                yield pair, place, witness

    def would_show(self, fault: Changes, seconds: float) -> bool:
        """Tell whether calls that agreed would have differed, had the candidate these files."""
        if not self._agreeing_runs:
            return False
        before, after = self._agreeing_runs
        side, project = self._context.candidate, self._session.slice.candidate
        faulty = self._run_tests(side, project, fault, seconds)
        return _has_difference(self._pair_calls(before, parse_calls(faulty), again=after))

    def _choose_tests(self, impact: Impact) -> list[str]:
        """Prefer the tests that run the changed lines, since most of a function's tests may not."""
        tests, path = self._session.list_unreplayed_tests(impact), impact.change.symbol.path
        tests = tests or sorted(self._tests_by_import[impact])
        if len(tests) <= MAX_TESTS:
            return tests
        suite = get_base_suite(self._context)
        spans = ((statement.line, statement.end) for statement in impact.change.removed)
        running = {test for span in spans for test in suite.tests_covering(path, *span)}
        near = sample_evenly([test for test in tests if test in running], MAX_TESTS)
        return near + sample_evenly(
            [test for test in tests if test not in running], MAX_TESTS - len(near)
        )

    def _compare_runs(self) -> PairsByTest:
        context, patch_slice = self._context, self._session.slice
        inputs = [
            self._tests,
            self._list_lines(patch_slice.base),
            sorted(list_changed_sources(context)),
            context.settings.suite.model_dump(),
        ]
        running = self._threads.submit(self._watch, context.candidate, patch_slice.candidate)
        stored = context.baseline.part(
            "in-place", inputs, lambda: self._run_tests(context.base, patch_slice.base)
        )
        before, after = parse_calls(stored), running.result()
        compared = self._pair_calls(before, after, again=before)
        if abridged := _choose_calls_to_compare_in_full(compared):
            self._in_full = abridged
            for side in (context.base, context.candidate):
                side.call(RewriteTree())
            running = self._threads.submit(self._watch, context.candidate, patch_slice.candidate)
            before, after = self._watch(context.base, patch_slice.base), running.result()
            compared = self._pair_calls(before, after, again=before)
        if _has_difference(compared):
            # The stored run may be days old. What moved since then is noise, not the patch.
            context.base.call(RewriteTree())
            compared = self._pair_calls(
                before, after, again=self._watch(context.base, patch_slice.base)
            )
        self._agreeing_runs = None if _has_difference(compared) else (before, after)
        return compared

    def _watch(self, side: Side, project: Project) -> CallsByTest:
        return parse_calls(self._run_tests(side, project))

    def _run_tests(
        self,
        side: Side,
        project: Project,
        fault: Changes = NO_CHANGES,
        seconds: float | None = None,
    ) -> dict[str, Any]:
        """Run the tests as the base has them, and return the guest's JSON, which can be stored."""
        base = self._context.base
        edited = [path for path in self._context.patch.changes if base.layout.is_test(path)]
        overlay = {path: base.tree.get(path) for path in edited} | dict(fault)
        lines = self._list_lines(project)
        options = make_observer_options(
            side,
            project,
            lines=lines,
            edited=list_changed_sources(self._context),
            bytes_per_test=MAX_BYTES // len(self._tests),
            in_full=self._in_full,
            internals=self._session.surface.internals,
        )
        observer = Observer("recording.in_place", options)
        run = run_tests(
            side,
            self._context.settings,
            select=self._tests,
            overlay=overlay,
            observer=observer,
            timeout=seconds or compute_time_limit(self._context, get_base_suite(self._context)),
        )
        # Only the tests' own process counts, since its children report in no fixed order.
        return max(run.observations, key=len, default={})

    def _list_lines(self, project: Project) -> dict[str, list[int]]:
        """Return, by function, the lines whose running counts as reaching a change."""
        lines: dict[str, list[int]] = {}
        is_base = project is self._session.slice.base
        for impact in self._impacts:
            change = impact.change
            for statement in change.removed if is_base else change.added:
                numbers = range(statement.line, statement.end + 1)
                lines.setdefault(change.symbol.key, []).extend(numbers)
            if change.symbol.kind != "function" or change.old is None:
                for reader in filter(None, (project.find(one.key) for one in impact.readers)):
                    lines.setdefault(reader.key, []).extend(range(reader.line, reader.end + 1))
        return lines

    def _pair_calls(
        self, before: CallsByTest, after: CallsByTest, again: CallsByTest
    ) -> PairsByTest:
        """`again` is a second run of the base, which shows the noise."""
        tolerance = self._context.settings.differential.float_tolerance
        members = self._session.surface.new_members
        compared: PairsByTest = {test: [] for test in before}
        for test, pairs in compared.items():
            warned: set[str] = set()
            runs = (before[test], after.get(test, []), again.get(test, []))
            for was, now, was_again in self._align_public_calls(*runs):
                noise = Noise(found.place for found in _compare_calls(was, was_again, 0, warned))
                found = [
                    one
                    for one in _compare_calls(was, now, tolerance, warned)
                    if not self._session.surface.is_version(one.was, one.now)
                    if not self._session.surface.is_timing(one.was, one.now)
                    if not self._session.surface.prose.explains(one.was, one.now)
                    if not self._session.surface.is_dug_out(
                        one.place.way_into_value, one.was, one.now
                    )
                ]
                others = [one for one in found if not members.explain(one.was, one.now)]
                pair = _judge_pair(test, was, now, others, noise)
                if not pair.place and len(others) < len(found):
                    pair = _judge_pair(test, was, now, found, noise)
                    pair = replace(pair, shows_only_new_members=True)
                pairs.append(replace(pair, ran_on_import=self._find_run_on_import(test, was)))
                warned |= find_shared_warnings(was.outcome, now.outcome)
        return compared

    def _find_run_on_import(self, test: str, call: WatchedCall) -> frozenset[str]:
        module = call.function.partition(":")[0]
        return frozenset(
            impact.change.symbol.key
            for impact, tests in self._tests_by_import.items()
            if test in tests and impact.change.symbol.module == module
        )

    def _align_public_calls(self, *runs: list[WatchedCall]) -> Iterator[tuple[WatchedCall, ...]]:
        """Yield the public calls of one test, for as long as every run makes the same ones."""
        public = [[call for call in run if not _has_private_name(call)] for run in runs]
        for calls in zip(*public, strict=False):
            if len({call.member for call in calls}) > 1:
                return
            if self._session.catalog.is_public((Step("", "", Node("name", calls[0].function)),)):
                yield calls

    def _add_to_tally(self, pairs: list[CallPair]) -> None:
        tally = self._session.tally
        tally.calls += sum(1 for pair in pairs if pair.reached and not pair.is_hidden)
        for impact in self._impacts:
            keys = {impact.change.symbol.key, *(reader.key for reader in impact.readers)}
            reaching = [pair for pair in pairs if keys & pair.reached]
            if any(pair.is_hidden for pair in reaching):
                tally.noisy.add(impact)
            tally.differing_in.update((impact, pair.test) for pair in reaching if pair.place)
            # A call that differs is either a finding or unexplained, and vouches for nothing.
            agreeing = [pair for pair in reaching if not (pair.place or pair.is_hidden)]
            tests = sorted(self._tests_by_import[impact].intersection(self._tests))
            if agreeing and tests and builds_something_else(impact, tests, self._session):
                tally.differing_in[impact] = tests[0].partition("::")[0]
            elif agreeing:
                tally.reached[impact] += len(agreeing)
                tally.reached_publicly.add(impact)
                tally.reached_in_tests.add(impact)

    def _confirm(self, pair: CallPair, place: Place, confirmer: Confirmer) -> Witness | None:
        base = self._session.slice.base
        seen = observe_in_place(place, pair.was, pair.now, base.packages, pair.is_amid_noise)
        script = write_script(
            place.channel,
            pair.was,
            code=seen.code,
            symbol=base.find(pair.was.function),
            run_test=write_test_runner(
                self._context, pair.test, "sys.settrace(on_call)", "sys.settrace(None)"
            ),
            packages=base.packages,
        )
        seeds = count_seeds(pair.was.outcome.value, pair.now.outcome.value, SEEDS_FOR_A_TEST)
        if not (expected := confirmer.confirm(script, seeds, guarded=False)):
            return None
        return Witness(
            call=f"{seen.label} in {pair.test}",
            was=seen.was,
            now=seen.now,
            script=script,
            expected=expected,
            origin=ORIGIN,
            in_project=True,
        )


def _has_difference(compared: PairsByTest) -> bool:
    return any(pair.place for pairs in compared.values() for pair in pairs)


def _has_private_name(call: WatchedCall) -> bool:
    return call.member.startswith("_") and not call.member.endswith("__")


def _compare_calls(
    was: WatchedCall, now: WatchedCall, tolerance: float, warned_earlier: set[str]
) -> Iterator[Mismatch]:
    given = compare_by_name(Channel.GIVEN, was.given, now.given, tolerance)
    yield from (mismatch for mismatch in given if not mismatch.involves_digest)
    yield from compare_secrets(was.outcome, now.outcome)
    if was.outcome.raises != now.outcome.raises:
        yield Mismatch(Place(Channel.RAISES))
    else:
        found = compare_outcomes(was.outcome, now.outcome, tolerance, warned_earlier)
        yield from (mismatch for mismatch in found if not mismatch.is_wording)


def _judge_pair(
    test: str, was: WatchedCall, now: WatchedCall, found: list[Mismatch], noise: Noise
) -> CallPair:
    abridged = [mismatch for mismatch in found if mismatch.involves_digest and not was.in_full]
    outside_noise = [mismatch for mismatch in found if not noise.hides(mismatch.place)]
    place = next((mismatch.place for mismatch in outside_noise if mismatch not in abridged), None)
    is_unresolved = place is None and bool(outside_noise)
    is_hidden = noise.covers(Channel.VALUE) or noise.covers(Channel.RAISES) or is_unresolved
    # A generator's items are seen as they come, but a returned iterator's are not.
    if was.is_generator != now.is_generator and place and place.channel is Channel.VALUE:
        place, is_hidden = None, True
    return CallPair(
        test=test,
        was=was,
        now=now,
        place=place,
        is_hidden=is_hidden,
        is_amid_noise=bool(noise),
        digests_differ=bool(abridged) and place is None,
    )


def _find_caused_differences(pairs: list[CallPair]) -> Iterator[tuple[CallPair, Place]]:
    """Yield those of one test's differences that the patch can have caused."""
    has_reached = has_differed = False
    for pair in pairs:
        has_reached = has_reached or bool(pair.reached)
        if pair.place is None:
            continue
        # If other arguments went in, they explain any result, and an earlier call is the cause.
        if not has_reached or pair.place.channel is Channel.GIVEN:
            return
        # After the first difference, a call to unchanged code only repeats it.
        if pair.reached or not has_differed:
            yield pair, pair.place
        has_differed = has_differed or not pair.shows_only_new_members


def _choose_calls_to_compare_in_full(compared: PairsByTest) -> list[tuple[str, str, int]]:
    abridged = [pair for pairs in compared.values() for pair in pairs if pair.digests_differ]
    chosen = sample_evenly(
        [pair for pair in abridged if pair.reached] or abridged, MAX_CALLS_IN_FULL
    )
    return [(pair.test, pair.was.function, pair.was.entry) for pair in chosen]
