"""Words a difference in a call's effects, and gives the expression that shows it in a script."""

from typing import NamedTuple

from patchgate.tasks.analysis.replay.results import Outcome
from patchgate.tasks.analysis.witness.values import ValuePath, show, show_both
from patchgate.tasks.gates.differential.comparing.error_attributes import attributes_of
from patchgate.tasks.gates.differential.comparing.leaks import find_leak, find_line_showing
from patchgate.tasks.gates.differential.comparing.places import Channel, Place
from patchgate.tasks.gates.differential.scripts.observation import Observation, observe

EFFECTS = (
    Channel.STDOUT,
    Channel.ATTEMPTS,
    Channel.FILES,
    Channel.MODES,
    Channel.PROCESS,
    Channel.SLEPT,
    Channel.WARNINGS,
    Channel.SECRET,
)
WORDED_EFFECTS = (Channel.WARNING_TEXT, Channel.LOGS)


class Expressions(NamedTuple):
    """Where a script finds what it has noted. It must also define `warned` and `logged`."""

    stdout: str
    files: str
    places: str
    settings: str
    slept: str


def observe_effect(place: Place, old: Outcome, new: Outcome, where: Expressions) -> Observation:
    """The place's channel is one of EFFECTS or WORDED_EFFECTS."""
    name = place.name
    sides = (old, new)
    match place.channel:
        case Channel.STDOUT:
            code = where.stdout
            texts = show_both(old.stdout, new.stdout)
            was, now = (f"prints {text}" if text != "''" else "silent" for text in texts)
        case Channel.ATTEMPTS:
            code = "guard.attempts"
            texts = show_both(*("; ".join(side.attempts) for side in sides))
            was, now = (f"tries {text}" if text else "no side effect" for text in texts)
        case Channel.FILES:
            code = where.files
            texts = show_both(old.files, new.files)
            was, now = (f"writes {text}" for text in texts)
        case Channel.MODES:
            code = f"modes_of({where.places}).get({name!r})"
            was, now = (f"leaves {name!r} with mode {side.modes[name]}" for side in sides)
        case Channel.PROCESS:
            code = f"{where.settings}.changes().get({name!r})"
            was, now = (_describe_setting(side, name) for side in sides)
        case Channel.SLEPT:
            code = f"'sleeps', round({where.slept}, 3)"
            was, now = (_describe_sleep(side.slept) for side in sides)
        case Channel.WARNINGS | Channel.WARNING_TEXT:
            code = "warned.counts()"
            was, now = (_describe_warnings(side, name) for side in sides)
        case Channel.SECRET:
            code = f"{f'logs {name}:'!r}, logged.shows({name!r})"
            leak = find_leak(old, new)
            line = find_line_showing(leak, new) if leak else ""
            was, now = f"keeps {name} out of logs and stderr", show(f"shows it: {line!r}")
        case _:
            code = "logged.text"
            texts = show_both(*(_log_without_secrets(side) for side in sides))
            was, now = (f"logs {text}" if text != "''" else "no log" for text in texts)
    return Observation("", code, was, now)


def observe_attribute(path: ValuePath, old: Outcome, new: Outcome) -> Observation:
    """`path` leads into the attributes of an exception, which a script calls `error`."""
    seen = observe("error", "error", attributes_of(old), attributes_of(new), path)
    name = seen.label.replace("error.", "", 1)
    raised = f"raises {old.raises or 'an error'}"
    was, now = (
        f"{raised} without {name}" if text.startswith("raises ") else f"{raised} with {name}={text}"
        for text in (seen.was, seen.now)
    )
    return Observation("", seen.code, was, now)


def observe_ability(
    value: str, place: Place, packages: set[str], shown: str = "a value"
) -> Observation:
    """`value` is the expression for the object that has lost the ability which the place names."""
    ability = str(place.path[-1])
    code = f"{f'{ability}:'!r}, Abilities({sorted(packages)}).of({value}).get({ability!r})"
    return Observation("", code, f"{shown} that {ability}", f"one that {_negate(ability)}")


def _negate(ability: str) -> str:
    verb, _, rest = ability.partition(" ")
    negated = {"can": "cannot", "equals": "does not equal", "hashes": "does not hash"}
    return f"{negated.get(verb, 'no longer ' + verb)} {rest}"


def _describe_setting(outcome: Outcome, name: str) -> str:
    value = outcome.process.get(name)
    return f"leaves {name} alone" if value is None else show(f"sets {name} to {value}")


def _describe_sleep(seconds: float) -> str:
    return f"sleeps {round(seconds, 3):,.10g} s" if seconds else "no sleep"


def _describe_warnings(outcome: Outcome, category: str) -> str:
    warnings = outcome.warnings
    if not warnings:
        return "no warning"
    described = []
    for name in [category] if category in warnings else warnings:
        count, text = warnings[name].count, warnings[name].texts[0]
        described.append(f"{name}({text!r})" + (f" {count} times" if count > 1 else ""))
    return show(f"warns {', '.join(described)}")


def _log_without_secrets(outcome: Outcome) -> str:
    logs = outcome.logs
    text = logs.text.rstrip("\n")
    for name, value in logs.secrets:
        text = text.replace(value, f"<{name}>")
    return repr(text)
