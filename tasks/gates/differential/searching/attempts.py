"""The cases that a search is about to run, and those that it has kept."""

from dataclasses import dataclass
from typing import NamedTuple

from patchgate.tasks.analysis.inputs.call_moves import Slot
from patchgate.tasks.analysis.inputs.case_variations import CaseVariation
from patchgate.tasks.analysis.inputs.recipes import Case
from patchgate.tasks.analysis.inputs.sequence_moves import Start
from patchgate.tasks.analysis.inputs.variations import Doubt
from patchgate.tasks.analysis.replay.results import CaseResult
from patchgate.tasks.gates.differential.comparing.comparison import Compared
from patchgate.tasks.gates.differential.comparing.demotion import TYPE_ERRORS
from patchgate.tasks.gates.differential.searching.closeness import Closeness


class Attempt(NamedTuple):
    """A case that is waiting to be run."""

    case: Case
    origin: str
    """Where it came from, in the words that a witness will show."""
    is_recorded: bool = False
    slot: Slot | None = None
    """The parameter that got an invented value, if any."""
    is_from_patch: bool = False
    """It is a call that the patch's own tests make, or descends from one."""
    is_excerpt: bool = False
    """It is a test's call, with only a part of that test's long text."""
    doubt: Doubt = Doubt.NONE
    original_answers: int = 0
    """For a doubtful case, what `hash_answers` gave for the case that it was made from."""

    def could_be_meant(self, compared: Compared) -> bool:
        """Tell whether what the base did with a doubtful case shows that a caller may pass it."""
        if self.doubt is Doubt.NONE:
            return True
        if any(step.raises and not step.deliberate for step in compared.was.steps):
            return False
        if self.doubt is Doubt.STRANGER:
            return not any(step.raises for step in compared.was.steps)
        if self.doubt not in (Doubt.LOOK_ALIKE, Doubt.EQUIVALENT):
            return True
        # Nothing promised that a look-alike is taken. A refusal is fair, and a wrong answer is not.
        is_refused = self.doubt is Doubt.LOOK_ALIKE and any(
            step.raises in TYPE_ERRORS for step in compared.now.steps
        )
        return not is_refused and hash_answers(compared.was) == self.original_answers


@dataclass(frozen=True)
class Kept:
    """A case that further ones are made from."""

    start: Start
    """The case, and which of its calls to change."""
    rank: Closeness
    origin_of_variants: str
    is_from_patch: bool
    answers: int

    def make_attempt(self, case: Case, slot: Slot | None = None) -> Attempt:
        return Attempt(case, self.origin_of_variants, slot=slot, is_from_patch=self.is_from_patch)

    def make_excerpt(self, case: Case) -> Attempt:
        return self.make_attempt(case)._replace(is_excerpt=True)

    def make_varied_attempt(self, variation: CaseVariation) -> Attempt:
        attempt = self.make_attempt(variation.case)
        return attempt._replace(doubt=variation.doubt, original_answers=self.answers)


def hash_answers(result: CaseResult) -> int:
    return hash(repr([(step.value, step.raises, step.stdout) for step in result.steps]))
