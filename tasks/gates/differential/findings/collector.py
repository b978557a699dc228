"""Turns the kinds of difference that the search saw into confirmed findings, and notes."""

from collections import Counter

from patchgate.core.models.evidence import Finding, Gap, Witness, finding_id
from patchgate.tasks.analysis.inputs.recorded import sample_evenly
from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.analysis.witness.scripts import FIRST_SPARE_HASH_SEED, Confirmer, run_script
from patchgate.tasks.gates.differential.comparing.demotion import NOTES
from patchgate.tasks.gates.differential.comparing.judge import (
    CATEGORIES,
    Difference,
    DifferenceKind,
)
from patchgate.tasks.gates.differential.comparing.places import Channel
from patchgate.tasks.gates.differential.findings.ordering import is_indirect, order_blocking_kinds
from patchgate.tasks.gates.differential.findings.signatures import find_broken_signatures
from patchgate.tasks.gates.differential.in_place.comparison import InPlaceComparison
from patchgate.tasks.gates.differential.intent.declarations import Intent
from patchgate.tasks.gates.differential.replaying.paths import symbols_on
from patchgate.tasks.gates.differential.scripts.writer import ScriptWriter
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.searching.shrink import isolate, shrink

GATE = "differential"
CRASH_GONE = "crash-gone"
"""The kind of a finding for a call that crashed on the base, and now returns."""
# The number of further hash seeds under which the base must agree with itself, if it is in doubt.
STEADINESS_SEEDS = 6
MAX_WITNESSES = 16
# A report has room for one witness for each change, and for this many more.
SPARE_WITNESSES = 6
MAX_ENTRIES_PER_PATH = 2
MAX_NOTES = 4
MAX_SCRIPTS = 10
MAX_NAMES_LISTED = 8
EXAMPLES_CHECKED_FOR_INTENT = 3


class FindingCollector:
    """Holds the findings of one comparison. `functions.py` calls its public methods in turn."""

    def __init__(self, session: Session, confirmer: Confirmer, intent: Intent) -> None:
        self.found: dict[str, Finding] = {}
        """By id."""
        self.gaps: list[Gap] = []
        """Differences that the search saw, and that no script confirmed."""
        self.by_impact: Counter[Impact] = Counter()
        """How many of the findings each change caused."""
        self._session = session
        self._confirmer = confirmer
        self._intent = intent
        self._considered: set[DifferenceKind] = set()
        self._isolated: set[DifferenceKind] = set()
        self._without_room: list[DifferenceKind] = []

    def confirm_differences(self) -> None:
        """Give a witness to each blocking kind that has come up since the last call."""
        impacts = self._session.slice.impacts
        ordered = order_blocking_kinds(self._session.tally.examples, impacts)
        kinds = [kind for kind in ordered if kind not in self._considered]
        self._considered.update(kinds)
        room = min(MAX_WITNESSES, SPARE_WITNESSES + len(impacts))
        witnesses_by_path: Counter[DifferenceKind] = Counter()
        for position, kind in enumerate(kinds):
            if len(self.found) >= room:
                self._add_finding_for_the_rest(kinds[position:])
                break
            # Further callers of one changed path would only tell the same story again.
            path = kind._replace(entry="") if kind.branches else kind
            if witnesses_by_path[path] < MAX_ENTRIES_PER_PATH and self._confirm(kind):
                witnesses_by_path[path] += 1

    def compare_in_place(self, impacts: list[Impact]) -> None:
        comparison = InPlaceComparison(self._session, impacts)
        for pair, place, witness in comparison.find_witnesses(self._confirmer):
            kind = DifferenceKind(pair.was.function, frozenset(), CATEGORIES[place.channel])
            declared_by = self._intent.find_tests_declaring_in_place(pair.test, pair.reached)
            self._add(kind, pair.reached, witness, [] if kind.category == "secret" else declared_by)

    def check_signatures(self) -> None:
        """Add a finding for each function that no longer takes the arguments that it used to."""
        # A replayed call that is now refused tells the same story, and with real arguments.
        witnessed = {
            finding.symbol
            for finding in self.found.values()
            if finding.witness and finding.witness.now == "raises TypeError"
        }
        for finding in find_broken_signatures(self._session, self._confirmer):
            if finding.symbol not in witnessed:
                self.found[finding.id] = finding

    def add_notes(self) -> None:
        """Add a few of the differences that do not block. No script confirms these."""
        tally, impacts = self._session.tally, self._session.slice.impacts
        kinds = {(kind.note, kind.entry): kind for kind in tally.examples if kind.note}
        for kind in sorted(kinds.values(), key=lambda kind: is_indirect(kind, impacts))[:MAX_NOTES]:
            difference = tally.smallest_first(kind)[0].difference
            if not difference.new.failed_before_call:
                call, was, now = self._writer_for(difference).text
                message = f"{call}: was {was}, now {now} ({NOTES[kind.note]})"
                id = finding_id(GATE, kind.note, kind.entry)
                symbols = symbols_on(kind.branches)
                self.found[id] = self._make_finding(id, kind, symbols, message, blocking=False)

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

    def _confirm(self, kind: DifferenceKind) -> bool:
        """Isolate an example, shrink it, and run its script. Tell whether that gave a finding."""
        comparison = self._session.comparison
        examples = self._session.tally.smallest_first(kind)
        found = isolate(examples, comparison)
        if found is None:
            # A hang that ends when it is given more time was only a slow call.
            if kind.category != "hang" and not comparison.saw_noise:
                self._add_gap(examples[0].difference)
            return False
        difference, example = found
        # On its own, the example may turn out to be of a kind that has been dealt with.
        if difference.kind in self._isolated:
            return False
        self._isolated.add(difference.kind)

        declared_by = self._intent.find_declaring_tests(difference.kind)
        undeclared = self._intent.find_undeclared_examples(examples) if declared_by else []
        if undeclared:
            # It is not shrunk, since it could drift toward the change that the tests do declare.
            difference, example = isolate(undeclared, comparison) or found
            smallest, declared_by = difference, []
        else:
            smallest = shrink(difference, comparison)

        for attempt in [smallest] if smallest is difference else [smallest, difference]:
            if witness := self._write_witness(attempt, example.origin):
                id = self._add(
                    attempt.kind, symbols_on(attempt.kind.branches), witness, declared_by
                )
                if self._is_crash_gone(attempt):
                    self.found[id] = self.found[id].model_copy(update={"kind": CRASH_GONE})
                return True
        if not (comparison.saw_noise and self._varies_on_the_base(smallest)):
            self._add_gap(smallest)
        return False

    def _write_witness(self, difference: Difference, origin: str) -> Witness | None:
        """Return a witness with the plainest script that shows the difference, if any does."""
        writer = self._writer_for(difference)
        # Where the base has been seen to vary, two runs that agree are not proof enough.
        more_seeds = STEADINESS_SEEDS if self._session.comparison.saw_noise else 0
        call, was, now = writer.text
        for script in writer.write_variants():
            if (expected := self._confirmer.confirm(script, more_seeds)) is not None:
                return Witness(
                    call=call, was=was, now=now, script=script, expected=expected, origin=origin
                )
        return None

    def _is_crash_gone(self, difference: Difference) -> bool:
        """A handler that the patch adds has not fixed a crash, but hidden it."""
        demotion, new = self._session.comparison.judge.demotion, difference.new
        has_crashed = demotion.is_crash(difference.calls_so_far[-1], difference.old)
        return has_crashed and new.value is not None and not new.path.swallows

    def _varies_on_the_base(self, difference: Difference) -> bool:
        """The base and its twin can agree by chance, as on the order of a small set."""
        script = self._writer_for(difference).write_with_fixed_conditions()
        base = self._session.context.base
        seeds = range(FIRST_SPARE_HASH_SEED, FIRST_SPARE_HASH_SEED + STEADINESS_SEEDS)
        printed = {run_script(base, script, guarded=True, hash_seed=seed).stdout for seed in seeds}
        return len(printed) > 1

    def _add(
        self, kind: DifferenceKind, symbols: set[str], witness: Witness, declared_by: list[str]
    ) -> str:
        """`symbols` are the keys of the functions whose changed lines ran. Return the id."""
        id = finding_id(GATE, kind.entry, sorted(kind.branches), kind.category, kind.detail)
        message = f"{witness.call}: was {witness.was}, now {witness.now}"
        intent = "declared" if declared_by else "unexplained"
        more = {"witness": witness, "intent": intent, "declared_by": declared_by}
        self.found[id] = self._make_finding(id, kind, symbols, message).model_copy(update=more)
        self.by_impact.update(self._find_impacts(kind, symbols))
        return id

    def _add_finding_for_the_rest(self, kinds: list[DifferenceKind]) -> None:
        """Otherwise, accepting the witnesses that are shown would let the others through unseen."""
        self._without_room += kinds
        kinds = [kind for kind in self._without_room if kind not in self._isolated]
        if not kinds:
            return
        tests_by_kind = [self._intent.find_declaring_tests(kind) for kind in kinds]
        examples = self._session.tally.examples
        checked = [one for kind in kinds for one in examples[kind][:EXAMPLES_CHECKED_FOR_INTENT]]
        is_declared = all(tests_by_kind) and not self._intent.find_undeclared_examples(checked)
        tests = sorted({test for tests in tests_by_kind for test in tests})
        names = list(dict.fromkeys(kind.entry_name for kind in kinds))[:MAX_NAMES_LISTED]
        id = finding_id(GATE, "more", self._session.context.patch.digest)
        self.found[id] = Finding(
            id=id,
            kind="more-differences",
            message=f"{len(kinds)} more kinds of difference were seen, through {', '.join(names)}",
            intent="declared" if is_declared else "unexplained",
            declared_by=tests if is_declared else [],
        )

    def _add_gap(self, difference: Difference) -> None:
        call, was, now = self._writer_for(difference).text
        cause = f"{call} was {was} and is now {now}, but a script did not show it."
        remedy = "Make that call on both sides and compare by hand."
        self.gaps.append(Gap(cause=cause, remedy=remedy))

    def _find_impacts(self, kind: DifferenceKind, symbols: set[str]) -> list[Impact]:
        """Return the changes that the call ran, or else those that the code it ran reads."""
        impacts = self._session.slice.impacts
        ran = [impact for impact in impacts if impact.change.symbol.key in (*symbols, kind.entry)]
        return ran or [
            impact for impact in impacts if any(reader.key in symbols for reader in impact.readers)
        ]

    def _make_finding(
        self, id: str, kind: DifferenceKind, symbols: set[str], message: str, blocking: bool = True
    ) -> Finding:
        """The finding points at the change that is nearest to what was called."""
        changes = [impact.change for impact in self._find_impacts(kind, symbols)]
        changes = changes or self._session.slice.changes
        called = [change for change in changes if change.symbol.key == kind.entry]
        in_module = [change for change in changes if f"{change.symbol.module}:" == kind.entry]
        change = next(iter(called or in_module or changes), None)
        return Finding(
            id=id,
            kind=kind.note or kind.category,
            message=message,
            blocking=blocking,
            path=change and (change.new or change.symbol).path,
            line=change and change.line,
            symbol=kind.entry_name,
        )
