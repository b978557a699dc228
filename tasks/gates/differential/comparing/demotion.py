"""The rules by which a difference is demoted: it is only a note, and does not block."""

import re

from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.plausibility import Fit, InputChecker
from patchgate.tasks.analysis.inputs.pool import Pool
from patchgate.tasks.analysis.inputs.recipes import Case, Step
from patchgate.tasks.analysis.replay.results import NEVER_FINISHED, Outcome
from patchgate.tasks.analysis.wrong_calls import WRONG_FORM_OF_CALL

NOTES = {
    "message": "only the wording of a message changed",
    "accident": "the base crashed by accident on this input",
    "narrower": "the new error is a subclass of the old one, so the same handlers catch it",
    "outside-types": "the input is outside the declared types",
    "private": "seen only by calling private code",
    "internal": "seen only in an attribute that no test or document names",
    "version": "only the project's own version number or copyright year changed",
    "unlikely": "the base ignored this argument, and no test passes one like it",
    "bad-argument": "both sides refuse one of these arguments wherever they use it",
    "extreme": "the patch's tests declare a change here, and this number is huge",
    "new-option": "the base lacks one of these options, so this is new code",
    "abbreviation": "the option is abbreviated, and a new option begins with the same letters",
    "new-input": "the base ignores this input, and the patch's tests declare its use",
    "renumbered": "the same rows are stored, in another order",
    "unconfirmed": "a new interpreter did not show it",
}
# Raising these is how such a method answers, whether or not it says `raise` itself.
PROTOCOL_ERRORS = {
    **dict.fromkeys(("__getitem__", "__delitem__", "pop", "popitem"), ("KeyError", "IndexError")),
    "__next__": ("StopIteration",),
}
PICKLING_HOOKS = ("__getstate__", "__reduce__", "__reduce_ex__")
# These mostly mean that an argument had the wrong type.
TYPE_ERRORS = ("TypeError", "AttributeError")
NAME_ERRORS = ("NameError", "UnboundLocalError")
# These say more about the machine than about the code.
RESOURCE_ERRORS = ("RecursionError", "MemoryError")
# Callers catch a KeyError, a ValueError or an OSError, but treat these as bugs.
BUG_ERRORS = (
    *TYPE_ERRORS,
    *RESOURCE_ERRORS,
    *(*NAME_ERRORS, "AssertionError", "StopIteration"),
    *("IndexError", "ZeroDivisionError", "OverflowError"),
)
# This is how Python refuses `(1,)` for a pair. It is a ValueError, but means a wrong type.
WRONG_LENGTH = re.compile(r"(not enough|too many) values to unpack")
OPTION = re.compile(r"(?<![\w-])--?[A-Za-z][\w-]*")
UNKNOWN_OPTION = re.compile(r"(?i)(no such option|unrecognized arguments).*|option \S+ not recog")
# This is how argparse and getopt refuse `--p` once there is a `--plain` beside `--preview`.
AMBIGUOUS_OPTION = re.compile(r"(?<=ambiguous option: )[^\s=]+|(?<!\S)\S+(?= not a unique prefix)")


def refuses_the_form_of_call(outcome: Outcome) -> bool:
    """Tell whether the arguments did not fit the signature, so that the function never ran."""
    return outcome.raises == "TypeError" and bool(WRONG_FORM_OF_CALL.search(outcome.message or ""))


def is_bug(outcome: Outcome) -> bool:
    """Tell whether the call raised an error that callers treat as a bug, and do not catch."""
    is_wrong_length = outcome.raises == "ValueError" and WRONG_LENGTH.match(outcome.message or "")
    return outcome.raises in BUG_ERRORS or bool(is_wrong_length)


def _get_said(outcome: Outcome) -> str:
    return f"{outcome.logs.text}\n{outcome.message}"


def _shows_pickled_state(step: Step, old: Outcome, new: Outcome) -> bool:
    """An unchanged hook of pickle's only hands over private attributes, whatever they now are."""
    ran_a_change = old.path.branches or new.path.branches
    return step.callee.value in PICKLING_HOOKS and not (ran_a_change or old.raises or new.raises)


class Demotion:
    """`expected` holds the (target, exception) pairs that the base's tests provoke.

    `new_texts` are those that the changed code spells out, and the code that it replaces did not.
    """

    def __init__(
        self, catalog: Catalog, pool: Pool, expected: set[tuple[str, str]], new_texts: list[str]
    ) -> None:
        self.inputs = InputChecker(catalog, pool)
        self._catalog = catalog
        self._expected = expected
        self._new_texts = set(new_texts)
        self._new_options = [text for text in new_texts if OPTION.fullmatch(text)]
        self._exposed: set[str] = set()

    def expose(self, target: str) -> None:
        """From now on, a difference in this private function blocks like a public one."""
        self._exposed.add(target)

    def is_crash(self, step: Step, outcome: Outcome) -> bool:
        """Tell whether the call raised an error that no `raise`, test or docstring accounts for."""
        error = outcome.raises
        if error is None or outcome.deliberate or (step.target, error) in self._expected:
            return False
        signature = self._catalog[step.target]
        return error not in (
            *PROTOCOL_ERRORS.get(signature.member, ()),
            *signature.documented_errors,
        )

    def is_accident(self, step: Step, outcome: Outcome) -> bool:
        """Tell whether the call crashed in a way that no caller would catch and go on from."""
        return self.is_crash(step, outcome) and (
            is_bug(outcome) or self.inputs.rate(step) < Fit.UNKNOWN
        )

    def choose_note(self, case: Case, index: int, old: Outcome, new: Outcome) -> str:
        """Return the kind of note for a difference at this step, or "" if it blocks."""
        steps = case[: index + 1]
        if any(self.inputs.rate(step) == Fit.OUTSIDE_DECLARED_TYPES for step in steps):
            return "outside-types"
        if self.is_crash(steps[-1], old) and not self._is_felt_by_callers(steps, old, new):
            return "accident"
        if new.raises and old.raises != new.raises and self._fails_an_assertion(steps[-1], old):
            return "accident"
        if _shows_pickled_state(steps[-1], old, new):
            return "internal"
        both_refuse = old.deliberate and old.raises and new.raises not in (None, *NAME_ERRORS)
        if self._lacks_a_new_option(old) or (both_refuse and self._has_new_keyword(steps[-1])):
            return "new-option"
        if old.raises != new.raises and old.raises in new.ancestors:
            return "narrower"
        was_ambiguous, ambiguous = (AMBIGUOUS_OPTION.search(_get_said(one)) for one in (old, new))
        if ambiguous and not (was_ambiguous or self._catalog.is_spelled_out(ambiguous[0])):
            return "abbreviation"
        # A project may move or reshape its own parts, as long as its tests follow.
        is_reshaped = new.failed_before_call or refuses_the_form_of_call(new)
        if is_reshaped and not new.path.entered and self._catalog.is_internal(steps[-1].target):
            return "private"
        if self._catalog.is_internal(steps[-1].target) and self._is_unlike_the_tests(steps):
            return "private"
        if self._exposed.intersection(step.target for step in steps):
            return "" if all(self.inputs.rate(s) >= Fit.UNKNOWN for s in steps) else "private"
        return "" if self._catalog.is_public(steps) else "private"

    def _fails_an_assertion(self, step: Step, outcome: Outcome) -> bool:
        """No caller catches a failed `assert`, unless a test or the docstring says to expect it."""
        is_asserted = outcome.raises == "AssertionError"
        return is_asserted and self.is_crash(step, outcome._replace(deliberate=False))

    def _lacks_a_new_option(self, old: Outcome) -> bool:
        """Tell whether the base refused an option that the patch adds, or a short form of one."""
        refusal = self._new_options and UNKNOWN_OPTION.search(_get_said(old))
        refused = OPTION.findall(refusal[0]) if refusal else []
        return any(option.startswith(word) for word in refused for option in self._new_options)

    def _has_new_keyword(self, step: Step) -> bool:
        """Tell whether it passes a keyword that only the new code takes from its `**keywords`."""
        keywords = {argument.value for argument in step.arguments if argument.kind == "keyword"}
        return not all(map(self._catalog.knows_keyword, keywords & self._new_texts))

    def _is_unlike_the_tests(self, steps: Case) -> bool:
        return any(self.inputs.rate(step) is Fit.UNLIKE_THE_TESTS for step in steps)

    def _is_felt_by_callers(self, steps: Case, old: Outcome, new: Outcome) -> bool:
        """Tell whether it matters that a call which crashed on the base now does something else."""
        error = old.raises
        if error in RESOURCE_ERRORS or refuses_the_form_of_call(old):
            return False
        if error in TYPE_ERRORS and new is NEVER_FINISHED:
            return False  # The crash was all that ended a call such as an endless retry.
        if new.raises is None and new.path.swallows:
            return True
        needed = Fit.WELL_TYPED if error in TYPE_ERRORS else Fit.UNKNOWN
        if any(self.inputs.rate(step) < needed for step in steps):
            return False
        if new.raises is None:
            return True
        is_still_caught = error != new.raises and error in new.ancestors
        return error not in BUG_ERRORS and not is_still_caught
