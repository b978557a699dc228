"""Turns the kinds of difference that the search saw into confirmed findings, and notes."""

from collections import Counter

from patchgate.core.models.evidence import Finding, Gap, Witness, finding_id
from patchgate.tasks.analysis.inputs.recorded import spread
from patchgate.tasks.analysis.slice import Focus
from patchgate.tasks.analysis.witness.scripts import Confirmer, run_script
from patchgate.tasks.gates.differential.comparing.demotion import NOTES
from patchgate.tasks.gates.differential.comparing.judge import (
    CATEGORIES,
    Difference,
    DifferenceKind,
)
from patchgate.tasks.gates.differential.comparing.places import Channel
from patchgate.tasks.gates.differential.findings.signatures import find_broken_signatures
from patchgate.tasks.gates.differential.in_place.comparison import InPlaceComparison
from patchgate.tasks.gates.differential.intent.declarations import Intent
from patchgate.tasks.gates.differential.replaying.paths import symbols_on
from patchgate.tasks.gates.differential.scripts.writer import ScriptWriter
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.searching.shrink import isolated, shrunk

GATE = "differential"
CRASH_GONE = "crash-gone"
"""The kind of a finding for a call that crashed on the base, and now returns."""
STEADINESS_SEEDS = range(2, 8)
MAX_WITNESSES = 16
SPARE_WITNESSES = 6
MAX_ENTRIES_PER_PATH = 2
MAX_NOTES = 4
MAX_SCRIPTS = 10


class Findings:
    def __init__(self, session: Session, confirmer: Confirmer, intent: Intent) -> None:
        self.found: dict[str, Finding] = {}
        self.gaps: list[Gap] = []
        self.by_focus: Counter[Focus] = Counter()
        self._session = session
        self._confirmer = confirmer
        self._intent = intent
        self._done: set[DifferenceKind] = set()
        self._considered: set[DifferenceKind] = set()
        self._without_witness: list[DifferenceKind] = []

    def confirm_differences(self) -> None:
        """Give a witness to each blocking kind that has come up since the last call."""
        kinds = [kind for kind in self._in_order() if kind not in self._considered]
        self._considered.update(kinds)
        most = min(MAX_WITNESSES, SPARE_WITNESSES + len(self._session.slice.foci))
        through: Counter[object] = Counter()
        for position, kind in enumerate(kinds):
            if len(self.found) >= most:
                self._add_rest(kinds[position:])
                break
            # Further callers of one changed path would only tell the same story again.
            path = kind._replace(entry="") if kind.branches else kind
            if through[path] < MAX_ENTRIES_PER_PATH:
                through[path] += self._confirm(kind)

    def compare_in_place(self, foci: list[Focus]) -> None:
        for seen, place, witness in InPlaceComparison(self._session, foci).find_witnesses(
            self._confirmer
        ):
            kind = DifferenceKind(seen.was.function, frozenset(), CATEGORIES[place.channel])
            declared_by = self._intent.declared_in_place(seen.test, seen.reached)
            self._add(kind, seen.reached, witness, [] if kind.category == "secret" else declared_by)

    def check_signatures(self) -> None:
        """A replayed call that is now refused tells the same story, and with real arguments."""
        witnessed = {
            finding.symbol
            for finding in self.found.values()
            if finding.witness and finding.witness.now == "raises TypeError"
        }
        for finding in find_broken_signatures(self._session, self._confirmer):
            if finding.symbol not in witnessed:
                self.found[finding.id] = finding

    def add_notes(self) -> None:
        kinds = {
            (kind.note, kind.entry): kind for kind in self._session.tally.examples if kind.note
        }
        for kind in sorted(kinds.values(), key=self._distance)[:MAX_NOTES]:
            difference = self._session.tally.smallest_first(kind)[0].difference
            if not difference.new.failed_before_call:
                told = ScriptWriter(difference, self._session.catalog.packages).text
                message = f"{told.call}: was {told.was}, now {told.now} ({NOTES[kind.note]})"
                id = finding_id(GATE, kind.note, kind.entry)
                self.found[id] = self._finding(
                    id, kind, symbols_on(kind.branches), message, blocking=False
                )

    def more_scripts(self) -> list[str]:
        """Shrunk witnesses tend to meet at one edge, even for patches that differ beyond it."""
        examples = self._session.tally.examples
        seen = (
            example.difference for kind in examples if not kind.note for example in examples[kind]
        )
        usable = {
            repr(one.case): one
            for one in seen
            if one.place.channel is not Channel.ENDS and not one.new.failed_before_call
        }
        chosen = spread(list(usable.values()), MAX_SCRIPTS)
        set_up = self._session.set_up
        return [
            ScriptWriter(one, self._session.catalog.packages, set_up).write_with_fixed_conditions()
            for one in chosen
        ]

    def _in_order(self) -> list[DifferenceKind]:
        """Next comes the kind that is least like those before it, then nearest and commonest."""
        examples = self._session.tally.examples
        kinds = [kind for kind in examples if not kind.note]
        kinds.sort(key=lambda k: (self._distance(k), len(k.branches), -len(examples[k])))
        told: Counter[object] = Counter()
        ordered = []
        while kinds and len(ordered) < 4 * MAX_WITNESSES:
            ordered.append(min(kinds, key=lambda k: _staleness(k, told)))
            kinds.remove(ordered[-1])
            told.update(_traits(ordered[-1]))
        return ordered + kinds

    def _distance(self, kind: DifferenceKind) -> int:
        name = _entry_name(kind).rpartition(".")[2]
        changed = {
            part
            for focus in self._session.slice.foci
            for part in focus.change.symbol.name.split(".")
        }
        return 0 if name in changed else 1

    def _confirm(self, kind: DifferenceKind) -> bool:
        comparison = self._session.comparison
        examples = self._session.tally.smallest_first(kind)
        found = isolated(examples, comparison)
        if found is None:
            # A hang that ends when it is given more time was only a slow call.
            if kind.category != "hang" and not comparison.saw_noise:
                self._add_gap(examples[0].difference)
            return False
        if found[0].kind in self._done:
            return False
        difference, example = found
        self._done.add(difference.kind)
        declared_by = self._intent.declared_by(difference.kind)
        stray = self._intent.stray(examples) if declared_by else []
        if stray:
            # Not shrunk, since it could drift toward the change that the tests do declare.
            difference, example = isolated(stray, comparison) or found
            declared_by = []
        small = difference if stray else shrunk(difference, comparison)
        for attempt in (small, difference) if small is not difference else (small,):
            if witness := self._write_witness(attempt, example.origin):
                symbols = symbols_on(attempt.kind.branches)
                id = self._add(attempt.kind, symbols, witness, declared_by)
                if self._is_crash_gone(attempt):
                    self.found[id] = self.found[id].model_copy(update={"kind": CRASH_GONE})
                return True
        if not (comparison.saw_noise and self._varies_on_the_base(small)):
            self._add_gap(small)
        return False

    def _write_witness(self, difference: Difference, origin: str) -> Witness | None:
        """Return a witness with the plainest script that shows the difference, if any does."""
        writer = ScriptWriter(difference, self._session.catalog.packages, self._session.set_up)
        # Where the base has been seen to vary, two runs that agree are not proof enough.
        more_seeds = len(STEADINESS_SEEDS) if self._session.comparison.saw_noise else 0
        call, was, now = writer.text
        for script in writer.write_variants():
            if (expected := self._confirmer.confirm(script, more_seeds)) is not None:
                return Witness(
                    call=call, was=was, now=now, script=script, expected=expected, origin=origin
                )
        return None

    def _is_crash_gone(self, difference: Difference) -> bool:
        """A handler that the patch adds has not fixed a crash, but hidden it."""
        old, new = difference.old, difference.new
        step = difference.calls_so_far[-1]
        has_crashed = self._session.comparison.judge.demotion.is_crash(step, old)
        return has_crashed and new.value is not None and not new.path.swallows

    def _varies_on_the_base(self, difference: Difference) -> bool:
        """Two runs of the base can agree by chance, as on the order of a small set."""
        script = ScriptWriter(
            difference, self._session.catalog.packages, self._session.set_up
        ).write_with_fixed_conditions()
        base = self._session.context.base
        return len({run_script(base, script, True, seed).stdout for seed in STEADINESS_SEEDS}) > 1

    def _add(
        self, kind: DifferenceKind, symbols: set[str], witness: Witness, declared_by: list[str]
    ) -> str:
        id = finding_id(GATE, kind.entry, sorted(kind.branches), kind.category, kind.detail)
        message = f"{witness.call}: was {witness.was}, now {witness.now}"
        intent = "declared" if declared_by else "unexplained"
        details = {"witness": witness, "intent": intent, "declared_by": declared_by}
        self.found[id] = self._finding(id, kind, symbols, message).model_copy(update=details)
        self.by_focus.update(self._foci(kind, symbols))
        return id

    def _add_rest(self, kinds: list[DifferenceKind]) -> None:
        """So that accepting the witnesses shown cannot let the others through unseen."""
        self._without_witness += kinds
        kinds = [kind for kind in self._without_witness if kind not in self._done]
        tests = [self._intent.declared_by(kind) for kind in kinds]
        examples = self._session.tally.examples
        declared = all(tests) and not self._intent.stray(
            [e for kind in kinds for e in examples[kind][:3]]
        )
        if kinds:
            names = ", ".join(list(dict.fromkeys(map(_entry_name, kinds)))[:8])
            id = finding_id(GATE, "more", self._session.context.patch.digest)
            self.found[id] = Finding(
                id=id,
                kind="more-differences",
                message=f"{len(kinds)} more kinds of difference were seen, through {names}",
                intent="declared" if declared else "unexplained",
                declared_by=sorted({test for found in tests for test in found}) if declared else [],
            )

    def _add_gap(self, difference: Difference) -> None:
        told = ScriptWriter(difference, self._session.catalog.packages).text
        cause = f"{told.call} was {told.was} and is now {told.now}, but a script did not show it."
        self.gaps.append(
            Gap(cause=cause, remedy="Make that call on both sides and compare by hand.")
        )

    def _foci(self, kind: DifferenceKind, symbols: set[str]) -> list[Focus]:
        foci = self._session.slice.foci
        own = [focus for focus in foci if focus.change.symbol.key in (*symbols, kind.entry)]
        return own or [f for f in foci if any(reader.key in symbols for reader in f.readers)]

    def _finding(
        self, id: str, kind: DifferenceKind, symbols: set[str], message: str, blocking: bool = True
    ) -> Finding:
        whole = self._session.slice
        changes = [focus.change for focus in self._foci(kind, symbols)] or whole.changes
        own = [c for c in changes if c.symbol.key == kind.entry]
        in_module = [c for c in changes if f"{c.symbol.module}:" == kind.entry]
        change = next(iter(own or in_module or changes), None)
        return Finding(
            id=id,
            kind=kind.note or kind.category,
            message=message,
            blocking=blocking,
            path=change and (change.new or change.symbol).path,
            line=change and change.line,
            symbol=_entry_name(kind),
        )


def _entry_name(kind: DifferenceKind) -> str:
    module, _, name = kind.entry.partition(":")
    return name or module


def _traits(kind: DifferenceKind) -> list[object]:
    symbols = frozenset(symbols_on(kind.branches) or [kind.entry])
    return [symbols, (symbols, kind.category, kind.detail), kind.entry, kind.branches]


def _staleness(kind: DifferenceKind, told: Counter[object]) -> tuple[bool, int]:
    traits = _traits(kind)
    return told[traits[0]] > 0, sum(told[trait] for trait in traits[1:])
