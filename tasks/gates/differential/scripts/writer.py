"""Writes a replayed difference as a script that anyone can run on either side.

A script makes the case's calls up to the one that differs, then prints the one thing that does.
It has up to three variants, and the plainest that tells the sides apart becomes the witness.
"""

import textwrap
from typing import NamedTuple

from patchgate.containers.guest.replay.encoding import BRIEF
from patchgate.tasks.analysis.inputs.recipes import Node, Step, value_of
from patchgate.tasks.analysis.inputs.source import Writer
from patchgate.tasks.analysis.replay.results import NEVER_FINISHED, Outcome
from patchgate.tasks.analysis.witness.values import kind_of, show
from patchgate.tasks.gates.differential.comparing.judge import Difference
from patchgate.tasks.gates.differential.comparing.places import Channel
from patchgate.tasks.gates.differential.scripts.carrying import carry
from patchgate.tasks.gates.differential.scripts.effect_observation import (
    EFFECTS,
    WORDED_EFFECTS,
    Expressions,
    observe_ability,
    observe_attribute,
    observe_effect,
)
from patchgate.tasks.gates.differential.scripts.observation import Observation, observe
from patchgate.tasks.gates.differential.scripts.preparation import has_exit, prepare_script

REPLAYED_EFFECTS = Expressions(
    stdout="",  # The call prints it.
    files="contents_of(places_in(scratch))",
    places="places_in(scratch)",
    settings="settings",
    slept="fixed_conditions.slept",
)
SHOW_ATTRIBUTE = """\
try:
    print({code})
except (AttributeError, LookupError, TypeError):
    print('missing')"""
ABOUT_THE_RESULT = (Channel.VALUE, Channel.RAISES, Channel.MESSAGE, Channel.ENDS)


class WitnessText(NamedTuple):
    """A difference in a report's words: `shipping_fee(5000)` was `495`, and is now `0`."""

    call: str
    was: str
    now: str


class ScriptWriter:
    """`set_up` is source that must run before the project is imported."""

    def __init__(self, difference: Difference, packages: set[str], set_up: str = "") -> None:
        self._difference = difference
        self._packages = packages
        self._set_up = set_up
        self._place = difference.place
        self._channel = difference.place.channel
        self._steps = list(difference.calls_so_far)
        self._writer = Writer(difference.case, packages)
        self._lines_by_step: list[list[str]] = []
        self._calls_for_reader: list[str] = []
        self._observed_value = ""
        """The expression for the value that differs, if the difference lies in a value."""
        self._awaits = False
        self._printed_for_error = "'raises', type(error).__name__"

        self._observation = self._write_steps()
        call = "; ".join(filter(None, [*self._calls_for_reader, self._observation.label]))
        self.text = WitnessText(call, self._observation.was, self._observation.now)

    def write_variants(self) -> list[str]:
        """Return the scripts to try, from the plainest to the most thorough."""
        scripts = [self.write_with_fixed_conditions()]
        results = (self._difference.was, self._difference.now)
        if not any(step.used_clock_or_chance for result in results for step in result.steps):
            scripts.insert(0, self._assemble(self._observation.code, fixes_conditions=False))
        if self._observed_value:
            encoded = f"encoder.encode({self._observed_value}, True, True)"
            scripts.append(self._assemble(encoded, fixes_conditions=True, encodes=True))
        return scripts

    def write_with_fixed_conditions(self) -> str:
        """Return the script with the same clock and random numbers as the replay had."""
        return self._assemble(self._observation.code, fixes_conditions=True)

    def _write_steps(self) -> Observation:
        """Write the lines for each call, and return what the script then looks at."""
        place, channel = self._place, self._channel
        argument, naming_lines = None, []
        if channel is Channel.ARGUMENTS:
            argument, naming_lines = self._name_watched_argument()

        # The last call stands inside the script's `print` if its own result is what differs.
        last = self._steps[-1]
        is_about_result = channel in ABOUT_THE_RESULT or (
            channel is Channel.ABILITIES and not place.name
        )
        prints_last_call = (
            is_about_result
            and place.step < len(self._steps)
            and not self._writer.is_statement(last)
        )
        used = {name for step in self._steps for name in step.uses()}
        if channel in (Channel.OBJECTS, Channel.ABILITIES):
            used.add(place.name)
        for index, step in enumerate(self._steps):
            is_last = index == len(self._steps) - 1
            lines = list(naming_lines) if is_last else []
            self._calls_for_reader += lines
            lines += self._start_listening(index)
            if not (is_last and prints_last_call):
                lines += self._write_call(index, step, is_used=step.name in used)
            self._lines_by_step.append(lines)

        if argument or channel is Channel.OBJECTS:
            return self._observe_variable(argument)
        return self._observe_call(self._writer.action(last) if prints_last_call else "")

    def _name_watched_argument(self) -> tuple[Node, list[str]]:
        """Give the differing argument a name, so that it can be looked at after the call.

        Return the argument, and the lines that define it.
        """
        step, key = self._steps[-1], self._place.name
        if key.isdigit():
            position = int(key) - self._writer.arguments_before(step)
        else:
            position = next(
                index
                for index, argument in enumerate(step.arguments)
                if argument.kind == "keyword" and argument.value == key
            )
        if position < 0:
            return step.callee.parts[0], []  # It is the receiver.
        value = value_of(step.arguments[position])
        if value.kind == "variable":
            return value, []
        variable = Node("variable", "argument")
        self._steps[-1] = step.with_value(position, variable)
        return variable, [f"argument = {self._writer.value(value)}"]

    def _start_listening(self, index: int) -> list[str]:
        """Warnings and logs belong to the last call, unless that is the import itself."""
        last = self._steps[-1]
        is_import = last.style == "get" and last.callee.kind == "name"
        if index != self._place.step or is_import:
            return []
        listeners = {Channel.WARNINGS: ["warned.listen()"], Channel.SECRET: ["logged.listen()"]}
        return listeners.get(self._channel, [])

    def _write_call(self, index: int, step: Step, is_used: bool) -> list[str]:
        action = self._writer.action(step)
        target = f"{self._writer.variable(step.name)} = " if is_used else ""
        self._calls_for_reader.append(target + action)
        line = target + self._await_if_needed(index, action)
        was, now = self._difference.was, self._difference.now
        outcomes = [was.steps[index], *now.steps[index : index + 1]]
        if kind_of(was.steps[index].value or "") == "iterator" and not is_used:
            line = f"list(zip(range({_count_items_to_drain(outcomes)}), {line}))"

        error_is_the_difference = index == self._place.step and self._channel in (
            Channel.RAISES,
            Channel.ENDS,
            Channel.ATTRIBUTES,
        )
        raised = any(outcome.message is not None for outcome in outcomes)
        if error_is_the_difference or not (raised or self._channel is Channel.ATTEMPTS):
            return [line]
        if self._channel is Channel.SECRET:
            handler = ["except BaseException as error:", "    logged.note_exit(error)"]
        else:
            handler = ["except BaseException:", "    pass"]
        return ["try:", f"    {line}", *handler]

    def _await_if_needed(self, index: int, action: str) -> str:
        results = (self._difference.was, self._difference.now)
        if action and any(result.step(index).awaited for result in results):
            self._awaits = True
            return f"finished({action})"
        return action

    def _observe_variable(self, argument: Node | None) -> Observation:
        """Look at an argument after the call, or else at one of the case's objects."""
        old, new, key = self._difference.old, self._difference.new, self._place.name
        if argument:
            name, was, now = self._writer.value(argument), old.arguments[key], new.arguments[key]
        else:
            name, was, now = self._writer.variable(key), old.objects[key], new.objects[key]
        self._observed_value = name
        path = self._place.path_within
        return observe(name, name, was, now, path, self._difference.is_amid_noise)

    def _observe_call(self, action: str) -> Observation:
        """`action` is the last call, or empty if it has been written as a line of its own."""
        place, old, new = self._place, self._difference.old, self._difference.new
        result = self._await_if_needed(place.step, action)
        if place.channel is Channel.VALUE:
            return self._observe_value(action, result)
        if place.channel is Channel.ABILITIES:
            variable = self._writer.variable(place.name) if place.name else ""
            if old.raises and not variable:
                seen = observe_ability("error", place, self._packages, f"raises {old.raises}")
                self._printed_for_error = seen.code
                return seen._replace(label=action, code=result)
            seen = observe_ability(variable or result or "None", place, self._packages)
            return seen._replace(label=variable or action)
        if place.channel in (Channel.ATTRIBUTES, Channel.ATTRIBUTE_WORDING):
            return observe_attribute(place.path, old, new)
        if place.channel in (*EFFECTS, *WORDED_EFFECTS):
            return observe_effect(place, old, new, REPLAYED_EFFECTS)
        return self._observe_ending(action, result)

    def _observe_value(self, action: str, result: str) -> Observation:
        self._observed_value = result
        difference = self._difference
        was, now = difference.old.value or "", difference.new.value or ""
        path, amid_noise = self._place.path, difference.is_amid_noise
        seen = observe(action, result, was, now, path, amid_noise)
        is_operation = " " in action and not action.endswith(")")
        if is_operation and seen.label != action:
            # A part of `a + b` is `(a + b)[0]`, which needs the brackets.
            return observe(f"({action})", f"({result})", was, now, path, amid_noise)
        return seen

    def _observe_ending(self, action: str, result: str) -> Observation:
        """Show whether the call returns, raises or hangs. What it returns matters little."""
        old, new = self._difference.old, self._difference.new
        was, now = self._describe_ending(old), self._describe_ending(new)
        if not action:
            return Observation("", "'done'", was, now)
        value = next((side.value for side in (old, new) if side.value is not None), "None")
        code = observe(result, result, value, value).code
        # A lazy result may hang only once it is drained.
        if not (code.startswith("repr(") or kind_of(value) == "iterator"):
            code = f"type({result}).__name__"
        return Observation(action, code, was, now)

    def _describe_ending(self, outcome: Outcome) -> str:
        if self._channel is Channel.MESSAGE and outcome.message is not None:
            return f"raises {outcome.raises or 'an error'}: {outcome.message}"
        if outcome.raises:
            return f"raises {outcome.raises}"
        if outcome is NEVER_FINISHED:
            return self._difference.now.abnormal_end or "stops early"
        return show("None" if outcome.value is None else outcome.value)

    def _assemble(self, printed: str, fixes_conditions: bool, encodes: bool = False) -> str:
        body = []
        for number, lines in enumerate(self._lines_by_step):
            if fixes_conditions:
                body.append(f"fixed_conditions.start_step({number})")
            body += lines
        if printed and self._channel is not Channel.ATTRIBUTES:
            body.append(f"print({printed})")
        imports = self._writer.list_imports()
        old, new = self._difference.old, self._difference.new
        if new.failed_before_call or self._steps[-1].style == "get":
            # The import itself may be what fails, so it goes inside the `try`.
            imports, body = [], [*imports, *body]
        code = "\n".join(body)
        if old.raises or new.raises or "raises " in self.text.was + self.text.now:
            handler = self._write_error_handler(printed)
            code = f"try:\n{_indent(code)}\nexcept BaseException as error:\n{_indent(handler)}"
        preparation = prepare_script(
            self._difference,
            self._packages,
            awaits=self._awaits,
            fixes_conditions=fixes_conditions,
            encodes=encodes,
        )
        parts = (
            carry(*preparation.modules),
            "\n".join(preparation.before_imports),
            self._set_up,
            "\n".join(imports),
            "\n".join(preparation.after_imports),
            code,
        )
        return "\n\n".join(part.strip("\n") for part in parts if part) + "\n"

    def _write_error_handler(self, printed: str) -> str:
        if self._channel is Channel.ATTRIBUTES:
            return SHOW_ATTRIBUTE.format(code=printed)
        if has_exit(self._difference):
            return "print('raises', error_name(error))"
        return f"print({self._printed_for_error})"


def _indent(code: str) -> str:
    return textwrap.indent(code, "    ")


def _count_items_to_drain(outcomes: list[Outcome]) -> int:
    counts = []
    for outcome in outcomes:
        count = BRIEF.drained - 1 if outcome.drained is None else outcome.drained
        # A generator that ends needs to be asked once more, so that its last lines run.
        counts.append(count if outcome.undrained else count + 1)
    return max(counts)
