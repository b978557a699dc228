"""Recognises a tested change in a call that also runs other changed lines, to no effect.

Say that a patch stops `render("&nbsp;")` from writing a space, and tests that. The same happens in
`render("<p>&nbsp;", emails=True)`, which takes changed branches that the test does not. Without the
tag and the option, the result changes in just the same way, so those branches were only a detour.
"""

from typing import NamedTuple

from patchgate.tasks.analysis.inputs.recipes import Case
from patchgate.tasks.analysis.witness.values import count_common_characters
from patchgate.tasks.gates.differential.comparing.judge import Difference
from patchgate.tasks.gates.differential.intent.declarations import Intent
from patchgate.tasks.gates.differential.scripts.writer import ScriptWriter
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.searching.shrink import shrink
from patchgate.tasks.gates.differential.searching.tally import Example

QUOTES = ("'", '"')


class Detour(NamedTuple):
    tests: list[str]
    """Those that declare the same change in a simpler call."""
    exceptions: list[Example]
    """The examples on the same path in which something else changes too."""


class Detours:
    def __init__(self, session: Session, intent: Intent) -> None:
        self._session = session
        self._intent = intent

    def find(self, smallest: Difference, examples: list[Example]) -> Detour | None:
        """`smallest` is one of the `examples`, shrunk. Return None if it is a change of its own."""
        if self._session.tally.is_short_of_room:
            return None  # There are too few examples to show that nothing else changes.
        outcomes = self._describe(smallest)
        edit = _find_edit(*outcomes)

        def is_same_change(other: Difference) -> bool:
            if other.kind._replace(branches=smallest.kind.branches) != smallest.kind:
                return False
            if edit:
                return _find_edit(*self._describe(other)) == edit
            # Many inputs turn True into False, so only the very same input shows the same change.
            has_same_input = other.case == _keep_options_of(other.case, smallest.case)
            return has_same_input and self._describe(other) == outcomes

        simplest = shrink(smallest, self._session.comparison, is_same_change)
        tests = self._intent.look_up(simplest.kind).tests
        if not tests:
            return None
        if edit:
            alike = [_has_only_edit(*self._describe(one.difference), edit) for one in examples]
        else:
            alike = self._compare_without_options(examples, simplest.case)
        others = [one for one, is_alike in zip(examples, alike, strict=True) if not is_alike]
        return Detour(tests, others or self._intent.unneeded.list_dependent(examples))

    def _compare_without_options(self, examples: list[Example], model: Case) -> list[bool]:
        """Tell of each example whether it shows the same, as declared, with the model's options."""
        differences = [example.difference for example in examples]
        cases = [_keep_options_of(model, difference.case) for difference in differences]
        plain = self._session.comparison.run_apart(cases)
        return [
            other is not None
            and self._describe(other) == self._describe(difference)
            and bool(self._intent.look_up(other.kind).tests)
            for difference, other in zip(differences, plain, strict=True)
        ]

    def _describe(self, difference: Difference) -> tuple[str, str]:
        return ScriptWriter(difference, self._session.catalog.packages).text[1:]


def _find_edit(was: str, now: str) -> tuple[str, str] | None:
    """Return what was replaced by what, if both are whole texts and the rest of them stays."""
    if not all(text.startswith(QUOTES) and text.endswith(QUOTES) for text in (was, now)):
        return None
    was, now = was[1:-1], now[1:-1]
    start = count_common_characters(was, now)
    end = count_common_characters(was[start:][::-1], now[start:][::-1])
    return (was[start : len(was) - end], now[start : len(now) - end]) if start or end else None


def _has_only_edit(was: str, now: str, edit: tuple[str, str]) -> bool:
    """Tell whether the texts are the same, but for that edit in one place or in several."""
    if not _find_edit(was, now):
        return False
    was, now, (old, new) = was[1:-1], now[1:-1], edit
    while was != now:
        same = count_common_characters(was, now)
        if not (was.startswith(old, same) and now.startswith(new, same)):
            return False
        was, now = was[same + len(old) :], now[same + len(new) :]
    return True


def _keep_options_of(model: Case, case: Case) -> Case:
    """Return the case without the keywords that the model does not pass to the same function."""
    passed = {(s.target, one.value) for s in model for one in s.arguments if one.kind == "keyword"}
    return tuple(
        step.with_arguments(
            one
            for one in step.arguments
            if one.kind != "keyword" or (step.target, one.value) in passed
        )
        for step in case
    )
