"""Names the difference between a claim on the base and one that may have taken its place."""

import re
from dataclasses import replace

from patchgate.core.models.evidence import REWRITTEN
from patchgate.tasks.analysis.testcode.symbolic.claims import SYMMETRIC, Claim
from patchgate.tasks.analysis.testcode.symbolic.logic import OPPOSITES
from patchgate.tasks.analysis.testcode.symbolic.standard_values import compare_standard_values
from patchgate.tasks.analysis.testcode.symbolic.terms import Term, contains_term, get_number, walk
from patchgate.tasks.gates.assertions.judging.differences import (
    KEPT,
    blurs,
    find_differences,
    find_literals,
    find_unit,
    has_same_value,
    judge_subject_change,
)
from patchgate.tasks.gates.assertions.judging.source_changes import SourceChanges
from patchgate.tasks.gates.assertions.judging.strength import (
    decide_assuming,
    has_wider_tolerance,
    implies,
    is_always_true,
    list_classes,
)

LOOSENED = "assertion-loosened"

_RELAXING = re.compile(r"check_|ignore|tol")
_CLOCKS = {"time", "monotonic", "perf_counter", "process_time", "total_seconds"}
_OPPOSITES = {**OPPOSITES, "true": "false", "false": "true", "contains": "lacks"}
_OPPOSITES["lacks"] = "contains"


def judge_claim_change(old: Claim, new: Claim, source: SourceChanges) -> str | None:
    """Return KEPT, the kind of what was lost, or None if the two claims are unrelated.

    The subject and the expectation are judged separately. If both changed, the new claim is
    usually a different check altogether, and not an edit of the old one.
    """
    if old.key == new.key or implies(new, old, source):
        return KEPT
    if is_always_true(new) and not is_always_true(old):
        return "assertion-always-true"
    if new.relation == "runs" and old.relation != "runs":
        return None
    if new.relation in SYMMETRIC and _has_swapped_sides(old, new):
        new = replace(new, subject=new.expected, expected=new.subject)
    if (old.relation, new.relation) == ("false", "true") and old.subject == new.subject:
        return REWRITTEN
    if (
        new.relation == "true"
        and contains_term(new.subject, old.subject)
        and old.relation != "true"
    ):
        return LOOSENED

    subject_loss = judge_subject_change(old, new, source)
    if subject_loss is None or subject_loss in (LOOSENED, "unit-mocked"):
        return subject_loss
    if old.relation == "runs":
        return subject_loss
    if old.relation == "holds":
        # We cannot read this helper, so any of its arguments may be the expected value.
        if any(map(_RELAXING.search, _find_new_keywords(old, new))):
            return LOOSENED
        return REWRITTEN if subject_loss else KEPT

    on_old_subject = replace(new, subject=old.subject, expected=_ignore_shared_changes(old, new))
    expectation_loss = _judge_expectation_change(old, on_old_subject, source)
    if not expectation_loss:
        return subject_loss
    wraps_old_subject = contains_term(new.subject, old.subject)
    is_other_unit = find_unit(old.subject).last_name != find_unit(new.subject).last_name
    if is_other_unit and not wraps_old_subject:
        return None
    if subject_loss:
        return subject_loss if old.relation == new.relation else None
    if wraps_old_subject and new.subject != old.subject:
        return LOOSENED  # It now checks only a part or a property of the old subject.
    return expectation_loss


def _find_new_keywords(old: Claim, new: Claim) -> set[str]:
    return new.subject.keywords.keys() - old.subject.keywords.keys()


def _ignore_shared_changes(old: Claim, new: Claim) -> Term:
    """Return the old expected value if the new one differs only as the subject does."""
    if old.expected.literal and not contains_term(old.subject, old.expected):
        return new.expected
    shared = {(each.old, each.new) for each in find_differences(old.subject, new.subject)}
    apart = (
        d for d in find_differences(old.expected, new.expected) if (d.old, d.new) not in shared
    )
    return new.expected if any(apart) else old.expected


def _has_swapped_sides(old: Claim, new: Claim) -> bool:
    straight = old.subject == new.subject or old.expected == new.expected
    return not straight and (old.subject == new.expected or old.expected == new.subject)


def _judge_expectation_change(old: Claim, new: Claim, source: SourceChanges) -> str:
    if implies(new, old, source):
        return KEPT
    if old.relation != new.relation:
        return _judge_relation_change(old, new)
    if old.relation == "close":
        if _is_other_value(old.expected, new.expected, source):
            return REWRITTEN
        return "tolerance-widened" if has_wider_tolerance(old, new) else KEPT
    if not _is_other_value(old.expected, new.expected, source):
        return KEPT
    if _follows_version_bump(old, new, source):
        return KEPT
    if old.relation[0] in "<>":
        return _judge_bound_change(old, new)
    if old.relation in ("raises", "warns", "isinstance"):
        kinds = list_classes(new.expected)
        if all(any(source.derives(k, a) for a in kinds) for k in list_classes(old.expected)):
            return LOOSENED if old.relation == "isinstance" else "raises-widened"
    if implies(old, new, source) or any(t.name == "unittest.mock.ANY" for t in walk(new.expected)):
        return LOOSENED
    return LOOSENED if old.relation == "matches" and new.expected.payload == ".*" else REWRITTEN


def _follows_version_bump(old: Claim, new: Claim, source: SourceChanges) -> bool:
    return old.relation in ("==", "contains") and all(
        source.bumps_version(first, second, old.subject)
        for first, second, _ in find_differences(old.expected, new.expected)
    )


def _judge_relation_change(old: Claim, new: Claim) -> str:
    if (old.relation, new.relation) == ("==", "close"):
        return "tolerance-widened"
    if old.relation[0] == new.relation[0] in "<>":
        return _judge_bound_change(old, new)
    reversed_ = _OPPOSITES.get(old.relation) == new.relation and old.expected == new.expected
    contradicted = decide_assuming(new, old) is False or decide_assuming(old, new) is False
    exact = new.relation == "==" and old.relation in ("is", "close", "matches")
    if reversed_ or contradicted or exact or "raises" in (old.relation, new.relation):
        return REWRITTEN
    return LOOSENED


def _judge_bound_change(old: Claim, new: Claim) -> str:
    """A bound may not be relaxed, except that one on elapsed time may grow to under double."""
    before, after = get_number(old.expected), get_number(new.expected)
    timed = any(t.kind == "call" and t.last_name in _CLOCKS for t in walk(old.subject))
    if timed and old.relation[0] == "<" and before and after:
        return "timeout-inflated" if after >= 2 * before else KEPT
    return LOOSENED


def _is_other_value(old: Term, new: Term, source: SourceChanges) -> bool:
    return any(
        _changes_value(first, second, source) for first, second, _ in find_differences(old, new)
    )


def _changes_value(old: Term, new: Term, source: SourceChanges) -> bool:
    if old.literal or new.literal:
        return not has_same_value(old, new)
    if compare_standard_values(old, new) is False:
        return True
    if blurs(new, old) or (new.from_project and not old.from_project):
        return True
    if old.kind == new.kind == "call" and not old.from_project and old.last_name != new.last_name:
        # This may be the same value, written with another library.
        return _find_numbers(old) != _find_numbers(new)
    if old.last_name and old.last_name != new.last_name:
        # Every class derives from `Exception` or `object`, so neither is a class's new name.
        is_catch_all = new.name in ("Exception", "BaseException", "object")
        follows_rename = source.renames(old.last_name, new.last_name) and not is_catch_all
        return not follows_rename or find_literals(old) != find_literals(new)
    return find_literals(old) != find_literals(new) or (
        old.kind == "tuple" and old.parts != new.parts
    )


def _find_numbers(term: Term) -> set[Term]:
    return {each for each in find_literals(term) if get_number(each) is not None}
