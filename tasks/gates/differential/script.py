"""Writes a difference as a script that anyone can run on either side."""

import textwrap
from dataclasses import dataclass

from patchgate.containers.guest.replay.encoding import BRIEF
from patchgate.tasks.analysis.inputs.recipes import Node, Step, value_of
from patchgate.tasks.analysis.inputs.source import Writer
from patchgate.tasks.analysis.witness.values import Outcome, shown
from patchgate.tasks.gates.differential.carrying import carry
from patchgate.tasks.gates.differential.effect_observation import (
    EFFECTS,
    WORDED_EFFECTS,
    Expressions,
    observe_ability,
    observe_attribute,
    observe_effect,
)
from patchgate.tasks.gates.differential.judge import Difference
from patchgate.tasks.gates.differential.observation import Observation, observe

HANG_SECONDS = 5
REPLAYED_EFFECTS = Expressions(
    stdout="",  # The call prints it.
    files="contents_of(places_in(scratch))",
    places="places_in(scratch)",
    settings="settings",
    slept="pins.slept",
)
USE_SCRATCH_FOLDER = """\
scratch = tempfile.tempdir = tempfile.mkdtemp()
os.chdir(scratch)
os.umask(0o022)"""
SHOW_ATTRIBUTE = """\
try:
    print({code})
except (AttributeError, LookupError, TypeError):
    print('missing')"""


@dataclass
class Preparation:
    """What a script needs beside the calls: guest modules, and lines around its imports."""

    modules: list[str]
    before_imports: list[str]
    after_imports: list[str]


@dataclass(frozen=True)
class Told:
    call: str
    was: str
    now: str


class Script:
    def __init__(self, difference: Difference, packages: set[str], set_up: str = "") -> None:
        self._set_up = set_up
        self._difference = difference
        self._packages = packages
        self._index, self._channel, *self._field = difference.field
        self._steps = list(difference.case[: self._index + 1])
        self._writer = Writer(difference.case, packages)
        self._setup: list[str] = []
        self._hoist_argument()
        self._lines: list[list[str]] = []
        self._said: list[str] = []
        self._value = ""
        self._awaits = False
        self._observation = self._write()
        call = "; ".join(filter(None, [*self._said, self._observation.label]))
        self.told = Told(call, self._observation.was, self._observation.now)

    def variants(self) -> list[str]:
        """From the plainest to the most thorough: the first that tells the sides apart is kept."""
        shows = self._observation.code
        scripts = [self._text(shows, pinned=False), self.pinned()]
        if self._value:
            encoded = f"encoder.encode({self._value}, True, True)"
            scripts.append(self._text(encoded, pinned=True, encodes=True))
        return scripts

    def pinned(self) -> str:
        return self._text(self._observation.code, pinned=True)

    def _hoist_argument(self) -> None:
        """An argument needs a name if it is to be looked at after the call."""
        if self._channel != "arguments":
            return
        step, key = self._steps[-1], self._field[0]
        if key.isdigit():
            position = int(key) - self._writer.arguments_before(step)
        else:
            position = next(
                i for i, a in enumerate(step.arguments) if a.kind == "keyword" and a.value == key
            )
        value = step.callee.parts[0] if position < 0 else value_of(step.arguments[position])
        if value.kind != "variable" and position >= 0:
            self._setup = [f"argument = {self._writer.value(value)}"]
            value = Node("variable", "argument")
            self._steps[-1] = step.with_value(position, value)
        self._watched = value

    def _write(self) -> Observation:
        old, new = self._difference.steps()
        last, amid_noise = self._steps[-1], self._difference.is_amid_noise
        is_about_result = self._channel in ("value", "raises", "message", "ends") or (
            self._channel == "abilities" and not self._field[0]
        )
        is_read = is_about_result and self._index < len(self._steps)
        is_read = is_read and not self._writer.is_statement(last)
        used = {name for step in self._steps for name in step.uses()}
        used.update(self._field[:1] if self._channel in ("objects", "abilities") else ())
        for index, step in enumerate(self._steps):
            setup = self._setup if index == len(self._steps) - 1 else []
            self._said += setup
            self._lines.append([*setup, *self._start_listening(index)])
            if index < len(self._steps) - is_read:
                self._add(index, step, step.name in used)
        if self._channel in ("arguments", "objects"):
            key = self._field[0]
            name = (
                self._writer.variable(key)
                if self._channel == "objects"
                else self._writer.value(self._watched)
            )
            self._value = name
            return observe(
                name,
                old[self._channel][key],
                new[self._channel][key],
                tuple(self._field[1:]),
                amid_noise,
            )
        action = self._writer.action(last) if is_read else ""
        result = self._awaited(self._index, action)
        if self._channel == "value":
            self._value = result
            seen = observe("\1", old["value"], new["value"], tuple(self._field), amid_noise)
            bare = seen.label == "\1" or action.endswith(")") or " " not in action
            label = seen.label.replace("\1", action if bare else f"({action})")
            return seen._replace(
                label=label, code=seen.code.replace("\1", f"({result})" if not bare else result)
            )
        if self._channel == "abilities":
            name, ability = self._field
            variable = self._writer.variable(name) if name else ""
            seen = observe_ability(variable or result or "None", ability, self._packages)
            return seen._replace(label=variable or action)
        if self._channel in ("attributes", "wording"):
            return observe_attribute(tuple(self._field), old, new)
        if self._channel in (*EFFECTS, *WORDED_EFFECTS):
            return observe_effect((self._channel, *self._field), old, new, REPLAYED_EFFECTS)
        return self._observe_ending(action, result, old, new)

    def _start_listening(self, index: int) -> list[str]:
        """Warnings and logs belong to the last call, unless that is the import itself."""
        if index != self._index or self._is_import():
            return []
        return {"warnings": ["warned.listen()"], "secret": ["logged.listen()"]}.get(
            self._channel, []
        )

    def _is_import(self) -> bool:
        last = self._steps[-1]
        return last.style == "get" and last.callee.kind == "name"

    def _observe_ending(self, action: str, result: str, old: Outcome, new: Outcome) -> Observation:
        was, now = (self._ending(side) for side in (old, new))
        if not action:
            return Observation("", "'done'", was, now)
        given = old.get("value", new.get("value", "None"))
        seen = observe(result, given, given, ())
        # A lazy result may hang only once it is drained.
        code = (
            seen.code
            if seen.code.startswith("repr(") or given[0] == "iterator"
            else f"type({result}).__name__"
        )
        return Observation(action, code, was, now)

    def _ending(self, outcome: Outcome) -> str:
        if self._channel == "message" and "message" in outcome:
            return f"raises {outcome.get('raises', 'an error')}: {outcome['message']}"
        if "raises" in outcome:
            return f"raises {outcome['raises']}"
        if not outcome:
            return self._difference.now.get("ends", "stops early")
        return shown(outcome.get("value", "None"))

    def _awaited(self, index: int, action: str) -> str:
        outcomes = (
            side["steps"][index : index + 1]
            for side in (self._difference.was, self._difference.now)
        )
        if action and any("awaited" in outcome for found in outcomes for outcome in found):
            self._awaits = True
            return f"finished({action})"
        return action

    def _add(self, index: int, step: Step, is_used: bool) -> None:
        action = self._writer.action(step)
        target = f"{self._writer.variable(step.name)} = " if is_used else ""
        self._said.append(target + action)
        line = target + self._awaited(index, action)
        outcomes = self._outcomes()[index]
        if outcomes[0].get("value", "")[0:1] == ["iterator"] and not is_used:
            line = f"list(zip(range({_items_to_drain(outcomes)}), {line}))"
        is_last = index == self._index
        is_verdict = is_last and self._channel in ("raises", "ends", "attributes")
        may_raise = any("message" in outcome for outcome in outcomes) or self._channel == "attempts"
        if may_raise and not is_verdict:
            handler = "logged.note_exit(error)" if self._channel == "secret" else "pass"
            caught = "BaseException as error" if self._channel == "secret" else "BaseException"
            self._lines[-1] += ["try:", f"    {line}", f"except {caught}:", f"    {handler}"]
        else:
            self._lines[-1].append(line)

    def _outcomes(self) -> list[list[Outcome]]:
        """Each step's outcome on the base, and on the candidate if that got so far."""
        was, now = self._difference.was["steps"], self._difference.now["steps"]
        return [[old, *now[index : index + 1]] for index, old in enumerate(was)]

    def _text(self, shows: str, pinned: bool, encodes: bool = False) -> str:
        body = []
        for number, lines in enumerate(self._lines):
            body += [f"pins.step({number})"] * pinned + lines
        if shows and self._channel != "attributes":
            body.append(f"print({shows})")
        imports = sorted(self._writer.imports.values(), key=lambda line: line.startswith("from"))
        old, new = self._difference.steps()
        if "unready" in new or self._steps[-1].style == "get":
            imports, body = [], [*"\n".join(imports).splitlines(), *body]
        needs = self._prepare(pinned, encodes)
        code = "\n".join(body)
        if "raises" in old or "raises" in new or "raises " in self.told.was + self.told.now:
            code = (
                f"try:\n{textwrap.indent(code, '    ')}\nexcept BaseException as error:\n"
                + textwrap.indent(self._error_handler(shows), "    ")
            )
        parts = (
            carry(*needs.modules),
            "\n".join(needs.before_imports),
            self._set_up,
            "\n".join(imports),
            "\n".join(needs.after_imports),
            code,
        )
        return "\n\n".join(part.strip("\n") for part in parts if part) + "\n"

    def _error_handler(self, shows: str) -> str:
        if self._channel == "attributes":
            return SHOW_ATTRIBUTE.format(code=shows)
        if self._has_exit("SystemExit(", "os._exit("):
            return "print('raises', error_name(error))"
        return "print('raises', type(error).__name__)"

    def _has_exit(self, *ways: str) -> bool:
        outcomes = (outcome for step in self._outcomes() for outcome in step)
        return any(outcome.get("raises", "").startswith(ways) for outcome in outcomes)

    def _prepare(self, pinned: bool, encodes: bool) -> Preparation:
        needs = Preparation([], [], [])
        before, after, packages = needs.before_imports, needs.after_imports, sorted(self._packages)
        if self._awaits:
            needs.modules.append("replay/finishing")
        if pinned or self._channel == "slept":
            needs.modules.append("replay/pins")
            before.append("pins = Pins()\npins.step(0)")
        if encodes:
            needs.modules.append("replay/encoding")
            before.append(f"encoder = Encoder({packages})\nencoder.limits = IN_FULL")
        if self._has_exit("SystemExit(", "os._exit("):
            needs.modules.append("replay/raised")
        if self._has_exit("os._exit("):
            after.append("import os\nos._exit = end_process")
        if self._channel == "abilities":
            needs.modules.append("replay/abilities")
        if self._channel == "warnings":
            needs.modules.append("replay/warned")
            before.append(f"show_every_warning()\nwarned = Warned({packages})")
            if self._is_import() and self._steps[-1].callee.value.endswith(":"):
                before.append("warned.listen(to_imports=True)")
        if self._channel == "secret":
            needs.modules += ["replay/logged", "replay/warned"]
            before.append(f"show_every_warning()\nplant_secret()\nlogged = Logged({packages})")
        if self._channel == "ends":
            before.append(
                f"import faulthandler\nfaulthandler.dump_traceback_later({HANG_SECONDS}, exit=True)"
            )
        if self._channel in ("files", "modes", "process"):
            needs.modules.append("replay/written")
        if self._channel in ("attempts", "files", "modes", "process"):
            before.append("import os, tempfile")
            after.append(USE_SCRATCH_FOLDER)
        if self._channel == "process":
            after.append("settings = ProcessSettings()")
        if any("attempts" in outcome for step in self._outcomes() for outcome in step):
            needs.modules.append("replay/guard")
            after.append("import os\nguard = Guard(os.getcwd())")
        return needs


def _items_to_drain(outcomes: list[Outcome]) -> int:
    """A generator that ends needs to be asked once more, so that its last lines run."""
    return max(
        outcome.get("drained", BRIEF.drained - 1) + (not outcome.get("undrained"))
        for outcome in outcomes
    )
