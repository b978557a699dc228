"""Tells from three results of one case whether some hunks have a part in how it has changed."""

from patchgate.tasks.analysis.replay.results import CaseResult
from patchgate.tasks.gates.differential.comparing.channels import (
    compare_outcomes,
    compare_secrets,
    were_drained_unequally,
)
from patchgate.tasks.gates.differential.comparing.places import NO_NOISE, Noise, Place


def have_a_part(
    base: CaseResult, whole: CaseResult, without: CaseResult, noise: Noise = NO_NOISE
) -> bool:
    """`whole` is the candidate's result, and `without` its result once the hunks are undone.

    They have none if they only keep something as it was on the base, as a cleanup does that goes
    away together with its cause. Nor do they where the base varies anyway, which is its `noise`.
    """
    by_hunks = _list_differing_places(whole, without)
    if by_hunks is None:
        return True
    if not (by_hunks := [place for place in by_hunks if not noise.hides(place)]):
        return False
    by_patch = _list_differing_places(base, whole)
    return by_patch is None or any(map(Noise(by_patch).hides, by_hunks))


def _list_differing_places(one: CaseResult, other: CaseResult) -> list[Place] | None:
    """Leave out mere wording. Return None if the calls do not even end alike."""
    if one.abnormal_end or other.abnormal_end or len(one.steps) != len(other.steps):
        return None
    places = []
    for index, (first, second) in enumerate(zip(one.steps, other.steps, strict=True)):
        if first.raises != second.raises:
            return None
        for old, new in ((first, second), (second, first)):
            found = (*compare_secrets(old, new), *compare_outcomes(old, new, tolerance=0))
            places += [mismatch.place._replace(step=index) for mismatch in found]
        if were_drained_unequally(first, second):
            break  # From here on, their states differ by chance.
    return [place for place in places if not place.channel.is_wording]
