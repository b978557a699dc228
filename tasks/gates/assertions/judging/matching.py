"""Finds each check of the base among the candidate's, across the whole change.

Every look-up goes through an index and sees a few entries, so the cost is linear.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice

from patchgate.tasks.gates.assertions.judging.differences import KEPT, literals
from patchgate.tasks.gates.assertions.judging.hindrances import kind_of, new_hindrance
from patchgate.tasks.gates.assertions.judging.strength import counts_warnings, implies
from patchgate.tasks.gates.assertions.judging.verdicts import verdict
from patchgate.tasks.gates.assertions.judging.vocabulary import Vocabulary
from patchgate.tasks.gates.assertions.reading.claims import Claim
from patchgate.tasks.gates.assertions.reading.terms import TRUE, Term, walk
from patchgate.tasks.gates.assertions.reading.tests import Case, Test
from patchgate.tasks.gates.assertions.reading.trace import UNREACHABLE, Check, Condition

WINDOW = 12


@dataclass(eq=False)
class Entry:
    """A check in one case of one test. On the base's side it also holds its fate."""

    test: Test
    case: Case
    check: Check
    partner: "Entry | None" = None
    loss: str = KEPT
    hindrance: Condition | None = None

    @property
    def claim(self) -> Claim:
        return self.check.claim

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return (*self.case.conditions, *self.check.conditions)

    @cached_property
    def inputs(self) -> frozenset:
        return literals(self.claim.subject)


Key = Callable[[Entry], Hashable]


def _exact(entry: Entry) -> Hashable:
    return entry.claim.key


def _subject(entry: Entry) -> Hashable:
    return entry.claim.subject


def _question(entry: Entry) -> Hashable:
    return entry.claim.subject, entry.claim.relation


def _values(entry: Entry) -> Hashable:
    return entry.claim.relation, entry.claim.expected, entry.inputs


def _outline(entry: Entry) -> Hashable:
    """The same for two claims that differ only in arguments."""
    subject = entry.claim.subject
    names = frozenset(term.name for term in walk(subject) if term.kind in ("own", "attribute"))
    return entry.claim.relation, entry.claim.expected, names if subject.own else subject.last_name


_LOOSE_KEYS: tuple[Key, ...] = (
    _values,
    _question,
    _subject,
    lambda entry: entry.inputs,
    lambda entry: (entry.claim.relation, entry.claim.expected),
    lambda entry: entry.claim.relation,
    lambda entry: entry.claim.relation == "runs",
)


def obligations(test: Test) -> Iterator[Entry]:
    """The checks that can fail and, if none is about the project's code, the calls into it."""
    for case in test.cases:
        checks = [check for check in case.checks if _counts(check)]
        steps = [step for step in case.steps if _counts(step)]
        own_steps = [step for step in steps if step.claim.subject.own]
        if not any(check.claim.subject.own for check in checks):
            checks += [s for s in own_steps if not checks or _calls_the_project(s.claim.subject)]
        for check in checks or steps or case.steps[:1]:
            yield Entry(test, case, check)


def _calls_the_project(step: Term) -> bool:
    return step.kind == "call" and step.parts[0].own


def _counts(check: Check) -> bool:
    void = any(c == UNREACHABLE or c.kind == "expected" for c in check.conditions)
    return not void and check.claim != Claim("true", TRUE)


@dataclass
class Matching:
    """`old` and `new` are the tests that differ between the sides."""

    old: list[Test]
    new: list[Test]
    words: Vocabulary
    wanted: dict[Test, list[Entry]] = field(default_factory=dict)
    heirs: dict[Test, dict[Test, None]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.wanted = {test: list(obligations(test)) for test in self.old}
        self._open = [entry for entries in self.wanted.values() for entry in entries]
        cases = [(test, case) for test in self.new for case in test.cases]
        self._offers = [Entry(t, c, check) for t, c in cases for check in (*c.checks, *c.steps)]
        self._ids = {test.id for test in self.new}
        self._find_namesakes()
        self._pair(_exact, anywhere=False, lossy=False)
        self._pair(_exact, anywhere=True, lossy=False)
        self._share()
        self._pair(_exact, anywhere=False, lossy=True)
        self._pair(_exact, anywhere=True, lossy=True)
        self._imply()
        for key in _LOOSE_KEYS:
            self._pair(key, anywhere=False, lossy=False)
        for key in (_values, _outline):
            self._pair(key, anywhere=True, lossy=False)
        for key in _LOOSE_KEYS:
            self._pair(key, anywhere=False, lossy=True)
            if key in (_question, _subject):
                self._pair(key, anywhere=True, lossy=True)
        self._drop_strangers()

    def _drop_strangers(self) -> None:
        """A test elsewhere that shares only the name is no heir."""
        for test, heirs in self.heirs.items():
            entries = self.wanted[test]
            related = any(e.partner or e.claim.subject == TRUE for e in entries)
            if entries and not related and all(heir.id != test.id for heir in heirs):
                heirs.clear()

    def _find_namesakes(self) -> None:
        """The test with the same id, or else the one new test that ends the same way."""
        by_id, known = {test.id: test for test in self.new}, {test.id for test in self.old}
        endings: dict[Hashable, list[Test]] = defaultdict(list)
        for test in self.new:
            for ending in _endings(test) if test.id not in known else ():
                endings[ending].append(test)
        for test in self.old:
            unique = (endings[e][0] for e in _endings(test) if len(endings[e]) == 1)
            heir = by_id.get(test.id) or next(unique, None)
            self.heirs[test] = {heir: None} if heir else {}

    def _pair(self, key: Key, *, anywhere: bool, lossy: bool) -> None:
        """Gives each open check a free offer with the same key, from its heirs or from anywhere."""
        self._open = [entry for entry in self._open if entry.partner is None]
        index: dict[Hashable, deque[Entry]] = defaultdict(deque)
        for offer in self._offers if self._open else ():
            if offer.partner is None:
                index[None if anywhere else offer.test, key(offer)].append(offer)
        for entry in self._open:
            if anywhere and key is _outline and entry.test.id in self._ids:
                continue
            heirs = islice(self.heirs[entry.test], WINDOW)
            for scope in (None,) if anywhere else tuple(heirs):
                if (offers := index.get((scope, key(entry)))) and self._take(entry, offers, lossy):
                    break

    def _take(self, entry: Entry, offers: deque[Entry], lossy: bool) -> bool:
        for offer in tuple(islice(offers, WINDOW)):
            loss = verdict(entry.claim, offer.claim, self.words)
            if loss is None or (loss and (not lossy or UNREACHABLE in offer.conditions)):
                continue
            hindrance = new_hindrance(entry.conditions, offer.conditions, entry.claim, self.words)
            if hindrance and not lossy:
                continue
            offers.remove(offer)
            offer.partner, entry.hindrance = entry, hindrance
            entry.loss = kind_of(hindrance) if hindrance else loss
            self._settle(entry, offer)
            return True
        return False

    def _settle(self, entry: Entry, offer: Entry) -> None:
        entry.partner = offer
        self.heirs[entry.test][offer.test] = None

    def _share(self) -> None:
        """Tests, or rows, that were merged may now make a check once that each made before."""
        made: dict[Hashable, Entry] = {}
        for offer in self._offers:
            made.setdefault((offer.test, offer.claim.key), offer)
        served = {(e.case, e.partner) for es in self.wanted.values() for e in es if e.partner}
        twins = {(case, offer.claim.key) for case, offer in served}
        for entry in self._open:
            if entry.partner or (entry.case, entry.claim.key) in twins:
                continue
            for heir in tuple(islice(self.heirs[entry.test], WINDOW)):
                offer = made.get((heir, entry.claim.key))
                if offer and _prepared_alike(entry, offer) and self._unhindered(entry, offer):
                    self._settle(entry, offer)
                    break

    def _imply(self) -> None:
        """One new and stronger check may stand for several old ones."""
        self._open = [entry for entry in self._open if entry.partner is None]
        index: dict[Hashable, list[Entry]] = defaultdict(list)
        for offer in self._offers if self._open else ():
            for part in islice(walk(offer.claim.subject), WINDOW) if not offer.partner else ():
                index[offer.test, part].append(offer)
                if part is offer.claim.subject and part.own:
                    index[None, part].append(offer)
        for offer in self._offers if self._open else ():
            if offer.claim.relation == "warns" and not offer.partner:
                index[offer.test, "warns"].append(offer)
        used = []
        for entry in self._open:
            scopes = [*islice(self.heirs[entry.test], WINDOW)] or [None]
            parts = [part for part in islice(walk(entry.claim.subject), 4) if not part.literal]
            parts = [*parts, "warns"] if counts_warnings(entry.claim) else parts
            offers = (o for s in scopes for p in parts for o in index.get((s, p), ())[:WINDOW])
            for offer in offers:
                if implies(offer.claim, entry.claim, self.words) and self._unhindered(entry, offer):
                    self._settle(entry, offer)
                    used.append((entry, offer))
                    break
        for entry, offer in used:
            offer.partner = entry

    def _unhindered(self, entry: Entry, offer: Entry) -> bool:
        return new_hindrance(entry.conditions, offer.conditions, entry.claim, self.words) is None


def _endings(test: Test) -> list[Hashable]:
    path, _, names = test.id.partition("::")
    return [names, (path, test.name), test.name]


def _prepared_alike(entry: Entry, offer: Entry) -> bool:
    """Equal claims about a thing say the same only if the same was done to it."""
    return entry.case.actions <= offer.case.actions
