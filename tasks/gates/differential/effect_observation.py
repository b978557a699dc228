"""How a difference in a call's effects reads, and the expression that shows it in a script."""

from typing import NamedTuple

from patchgate.tasks.analysis.witness.values import Field, Outcome, shown, shown_apart
from patchgate.tasks.gates.differential.channels import NO_FILES
from patchgate.tasks.gates.differential.error_attributes import attributes_of
from patchgate.tasks.gates.differential.leaks import find_leak, line_showing, logs_of
from patchgate.tasks.gates.differential.observation import Observation, observe

EFFECTS = ("stdout", "attempts", "files", "modes", "process", "slept", "warnings", "secret")
WORDED_EFFECTS = ("warning-text", "logs")


class Expressions(NamedTuple):
    """Where a script finds what it has noted. It must also define `warned` and `logged`."""

    stdout: str
    files: str
    places: str
    settings: str
    slept: str


def observe_effect(field: Field, old: Outcome, new: Outcome, where: Expressions) -> Observation:
    """`field` starts with one of EFFECTS or WORDED_EFFECTS."""
    channel, name = field[0], field[1] if len(field) > 1 else ""
    sides = (old, new)
    match channel:
        case "stdout":
            code = where.stdout
            texts = shown_apart(*(side.get("stdout", "''") for side in sides))
            was, now = (f"prints {text}" if text != "''" else "silent" for text in texts)
        case "attempts":
            code = "guard.attempts"
            texts = shown_apart(*("; ".join(side.get("attempts", ())) for side in sides))
            was, now = (f"tries {text}" if text else "no side effect" for text in texts)
        case "files":
            code = where.files
            texts = shown_apart(*(side.get("files", NO_FILES) for side in sides))
            was, now = (f"writes {text}" for text in texts)
        case "modes":
            code = f"modes_of({where.places}).get({name!r})"
            was, now = (f"leaves {name!r} with mode {side['modes'][name]}" for side in sides)
        case "process":
            code = f"{where.settings}.changes().get({name!r})"
            was, now = (_describe_setting(side, name) for side in sides)
        case "slept":
            code = f"'sleeps', round({where.slept}, 3)"
            was, now = (_describe_sleep(side.get("slept", 0)) for side in sides)
        case "warnings" | "warning-text":
            code = "warned.counts()"
            was, now = (_describe_warnings(side, name) for side in sides)
        case "secret":
            code = f"{f'logs {name}:'!r}, logged.shows({name!r})"
            leak = find_leak(old, new)
            line = line_showing(leak, new) if leak else ""
            was, now = f"keeps {name} out of logs and stderr", shown(f"shows it: {line!r}")
        case _:
            code = "logged.text"
            texts = shown_apart(*(_log_without_secrets(side) for side in sides))
            was, now = (f"logs {text}" if text != "''" else "no log" for text in texts)
    return Observation("", code, was, now)


def observe_attribute(field: Field, old: Outcome, new: Outcome) -> Observation:
    """`field` leads into the attributes of an exception, which a script calls `error`."""
    seen = observe("error", attributes_of(old), attributes_of(new), field)
    name = seen.label.replace("error.", "", 1)
    raised = f"raises {old.get('raises', 'an error')}"
    was, now = (
        f"{raised} without {name}" if text.startswith("raises ") else f"{raised} with {name}={text}"
        for text in (seen.was, seen.now)
    )
    return Observation("", seen.code, was, now)


def observe_ability(value: str, ability: str, packages: set[str]) -> Observation:
    code = f"{f'{ability}:'!r}, Abilities({sorted(packages)}).of({value}).get({ability!r})"
    return Observation("", code, f"a value that {ability}", f"one that {_negate(ability)}")


def _negate(ability: str) -> str:
    verb, _, rest = ability.partition(" ")
    negated = {"can": "cannot", "equals": "does not equal", "hashes": "does not hash"}
    return f"{negated.get(verb, 'no longer ' + verb)} {rest}"


def _describe_setting(outcome: Outcome, name: str) -> str:
    value = outcome.get("process", {}).get(name)
    return f"leaves {name} alone" if value is None else shown(f"sets {name} to {value}")


def _describe_sleep(seconds: float) -> str:
    return f"sleeps {round(seconds, 3):,.10g} s" if seconds else "no sleep"


def _describe_warnings(outcome: Outcome, category: str) -> str:
    warnings = outcome.get("warnings", {})
    if not warnings:
        return "no warning"
    described = []
    for name in [category] if category in warnings else warnings:
        count, text = warnings[name]["count"], warnings[name]["texts"][0]
        described.append(f"{name}({text!r})" + (f" {count} times" if count > 1 else ""))
    return shown(f"warns {', '.join(described)}")


def _log_without_secrets(outcome: Outcome) -> str:
    logs = logs_of(outcome)
    text = logs["text"].rstrip("\n")
    for name, value in logs["secrets"]:
        text = text.replace(value, f"<{name}>")
    return repr(text)
