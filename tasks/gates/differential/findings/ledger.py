"""Holds the findings of one comparison, with one finding for each cause."""

from collections import Counter
from collections.abc import Iterable, Sequence

from patchgate.core.models.evidence import Finding, Gap, Sighting, Witness, finding_id
from patchgate.tasks.analysis.slice import Impact, Slice
from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.gates.differential.comparing.demotion import NOTES
from patchgate.tasks.gates.differential.comparing.judge import MISSING_NAME, DifferenceKind
from patchgate.tasks.gates.differential.comparing.new_members import NEW_MEMBER
from patchgate.tasks.gates.differential.comparing.turns import CRASHES, REFUSES
from patchgate.tasks.gates.differential.intent.declarations import Declaration
from patchgate.tasks.gates.differential.replaying.paths import select_new_lines, symbols_on
from patchgate.tasks.gates.differential.scripts.writer import WitnessText

GATE = "differential"
MAX_SIGHTINGS = 5
MAX_NOTES = 4
MAX_ALIKE = 2
MAX_WITNESSES = 16
SPARE_WITNESSES = 6
"""A report has room for one unexplained finding for each change, and for this many more."""


def make_unexplained(
    id: str, kind: str, witness: Witness, change: Change, symbol: str | None
) -> Finding:
    """This is for a witness that does not come from the search, and that no test declares."""
    return Finding(
        id=id,
        kind=kind,
        message=f"{witness.call}: was {witness.was}, now {witness.now}",
        path=change.symbol.path,
        line=change.line,
        symbol=symbol,
        witness=witness,
        intent="unexplained",
    )


class Ledger:
    def __init__(
        self,
        patch_slice: Slice,
        failing_tests: Sequence[str] = (),
        tests_of_new_members: Sequence[str] = (),
    ) -> None:
        """`failing_tests` are those that the patch brings, and that do not pass with it."""
        self.found: dict[str, Finding] = {}
        """By id."""
        self.gaps: list[Gap] = []
        """Differences that were seen, and that no script confirmed."""
        self.by_impact: Counter[Impact] = Counter()
        """How many differences each change caused."""
        self.unexplained: set[Impact] = set()
        """The changes that caused a difference which no test declares."""
        self._slice = patch_slice
        self._tests_of_new_members = list(tests_of_new_members)
        self._why_undeclared = (
            f"no passing new test pins this change, and {failing_tests[0]} fails"
            if failing_tests
            else None
        )
        self._kinds: dict[str, DifferenceKind] = {}

    def has_room_for(self, kind: DifferenceKind) -> bool:
        """Names that are gone are counted apart, so that they crowd out no other witness."""
        room = min(MAX_WITNESSES, SPARE_WITNESSES + len(self._slice.impacts))
        is_name = kind.category == MISSING_NAME
        rivals = (one for one in self.found.values() if (one.kind == MISSING_NAME) == is_name)
        return sum(finding.intent == "unexplained" for finding in rivals) < room

    def has_witness_for(self, kind: DifferenceKind) -> bool:
        """Tell whether each change that it ran has an unexplained finding already."""
        impacts = self._find_impacts(kind, symbols_on(kind.branches))
        return bool(impacts) and self.unexplained.issuperset(impacts)

    def find_cause(self, kind: DifferenceKind, tests: list[str]) -> Finding | None:
        """Return the finding that already tells this story. `tests` are those that declare it."""
        for id, known in self._kinds.items():
            finding = self.found[id]
            if tests and finding.declared_by:
                if kind.branches & known.branches or set(tests) & set(finding.declared_by):
                    return finding
            elif not (tests or finding.declared_by) and self._share_a_cause(known, kind):
                return finding
        # One rewritten function has many paths. Each new refusal or crash may be its own fault.
        alike = [
            self.found[id]
            for id, known in self._kinds.items()
            if _describe_shape(known) == _describe_shape(kind) and not self.found[id].declared_by
        ]
        is_loss = kind.turn.startswith((CRASHES, REFUSES))
        is_enough = len(alike) >= MAX_ALIKE and bool(kind.branches) and not (tests or is_loss)
        return alike[0] if is_enough else None

    def add_beneath(
        self, finding: Finding, kind: DifferenceKind, text: WitnessText, tests: list[str]
    ) -> None:
        """Keep the first sighting through each entry point, and then others while there is room."""
        seen = [*finding.also_seen, Sighting(symbol=kind.entry_name, **text._asdict())]
        seen = [
            one for one in dict.fromkeys(seen) if not finding.message.startswith(f"{one.call}:")
        ]
        firsts = {one.symbol: one for one in reversed(seen) if one.symbol != finding.symbol}
        seen.sort(key=lambda one: one not in firsts.values())
        declared_by = list(dict.fromkeys([*finding.declared_by, *tests]))
        update = {"also_seen": seen[:MAX_SIGHTINGS], "declared_by": declared_by}
        self.found[finding.id] = finding.model_copy(update=update)
        self._count(kind, symbols_on(kind.branches), tests)

    def add(
        self,
        kind: DifferenceKind,
        witness: Witness | WitnessText,
        declaration: Declaration,
        symbols: Iterable[str] = (),
        shown_as: str = "",
    ) -> None:
        """`symbols` are the functions whose changed lines ran, if `kind` has no path."""
        id = finding_id(GATE, kind.entry, sorted(kind.branches), kind.category, kind.detail)
        if id in self.found:
            id = finding_id(GATE, id, kind.turn, bool(declaration.tests))
        ran = {*symbols, *symbols_on(kind.branches)}
        more = {
            "kind": shown_as or kind.category,
            "witness": witness if isinstance(witness, Witness) else None,
            "intent": "declared" if declaration.tests else "unexplained",
            "declared_by": declaration.tests,
            "unlike_declared": declaration.unlike
            or (None if declaration.tests else self._why_undeclared),
        }
        message = f"{witness.call}: was {witness.was}, now {witness.now}"
        self.found[id] = self._make_finding(id, kind, ran, message).model_copy(update=more)
        self._kinds[id] = kind
        self._count(kind, ran, declaration.tests)

    def add_declared(self, kind: DifferenceKind, text: WitnessText, tests: list[str]) -> None:
        """Add an intended change that needs no script, beneath its cause if that is known."""
        if cause := self.find_cause(kind, tests):
            self.add_beneath(cause, kind, text, tests)
        else:
            self.add(kind, text, Declaration(tests))

    def add_note(self, kind: DifferenceKind, text: WitnessText) -> None:
        """Add a difference that does not block, if there is room. No script confirms it."""
        if kind.note == NEW_MEMBER:
            self.add_declared(kind._replace(note=""), text, self._tests_of_new_members)
            return
        id = finding_id(GATE, kind.note, kind.entry)
        notes = sum(not finding.blocking for finding in self.found.values())
        if id not in self.found and notes < MAX_NOTES:
            message = f"{text.call}: was {text.was}, now {text.now} ({NOTES[kind.note]})"
            note = self._make_finding(id, kind, symbols_on(kind.branches), message)
            self.found[id] = note.model_copy(update={"blocking": False})

    def _share_a_cause(self, known: DifferenceKind, kind: DifferenceKind) -> bool:
        """The same lines may hold two faults. One entry point tells them apart by their shapes."""
        if known.category == kind.category == MISSING_NAME:
            if self._find_definition(known) == self._find_definition(kind):
                return True
            owner, other = (one.entry_name.partition(".")[0] for one in (known, kind))
            module = kind.entry.partition(":")[0]
            return owner == other and not self._slice.candidate.find(f"{module}:{owner}")
        if "secret" in (known.category, kind.category) and known.category != kind.category:
            return False
        # Inputs that used to fail in other ways, or not at all, now stop at one new refusal.
        if known.new_error and (known.new_error, known.branches) == (kind.new_error, kind.branches):
            return bool(kind.branches) or known.entry == kind.entry
        if known.turn.startswith(CRASHES) or kind.turn.startswith(CRASHES):
            are_both = known.turn.startswith(CRASHES) and kind.turn.startswith(CRASHES)
            is_same_error = known.turn == kind.turn and bool(known.branches & kind.branches)
            return is_same_error or (
                are_both and bool(kind.branches) and known.branches == kind.branches
            )
        is_same_shape = (known.category, known.detail, known.turn) == (
            kind.category,
            kind.detail,
            kind.turn,
        )
        if not (known.branches and kind.branches):
            # A call that was compared in place has no path, so its function stands for one.
            return is_same_shape and not known.branches and known.entry == kind.entry
        if known.branches == kind.branches:
            return is_same_shape or known.entry != kind.entry
        # A refusal ends a call. One that reaches further functions was refused by another check.
        entered = [symbols_on(select_new_lines(one.branches)) for one in (known, kind)]
        if kind.turn == REFUSES and kind.entry == known.entry and entered[0] != entered[1]:
            return False
        # A call that runs all the lines of a known fault, and others too, differs by that fault.
        return is_same_shape and known.branches < kind.branches

    def _find_definition(self, kind: DifferenceKind) -> str:
        """Return the entry's key, or for an inherited method that is gone, the key that it had."""
        base = self._slice.base
        owner_key, _, member = kind.entry.rpartition(".")
        heir = base.find(owner_key) if ":" in owner_key and not base.find(kind.entry) else None
        gone = (one.old for one in self._slice.changes if one.old and not one.new)
        for symbol in gone if heir else ():
            owner = base.owner(symbol)
            if symbol.member == member and owner and heir in base.family(owner):
                return symbol.key
        return kind.entry

    def _count(self, kind: DifferenceKind, symbols: set[str], tests: list[str]) -> None:
        impacts = self._find_impacts(kind, symbols)
        self.by_impact.update(impacts)
        self.unexplained.update([] if tests else impacts)

    def _find_impacts(self, kind: DifferenceKind, symbols: set[str]) -> list[Impact]:
        """Return the changes that the call ran, or else those that the code it ran reads."""
        impacts = self._slice.impacts
        ran = [impact for impact in impacts if impact.change.symbol.key in (*symbols, kind.entry)]
        return ran or [
            impact for impact in impacts if any(reader.key in symbols for reader in impact.readers)
        ]

    def _make_finding(
        self, id: str, kind: DifferenceKind, symbols: set[str], message: str
    ) -> Finding:
        """The finding points at the change that is nearest to what was called."""
        changes = [impact.change for impact in self._find_impacts(kind, symbols)]
        changes = changes or self._slice.changes
        defined = self._find_definition(kind)
        called = [change for change in changes if change.symbol.key == defined]
        in_module = [change for change in changes if f"{change.symbol.module}:" == kind.entry]
        change = next(iter(called or in_module or changes), None)
        return Finding(
            id=id,
            kind=kind.note or kind.category,
            message=message,
            path=change and (change.new or change.symbol).path,
            line=change and change.line,
            symbol=kind.entry_name,
        )


def _describe_shape(kind: DifferenceKind) -> tuple[object, ...]:
    return symbols_on(kind.branches), kind.category, kind.turn
