"""Writes a difference seen in place as a script that runs the test and watches the call."""

from patchgate.tasks.analysis.witness.values import Field, Outcome, shown
from patchgate.tasks.gates.differential.carrying import carry
from patchgate.tasks.gates.differential.effect_observation import (
    EFFECTS,
    Expressions,
    observe_ability,
    observe_attribute,
    observe_effect,
)
from patchgate.tasks.gates.differential.observation import Observation, observe

LIVE_EFFECTS = Expressions(
    stdout="repr(''.join(live.printed))",
    files="live.contents()",
    places="live.places",
    settings="live.settings",
    slept="live.slept",
)
WATCH_EFFECTS = """\
live = LiveEffects({packages})
warned, logged = live.warned, live.logged
"""
SCRIPT = """\
import contextlib, dis, inspect, io, random, sys

frames, given, yielded, errors = [], [], [], []
seen = []

def on_call(frame, event, argument):
    code = frame.f_code
    owned = {owner!r} in getattr(code, "co_qualname", {owner!r})
    if owned and code.co_name == {member!r} and code.co_filename.endswith({path!r}):
        if frame not in frames:
            frames.append(frame)
            if len(frames) == {entry}:
                given.append(dict(frame.f_locals)){listen}
        return on_exit if frames.index(frame) + 1 == {entry} else None

def on_exit(frame, event, value):
    if event == "exception":
        errors.append(value[1].with_traceback(value[2]))
    elif event == "return":
        operation = dis.opname[frame.f_code.co_code[frame.f_lasti]]
        if "YIELD" in operation or operation == "RESUME":
            yielded.append(value)
            return on_exit
        if frame.f_code.co_flags & inspect.CO_GENERATOR:
            value = yielded
        error = errors[-1] if errors and "RETURN" not in operation else None
        try:
            seen.append(outcome(value, given[0], error))
        except Exception as problem:
            seen.append("raises " + type(problem).__name__)
    return on_exit

def outcome(value, arguments, error):
    return {code}

{run}
print(*seen)
"""


def observe_in_place(
    field: Field, was: Outcome, now: Outcome, packages: set[str], amid_noise: bool
) -> Observation:
    call = f"{was['function'].partition(':')[2]}(...)"
    channel, *rest = field
    if channel == "raises":
        old, new = (
            f"raises {side['raises']}" if "raises" in side else shown(side["value"])
            for side in (was, now)
        )
        return Observation(call, "'raises ' + error_name(error) if error else 'returns'", old, new)
    if channel == "attributes":
        return observe_attribute(tuple(rest), was, now)._replace(label=call)
    if channel == "abilities":
        return observe_ability("value", rest[1], packages)._replace(label=call)
    if channel in EFFECTS:
        return observe_effect(field, was, now, LIVE_EFFECTS)._replace(label=call)
    if channel == "value":
        seen = observe("value", was["value"], now["value"], tuple(rest), amid_noise)
        label = f"list({call})" if was.get("yields") else call
        return seen._replace(label=seen.label.replace("value", label, 1))
    name, *rest = rest
    holder = f"arguments[{name!r}]"
    seen = observe(holder, was[channel][name], now[channel][name], tuple(rest), amid_noise)
    return seen._replace(label=f"{seen.label.replace(holder, name)} after {call}")


def write_script(
    channel: str, call: Outcome, code: str, place: tuple[str, str], run: str, packages: set[str]
) -> str:
    """`place` is the function's file and class, and `run` the code that runs the test."""
    path, owner = place
    has_effects = channel in EFFECTS
    needed = {"raises": ["replay/raised"], "abilities": ["replay/abilities"]}.get(channel, [])
    if channel == "secret":
        code = f"logged.note_exit(error) or ({code})"
    watcher = SCRIPT.format(
        member=call["function"].replace(":", ".").rpartition(".")[2],
        path=path,
        owner=owner,
        entry=call["entry"] + 1,
        listen="\n                live.listen()" if has_effects else "",
        code=code,
        run=run,
    )
    parts = (
        carry("recording/watching") if has_effects else carry(*needed),
        WATCH_EFFECTS.format(packages=sorted(packages)) if has_effects else "",
        watcher,
    )
    return "\n\n".join(filter(None, parts))
