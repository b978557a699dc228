"""Writes a difference seen in place as a script that runs the test and watches the call."""

from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.witness.values import show
from patchgate.tasks.gates.differential.comparing.places import Channel, Place
from patchgate.tasks.gates.differential.in_place.calls import WatchedCall
from patchgate.tasks.gates.differential.scripts.carrying import carry
from patchgate.tasks.gates.differential.scripts.effect_observation import (
    EFFECTS,
    Expressions,
    observe_ability,
    observe_attribute,
    observe_effect,
)
from patchgate.tasks.gates.differential.scripts.observation import Observation, observe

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


HELPER_MODULES = {Channel.RAISES: ["replay/raised"], Channel.ABILITIES: ["replay/abilities"]}


def observe_in_place(
    place: Place, was: WatchedCall, now: WatchedCall, packages: set[str], amid_noise: bool
) -> Observation:
    """The observation's code may use the script's `value`, `arguments` and `error`."""
    call = f"{was.function.partition(':')[2]}(...)"
    old, new = was.outcome, now.outcome
    if place.channel is Channel.RAISES:
        endings = (
            f"raises {side.raises}" if side.raises else show(side.value or "")
            for side in (old, new)
        )
        return Observation(call, "'raises ' + error_name(error) if error else 'returns'", *endings)
    if place.channel is Channel.ATTRIBUTES:
        return observe_attribute(place.path, old, new)._replace(label=call)
    if place.channel is Channel.ABILITIES:
        return observe_ability("value", place, packages)._replace(label=call)
    if place.channel in EFFECTS:
        return observe_effect(place, old, new, LIVE_EFFECTS)._replace(label=call)
    if place.channel is Channel.VALUE:
        label = f"list({call})" if was.is_generator else call
        return observe(label, "value", old.value or "", new.value or "", place.path, amid_noise)
    name = place.name
    before, after = old.arguments[name], new.arguments[name]
    seen = observe(name, f"arguments[{name!r}]", before, after, place.path_within, amid_noise)
    return seen._replace(label=f"{seen.label} after {call}")


def write_script(
    channel: Channel,
    call: WatchedCall,
    *,
    code: str,
    symbol: Symbol | None,
    run_test: str,
    packages: set[str],
) -> str:
    """`code` is what to print as the call ends, and `symbol` is the function that it calls."""
    has_effects = channel in EFFECTS
    if channel is Channel.SECRET:
        code = f"logged.note_exit(error) or ({code})"
    watcher = SCRIPT.format(
        member=call.member,
        path=symbol.path if symbol else "",
        owner=symbol.owner if symbol else "",
        entry=call.entry + 1,
        listen="\n                live.listen()" if has_effects else "",
        code=code,
        run=run_test,
    )
    if has_effects:
        parts = [carry("recording/watching"), WATCH_EFFECTS.format(packages=sorted(packages))]
    else:
        parts = [carry(*HELPER_MODULES.get(channel, []))]
    return "\n\n".join(filter(None, [*parts, watcher]))
