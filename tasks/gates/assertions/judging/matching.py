"""Pairs each check of the base with the candidate's check that took its place.

Checks are matched across the whole patch, so tests may be renamed, moved, split and merged. Each
pass looks up the unmatched checks in an index, and tries only a few of the new checks that it
finds there. The cost is therefore linear in the number of checks.
"""

import ast
from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property
from itertools import islice

from patchgate.core.models.evidence import REWRITTEN
from patchgate.tasks.analysis.testcode.interpreter.trace import UNREACHABLE, Check, Condition
from patchgate.tasks.analysis.testcode.symbolic.claims import Claim
from patchgate.tasks.analysis.testcode.symbolic.terms import TRUE, Term, walk
from patchgate.tasks.analysis.testcode.tracing import TracedCase, TracedTest
from patchgate.tasks.gates.assertions.judging.claim_changes import judge_claim_change
from patchgate.tasks.gates.assertions.judging.differences import KEPT, find_literals
from patchgate.tasks.gates.assertions.judging.guards import find_new_guard, get_finding_kind
from patchgate.tasks.gates.assertions.judging.labels import is_relabelled
from patchgate.tasks.gates.assertions.judging.serializing import read_serialized_equality
from patchgate.tasks.gates.assertions.judging.source_changes import SourceChanges
from patchgate.tasks.gates.assertions.judging.strength import counts_warnings, implies

MAX_TRIED = 12
"""How many successors, and how many new checks under one key, are tried for an old check."""
MAX_SUBJECT_PARTS = 4
"""How many parts of an old subject are used to look for a stronger check."""


@dataclass(eq=False)
class PlacedCheck:
    """A check in one case of one test."""

    test: TracedTest
    case: TracedCase
    check: Check
    partner: "PlacedCheck | None" = None
    """The check on the other side that this one is matched with."""
    loss: str = KEPT
    """For an old check with a partner: the kind of what the partner no longer asks."""
    guard: Condition | None = None
    """For an old check: the new condition that can keep its partner from failing."""
    lookalike: "PlacedCheck | None" = None
    """For an old check without a partner: a new check that is written alike but means another."""

    @property
    def claim(self) -> Claim:
        return self.check.claim

    @cached_property
    def conditions(self) -> tuple[Condition, ...]:
        return (*self.case.conditions, *self.check.conditions)

    @cached_property
    def inputs(self) -> frozenset[Term]:
        return find_literals(self.claim.subject)


Key = Callable[[PlacedCheck], Hashable]
"""Two checks with equal keys may be partners. `judge_claim_change` then decides if they are."""


def _by_claim(check: PlacedCheck) -> Hashable:
    return check.claim.key


def _by_values(check: PlacedCheck) -> Hashable:
    """Finds `fee(10) == 5` in `cost(10) == 5`."""
    return check.claim.relation, check.claim.expected, check.inputs


def _by_subject_and_relation(check: PlacedCheck) -> Hashable:
    """Finds `fee(10) == 5` in `fee(10) == 6`."""
    return check.claim.subject, check.claim.relation


def _by_subject(check: PlacedCheck) -> Hashable:
    """Finds `fee(10) == 5` in `fee(10) > 0`."""
    return check.claim.subject


def _by_inputs(check: PlacedCheck) -> Hashable:
    """Finds `fee(10) == 5` in `round(fee(10)) > 0`."""
    return check.inputs


def _by_expectation(check: PlacedCheck) -> Hashable:
    """Finds `fee(10) == 5` in `fee(11) == 5`."""
    return check.claim.relation, check.claim.expected


def _by_relation(check: PlacedCheck) -> Hashable:
    """Finds `fee(10) == 5` in `fee(11) == 6`."""
    return check.claim.relation


def _by_being_a_step(check: PlacedCheck) -> Hashable:
    """Finds any assertion in any other, and any bare step in any other."""
    return check.claim.relation == "runs"


def _by_all_but_arguments(check: PlacedCheck) -> Hashable:
    """Finds `fee(10) == 5` in `fee(10, rush=False) == 5`, but not in `cost(10) == 5`."""
    claim = check.claim
    if not claim.subject.from_project:
        return claim.relation, claim.expected, claim.subject.last_name
    names = (term.name for term in walk(claim.subject) if term.kind in ("own", "attribute"))
    return claim.relation, claim.expected, frozenset(names)


_KEYS_FROM_NARROW_TO_WIDE: tuple[Key, ...] = (
    _by_values,
    _by_subject_and_relation,
    _by_subject,
    _by_inputs,
    _by_expectation,
    _by_relation,
    _by_being_a_step,
)


@dataclass(frozen=True)
class Fate:
    """What became of one of the base's tests."""

    test: TracedTest
    checks: list[PlacedCheck]
    """Its checks, each with its partner and its loss."""
    successors: list[TracedTest]
    """The candidate's tests that have its name or took over one of its checks."""


def match_tests(old: list[TracedTest], new: list[TracedTest], source: SourceChanges) -> list[Fate]:
    """Return the fate of each old test. `old` and `new` hold only the tests that differ.

    A match is never undone, and most use up the new check. So the order of the passes matters: a
    doubtful match must not take a check that a surer one needs. Otherwise swapping the two lines
    `fee(10) == 5` and `fee(99) == 0` would be reported as two rewritten assertions. Hence:

    - identical claims come before similar ones;
    - matches that lose nothing come before matches that become findings;
    - a test's successors come before other tests;
    - narrow keys come before wide ones.

    Every match adds the new check's test to the successors, which the later passes search.
    """
    matcher = _Matcher(old, new, source)

    # 1. The same claim, as able to fail as before.
    matcher.pair(_by_claim)
    matcher.pair(_by_claim, in_any_test=True)
    matcher.share_merged_checks()

    # 2. The same claim, under a new guard.
    matcher.pair(_by_claim, allow_loss=True)
    matcher.pair(_by_claim, allow_loss=True, in_any_test=True)

    # 3. Another claim that asks no less.
    matcher.pair_with_stronger_checks()
    for key in _KEYS_FROM_NARROW_TO_WIDE:
        matcher.pair(key)
    matcher.pair(_by_values, in_any_test=True)
    matcher.pair(_by_all_but_arguments, in_any_test=True, only_if_test_is_gone=True)

    # 4. A claim that asks less. The check is lost either way, but a partner lets the finding say
    # how. In an unrelated test, only the very same subject is evidence of an edit.
    for key in _KEYS_FROM_NARROW_TO_WIDE:
        matcher.pair(key, allow_loss=True)
        if key in (_by_subject_and_relation, _by_subject):
            matcher.pair(key, allow_loss=True, in_any_test=True)

    matcher.excuse_new_labels()
    matcher.drop_name_only_matches()
    matcher.find_lookalikes()
    return [Fate(test, matcher.old_checks[test], list(matcher.successors[test])) for test in old]


class _Matcher:
    def __init__(self, old: list[TracedTest], new: list[TracedTest], source: SourceChanges) -> None:
        self.old_checks = {test: list(_list_required_checks(test)) for test in old}
        self.successors = _find_namesakes(old, new)
        self._source = source
        self._new_ids = {test.id for test in new}
        self._new_checks = [
            PlacedCheck(test, case, check)
            for test in new
            for case in test.cases
            for check in (*case.checks, *_list_implied_checks(case), *case.steps)
        ]
        self._unmatched = [check for checks in self.old_checks.values() for check in checks]

    def pair(
        self,
        key: Key,
        *,
        in_any_test: bool = False,
        allow_loss: bool = False,
        only_if_test_is_gone: bool = False,
    ) -> None:
        """Give each unmatched old check an unused new check with the same key, if one fits."""
        if not self._refresh_unmatched():
            return
        index: dict[tuple[TracedTest | None, Hashable], deque[PlacedCheck]] = defaultdict(deque)
        for new in self._new_checks:
            if new.partner is None:
                index[None if in_any_test else new.test, key(new)].append(new)
        for old in self._unmatched:
            if only_if_test_is_gone and old.test.id in self._new_ids:
                continue
            for test in [None] if in_any_test else self._list_first_successors(old):
                similar = index.get((test, key(old)))
                if similar and self._take_first_fit(old, similar, allow_loss=allow_loss):
                    break

    def _take_first_fit(
        self, old: PlacedCheck, similar: deque[PlacedCheck], *, allow_loss: bool
    ) -> bool:
        for new in tuple(islice(similar, MAX_TRIED)):
            loss = judge_claim_change(old.claim, new.claim, self._source)
            if loss is None or (loss and (not allow_loss or UNREACHABLE in new.conditions)):
                continue
            guard = self._find_new_guard(old, new)
            if guard and not allow_loss:
                continue
            similar.remove(new)
            new.partner = old
            old.guard = guard
            old.loss = get_finding_kind(guard) if guard else loss
            self._record(old, new)
            return True
        return False

    def excuse_new_labels(self) -> None:
        """A case that only stores and looks up other words has lost nothing."""
        has_new_labels = cache(lambda old, new: is_relabelled(old, new, self._source))
        for checks in self.old_checks.values():
            for old in checks:
                is_rewritten = old.loss in (REWRITTEN, "input-rewritten")
                if is_rewritten and old.partner and has_new_labels(old.case, old.partner.case):
                    old.loss = KEPT

    def share_merged_checks(self) -> None:
        """Let one new check stand for the same check in several tests or rows that were merged."""
        by_claim: dict[tuple[TracedTest, bytes], PlacedCheck] = {}
        for new in self._new_checks:
            by_claim.setdefault((new.test, new.claim.key), new)
        # A case that made a check twice, as before and after an action, must still make it twice.
        matched_in_case = {
            (old.case, old.partner.claim.key)
            for checks in self.old_checks.values()
            for old in checks
            if old.partner
        }
        for old in self._refresh_unmatched():
            if (old.case, old.claim.key) in matched_in_case:
                continue
            for test in self._list_first_successors(old):
                new = by_claim.get((test, old.claim.key))
                # Equal claims about an object say the same only if the same was done to it.
                if (
                    new
                    and old.case.actions <= new.case.actions
                    and not self._find_new_guard(old, new)
                ):
                    self._record(old, new)
                    break

    def pair_with_stronger_checks(self) -> None:
        """Let one new check stand for several old ones that it implies.

        For example, `tags(1) == ["a"]` implies both `len(tags(1)) == 1` and `"a" in tags(1)`.
        """
        if not self._refresh_unmatched():
            return
        index = self._index_by_subject_parts()
        pairs = []
        for old in self._unmatched:
            outer_parts = islice(walk(old.claim.subject), MAX_SUBJECT_PARTS)
            parts: list[Term | str] = [part for part in outer_parts if not part.literal]
            if counts_warnings(old.claim):
                parts.append("warns")
            related = (
                new
                for test in self._list_first_successors(old) or [None]
                for part in parts
                for new in index.get((test, part), [])[:MAX_TRIED]
            )
            for new in related:
                is_stronger = implies(new.claim, old.claim, self._source)
                if is_stronger and not self._find_new_guard(old, new):
                    self._record(old, new)
                    pairs.append((old, new))
                    break
        for old, new in pairs:
            new.partner = old

    def _index_by_subject_parts(
        self,
    ) -> dict[tuple[TracedTest | None, Term | str], list[PlacedCheck]]:
        """Index the unused new checks. The test None holds whole subjects from every test."""
        index = defaultdict(list)
        for new in self._new_checks:
            if new.partner:
                continue
            for part in islice(walk(new.claim.subject), MAX_TRIED):
                index[new.test, part].append(new)
            if new.claim.subject.from_project:
                index[None, new.claim.subject].append(new)
            if new.claim.relation == "warns":
                index[new.test, "warns"].append(new)
        return index

    def drop_name_only_matches(self) -> None:
        """A test elsewhere is not a successor if it shares the name but none of the checks."""
        for test, successors in self.successors.items():
            checks = self.old_checks[test]
            is_related = any(check.partner or check.claim.subject == TRUE for check in checks)
            if checks and not is_related and all(each.id != test.id for each in successors):
                successors.clear()

    def find_lookalikes(self) -> None:
        """Note the lost checks whose statement is still there, so that a finding can say so."""
        if not self._refresh_unmatched():
            return
        dump = cache(_dump_statement)
        unused: dict[tuple[TracedTest, str, str], PlacedCheck] = {}
        for new in self._new_checks:
            if not new.partner and UNREACHABLE not in new.conditions:
                unused.setdefault((new.test, new.claim.relation, dump(new.check.statement)), new)
        for old in self._unmatched:
            if text := dump(old.check.statement):
                keys = (
                    (each, old.claim.relation, text) for each in self._list_first_successors(old)
                )
                old.lookalike = next((unused[key] for key in keys if key in unused), None)

    def _refresh_unmatched(self) -> list[PlacedCheck]:
        self._unmatched = [check for check in self._unmatched if check.partner is None]
        return self._unmatched

    def _list_first_successors(self, old: PlacedCheck) -> list[TracedTest]:
        return list(islice(self.successors[old.test], MAX_TRIED))

    def _find_new_guard(self, old: PlacedCheck, new: PlacedCheck) -> Condition | None:
        return find_new_guard(old.conditions, new.conditions, old.claim, self._source)

    def _record(self, old: PlacedCheck, new: PlacedCheck) -> None:
        old.partner = new
        self.successors[old.test][new.test] = None


def _dump_statement(statement: ast.stmt | None) -> str:
    """Return a text that is equal for statements written alike, or none if there is no telling."""
    try:
        return ast.dump(statement) if statement else ""
    except (RecursionError, ValueError):
        return ""


def _list_implied_checks(case: TracedCase) -> Iterator[Check]:
    for check in case.checks:
        yield from (replace(check, claim=claim) for claim in read_serialized_equality(check.claim))


def _list_required_checks(test: TracedTest) -> Iterator[PlacedCheck]:
    """Yield what the candidate must still ask: the checks of a base test that can fail.

    If no assertion is about the project's code, the test's calls into the project count as well,
    since it asks that they do not raise.
    """
    for case in test.cases:
        checks = [check for check in case.checks if _can_fail(check)]
        steps = [step for step in case.steps if _can_fail(step)]
        project_steps = [step for step in steps if step.claim.subject.from_project]
        if not checks:
            checks = project_steps
        elif not any(check.claim.subject.from_project for check in checks):
            checks += [step for step in project_steps if _calls_the_project(step.claim.subject)]
        for check in checks or steps or case.steps[:1]:
            yield PlacedCheck(test, case, check)


def _calls_the_project(step: Term) -> bool:
    return step.kind == "call" and step.parts[0].from_project


def _can_fail(check: Check) -> bool:
    if any(each == UNREACHABLE or each.kind == "expected" for each in check.conditions):
        return False
    return check.claim != Claim("true", TRUE)


def _find_namesakes(
    old: list[TracedTest], new: list[TracedTest]
) -> dict[TracedTest, dict[TracedTest, None]]:
    """Start each old test's successors, an ordered set, with the test that has its name.

    That is the test with the same id, or else the only new test whose id has a part in common.
    """
    new_by_id = {test.id: test for test in new}
    old_ids = {test.id for test in old}
    added: dict[Hashable, list[TracedTest]] = defaultdict(list)
    for test in new:
        if test.id not in old_ids:
            for partial_id in _list_partial_ids(test):
                added[partial_id].append(test)
    successors = {}
    for test in old:
        unique = (added[each][0] for each in _list_partial_ids(test) if len(added[each]) == 1)
        namesake = new_by_id.get(test.id) or next(unique, None)
        successors[test] = {namesake: None} if namesake else {}
    return successors


def _list_partial_ids(test: TracedTest) -> list[Hashable]:
    """Return what stays of an id when the test moves to another file, another class, or both."""
    path, _, names = test.id.partition("::")
    return [names, (path, test.name), test.name]
