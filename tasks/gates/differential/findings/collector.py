"""Turns the kinds of difference that the replay saw into confirmed findings, and notes."""

import re
from collections import defaultdict

from patchgate.containers.protocol.replay import PROJECT_ROOT
from patchgate.core.models.evidence import Finding, Gap, Witness, finding_id
from patchgate.tasks.analysis.inputs.recorded import sample_evenly
from patchgate.tasks.analysis.inputs.source import measure_case
from patchgate.tasks.analysis.witness.scripts import (
    FIRST_SPARE_HASH_SEED,
    STEADINESS_SEEDS,
    Confirmer,
    count_seeds,
    is_reordered,
    run_script,
)
from patchgate.tasks.gates.differential.comparing.judge import Difference, DifferenceKind
from patchgate.tasks.gates.differential.comparing.places import Channel
from patchgate.tasks.gates.differential.findings.ledger import GATE, Ledger
from patchgate.tasks.gates.differential.findings.ordering import is_indirect, order_blocking_kinds
from patchgate.tasks.gates.differential.findings.signatures import find_broken_signatures
from patchgate.tasks.gates.differential.intent.declarations import (
    NOT_NEEDED,
    OTHER_LINES,
    Declaration,
    Intent,
)
from patchgate.tasks.gates.differential.intent.detours import Detours
from patchgate.tasks.gates.differential.intent.parts import look_up_by_parts
from patchgate.tasks.gates.differential.scripts.writer import ScriptWriter
from patchgate.tasks.gates.differential.searching.guesses import (
    has_argument_that_both_sides_refuse,
    is_guess_at_an_ignored_argument,
    is_too_big_to_handle,
)
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.searching.shrink import (
    drop_bystanders,
    isolate,
    isolate_with_history,
    lift_argument,
    shrink,
)
from patchgate.tasks.gates.differential.searching.tally import Example

CRASH_GONE = "crash-gone"
"""The kind of a finding for a call that crashed on the base, and now returns."""
DIGITS = re.compile(r"\d+")
MAX_KINDS_TRIED = 80
MAX_HISTORIES_TRIED = 3
"""This many kinds are traced back to earlier calls, if the patch is blocked already."""
MAX_SCRIPTS = 10
MAX_NAMES_LISTED = 8
MAX_SIZE_SHOWN_AS_TESTED = 120
"""A declaring test's own call says best what was meant, unless it is too long to read."""


class FindingCollector:
    """`functions.py` calls its public methods in turn. They write to the `ledger`."""

    def __init__(
        self, session: Session, confirmer: Confirmer, intent: Intent, ledger: Ledger
    ) -> None:
        self._session = session
        self._confirmer = confirmer
        self._intent = intent
        self._ledger = ledger
        self._detours = Detours(session, intent)
        self._considered: set[DifferenceKind] = set()
        self._isolated: set[DifferenceKind] = set()
        self._without_room: list[DifferenceKind] = []
        self._declared_late: list[tuple[Difference, list[str]]] = []
        self._tries_left = MAX_KINDS_TRIED
        self._histories_left = MAX_HISTORIES_TRIED

    def confirm_differences(self) -> None:
        """Report each blocking kind that has come up since the last call, the unexplained first."""
        tally = self._session.tally
        ordered = order_blocking_kinds(tally.examples, self._session.slice.impacts)
        declarations = {
            kind: self._intent.look_up(kind) for kind in ordered if kind not in self._considered
        }
        self._considered.update(declarations)
        declared = [kind for kind, declaration in declarations.items() if declaration.tests]
        hidden: dict[DifferenceKind, list[Example]] = defaultdict(list)
        examples = [example for kind in declared for example in tally.best_first(kind)]
        for example in self._intent.unneeded.list_dependent(examples):
            hidden[example.difference.kind].append(example)
        unexplained = {
            kind: hidden.get(kind) or sorted(tally.best_first(kind), key=self._has_new_input)
            for kind, declaration in declarations.items()
            if kind in hidden or not declaration.tests
        }
        for kind in order_blocking_kinds(unexplained, self._session.slice.impacts):
            declaration = Declaration([], NOT_NEEDED) if kind in hidden else declarations[kind]
            self._report(kind, unexplained[kind], declaration, may_shrink=kind not in hidden)
        tested = {id(example.difference) for example in self._intent.list_examples()}
        shown = {
            kind: sorted(
                (one for one in tally.best_first(kind) if one not in hidden.get(kind, ())),
                key=lambda example: id(example.difference) not in tested,
            )
            for kind in declared
        }
        for kind in sorted(
            declared, key=lambda k: not shown[k] or id(shown[k][0].difference) not in tested
        ):
            if examples := shown[kind]:
                first = examples[0].difference
                is_apt = (
                    id(first) in tested and measure_case(first.case) <= MAX_SIZE_SHOWN_AS_TESTED
                )
                self._report(kind, examples, declarations[kind], may_shrink=not is_apt)
        self._add_finding_for_the_rest()

    def check_signatures(self) -> None:
        """Add a finding for each function that no longer takes the arguments that it used to."""
        # A replayed call that is now refused tells the same story, and with real arguments.
        witnessed = {
            seen.symbol
            for finding in self._ledger.found.values()
            if finding.witness and finding.witness.now == "raises TypeError"
            for seen in (finding, *finding.also_seen)
        }
        for finding in find_broken_signatures(self._session, self._confirmer):
            if finding.symbol not in witnessed:
                self._ledger.found[finding.id] = finding

    def report_other_declared(self) -> None:
        """Run it last, so that these hang beneath what the tests' own calls show."""
        for difference, tests in self._declared_late:
            self._ledger.add_declared(difference.kind, self._writer_for(difference).text, tests)

    def add_notes(self) -> None:
        tally, impacts = self._session.tally, self._session.slice.impacts
        kinds = {(kind.note, kind.entry): kind for kind in tally.examples if kind.note}
        for kind in sorted(kinds.values(), key=lambda kind: is_indirect(kind, impacts)):
            difference = tally.best_first(kind)[0].difference
            if not difference.new.failed_before_call:
                self._ledger.add_note(kind, self._writer_for(difference).text)

    def write_more_scripts(self) -> list[str]:
        """Return scripts for some unshrunk differences, by which rival patches are told apart.

        Shrunk witnesses tend to meet at one edge, even for patches that differ beyond it.
        """
        usable = {
            repr(example.difference.case): example.difference
            for kind, examples in self._session.tally.examples.items()
            if not kind.note
            for example in examples
            if example.difference.place.channel is not Channel.ENDS
            and not example.difference.new.failed_before_call
        }
        chosen = sample_evenly(list(usable.values()), MAX_SCRIPTS)
        return [self._writer_for(difference).write_with_fixed_conditions() for difference in chosen]

    def _writer_for(self, difference: Difference) -> ScriptWriter:
        return ScriptWriter(difference, self._session.catalog.packages, self._session.set_up)

    def _has_new_input(self, example: Example) -> bool:
        return bool(self._intent.new_inputs.find_tests(example.difference))

    def _find_tests_of_new_input(self, smallest: Difference, origin: str) -> list[str]:
        tests, alone = self._intent.new_inputs.find_tests(smallest), Example(smallest, [], origin)
        return [] if not tests or self._intent.unneeded.list_dependent([alone]) else tests

    def _find_tests_of_parts(self, smallest: Difference, examples: list[Example]) -> list[str]:
        tests = look_up_by_parts(smallest, self._session, self._intent)
        return [] if not tests or self._intent.unneeded.list_dependent(examples) else tests

    def _report(
        self,
        kind: DifferenceKind,
        examples: list[Example],
        declaration: Declaration,
        may_shrink: bool = True,
    ) -> None:
        """An example that is picked for its intent is not shrunk, since it could drift away."""
        if cause := self._ledger.find_cause(kind, declaration.tests):
            text = self._writer_for(examples[0].difference).text
            self._ledger.add_beneath(cause, kind, text, declaration.tests)
        elif not (declaration.tests or (self._tries_left > 0 and self._ledger.has_room_for(kind))):
            self._without_room.append(kind)
        else:
            self._tries_left -= 1
            self._confirm(kind, examples, declaration, may_shrink)

    def _confirm(
        self,
        kind: DifferenceKind,
        examples: list[Example],
        declaration: Declaration,
        may_shrink: bool,
    ) -> None:
        """Isolate an example, shrink it, and run its script."""
        comparison = self._session.comparison
        found = isolate(examples, comparison)
        if found is None and self._ledger.unexplained and self._histories_left <= 0:
            # The patch is blocked anyway, and the finding for the rest stands for this kind.
            self._without_room += [] if declaration.tests else [kind]
            return
        if found is None:
            self._histories_left -= 1
            found = isolate_with_history(examples, comparison)
        if found is None:
            first = examples[0].difference
            if first.place.channel is Channel.ABILITIES:
                # A worker answers from the first object of that shape that it met, which may have
                # been another on each side. The fresh process tried this very object.
                text = self._writer_for(first).text
                self._ledger.add_note(kind._replace(note="unconfirmed"), text)
            # A hang that ends when it is given more time was only a slow call.
            elif kind.category != "hang" and not (comparison.saw_noise or declaration.tests):
                self._add_gap(first)
            return
        difference, example = found
        if may_shrink:
            difference = lift_argument(difference, comparison, self._session.catalog)
            difference = drop_bystanders(difference, comparison, self._describe_what_is_seen)
        # On its own, the example may turn out to be of another kind, even of a known one.
        if difference.kind != kind:
            if difference.kind in self._isolated:
                return
            declaration = self._intent.look_up(difference.kind) if may_shrink else declaration
            if cause := self._ledger.find_cause(difference.kind, declaration.tests):
                text = self._writer_for(difference).text
                self._ledger.add_beneath(cause, difference.kind, text, declaration.tests)
                return
        self._isolated.add(difference.kind)
        smallest = shrink(difference, comparison) if may_shrink else difference
        may_be_new = (
            may_shrink and not declaration.tests and all(map(self._has_new_input, examples))
        )
        if may_be_new and (tests := self._find_tests_of_new_input(smallest, example.origin)):
            self._declared_late.append((smallest, tests))
            return
        may_be_detour = may_shrink and declaration.unlike == OTHER_LINES
        if may_be_detour and (tests := self._find_tests_of_parts(smallest, examples)):
            self._declared_late.append((smallest, tests))
            return
        if may_be_detour and (detour := self._detours.find(smallest, examples)):
            if not detour.exceptions:
                self._declared_late.append((smallest, detour.tests))
                return
            difference, example = (
                isolate(detour.exceptions, comparison)
                or isolate_with_history(detour.exceptions, comparison)
                or found
            )
            smallest = difference  # Shrinking it would lead back to the tested change.
        if note := self._find_wild_guess(smallest, declaration):
            self._ledger.add_note(kind._replace(note=note), self._writer_for(smallest).text)
            return
        for attempt in [smallest] if smallest is difference else [smallest, difference]:
            if witness := self._write_witness(attempt, example.origin):
                shown_as = CRASH_GONE if self._is_crash_gone(attempt) else ""
                self._ledger.add(attempt.kind, witness, declaration, shown_as=shown_as)
                return
        if declaration.tests:
            # The declaring test has failed on the base and passed now, which is proof enough.
            self._ledger.add(smallest.kind, self._writer_for(smallest).text, declaration)
        elif is_too_big_to_handle(smallest):
            # Whether a gigabyte is filled in time depends on the machine.
            self._ledger.add_note(
                kind._replace(note="unconfirmed"), self._writer_for(smallest).text
            )
        elif not self._is_noise(smallest):
            self._add_gap(smallest)

    def _find_wild_guess(self, difference: Difference, declaration: Declaration) -> str:
        """Return the kind of note for an input that no caller would mean, or else ""."""
        session = self._session
        comparison, catalog = session.comparison, session.catalog
        # Code that newly acts on an argument, as its tests ask, cannot act on every value.
        if declaration.unlike and is_too_big_to_handle(difference):
            return "extreme"
        is_near_a_fix = declaration.unlike not in (None, NOT_NEEDED)
        if is_near_a_fix and has_argument_that_both_sides_refuse(
            difference, comparison, catalog, session.pool
        ):
            return "bad-argument"
        is_unlikely = is_guess_at_an_ignored_argument(difference, session)
        return "unlikely" if is_unlikely else ""

    def _describe_what_is_seen(self, difference: Difference) -> object:
        text = self._writer_for(difference).text
        return text.was, text.now

    def _write_witness(self, difference: Difference, origin: str) -> Witness | None:
        """Return a witness with the plainest script that shows the difference, if any does."""
        writer = self._writer_for(difference)
        more_seeds = self._count_seeds(difference)
        call, was, now = writer.text
        for script in writer.write_variants():
            if (expected := self._confirmer.confirm(script, more_seeds)) is not None:
                return Witness(
                    call=call, was=was, now=now, script=script, expected=expected, origin=origin
                )
        return None

    def _count_seeds(self, difference: Difference) -> int:
        """Where the base has been seen to vary, two runs that agree are not proof enough."""
        usual = STEADINESS_SEEDS if self._session.comparison.saw_noise else 0
        was, now = ((side.value, side.objects) for side in (difference.old, difference.new))
        return count_seeds(was, now, usual)

    def _is_crash_gone(self, difference: Difference) -> bool:
        """A handler that the patch adds has not fixed a crash, but hidden it."""
        demotion, new = self._session.comparison.judge.demotion, difference.new.once_drained
        has_crashed = demotion.is_crash(difference.calls_so_far[-1], difference.old.once_drained)
        return has_crashed and new.value is not None and not new.path.swallows

    def _is_noise(self, difference: Difference) -> bool:
        """Tell whether the sandbox or chance explains a difference that no script confirmed."""
        scripts = self._writer_for(difference).write_variants()
        if not self._confirmer.scripts_that_show_the_sandbox.isdisjoint(scripts):
            return True
        return bool(self._count_seeds(difference)) and self._varies_on_the_base(difference)

    def _varies_on_the_base(self, difference: Difference) -> bool:
        """The base and its twin can agree by chance, as on the order of a small set."""
        script = self._writer_for(difference).write_with_fixed_conditions()
        base = self._session.context.base
        seeds = range(FIRST_SPARE_HASH_SEED, FIRST_SPARE_HASH_SEED + STEADINESS_SEEDS)
        printed = (run_script(base, script, guarded=True, hash_seed=seed).stdout for seed in seeds)
        first = next(printed)
        return any(other != first for other in printed)

    def _add_finding_for_the_rest(self) -> None:
        """Otherwise, accepting the witnesses that are shown would let the others through unseen."""
        kinds = [kind for kind in self._without_room if kind not in self._isolated]
        if kinds:
            names = list(dict.fromkeys(kind.entry_name for kind in kinds))[:MAX_NAMES_LISTED]
            listed = ", ".join(names)
            id = finding_id(GATE, "more", self._session.context.patch.digest)
            self._ledger.found[id] = Finding(
                id=id,
                kind="more-differences",
                message=f"{len(kinds)} more kinds of difference were seen, through {listed}",
                intent="unexplained",
            )

    def _add_gap(self, difference: Difference) -> None:
        kind, text = difference.kind, self._writer_for(difference).text
        changed = {change.symbol.key for change in self._session.slice.changes}
        ran_no_change = not (kind.branches or kind.entry in changed or kind.entry.endswith(":"))
        is_in_a_repr = text.call.rpartition("; ")[2].startswith("repr(")
        is_a_counter = is_in_a_repr and DIGITS.split(text.was) == DIGITS.split(text.now)
        # A set of classes or other objects is ordered by their addresses.
        is_an_order = is_reordered(difference.old.value, difference.new.value)
        is_of_a_worker = (
            difference.place.channel is Channel.ABILITIES or is_a_counter or is_an_order
        )
        if ran_no_change or is_of_a_worker or PROJECT_ROOT in repr(difference.calls_so_far):
            # Workers differ in their imports, in the objects that they met, and in their folders.
            self._ledger.add_note(kind._replace(note="unconfirmed"), text)
            return
        call, was, now = text
        cause = f"{call} was {was} and is now {now}, but a script did not show it."
        remedy = "Make that call on both sides and compare by hand."
        self._ledger.gaps.append(Gap(cause=cause, remedy=remedy))
