"""Finds a call whose time now grows by a higher order with the size of its input.

The results are the same, so the search sees nothing. A call that reached the change is given one
long argument. If the candidate is far slower, a script times both sides at several sizes.
"""

from collections.abc import Iterator
from itertools import islice

from patchgate.core.models.evidence import Witness
from patchgate.tasks.analysis.inputs.recipes import Case, Node, holds_a_file, replace_step, value_of
from patchgate.tasks.analysis.inputs.source import Writer
from patchgate.tasks.analysis.slice import Impact
from patchgate.tasks.analysis.witness.scripts import Confirmer, run_script
from patchgate.tasks.gates.differential.comparing.judge import DifferenceKind
from patchgate.tasks.gates.differential.searching.session import Session

CATEGORY = "slowdown"
SIZE = 3000
MAX_PROBES = 6
MAX_CALLS_PER_ENTRY = 2
SECONDS_PER_PROBE = 0.6
SUSPICIOUS_FACTOR = 4
LEAST_SECONDS = 0.004
"""The guest reports no time that is shorter than this."""
STEADY, STEEP = "time grows in step with n", "time grows like n**2 or faster"
SCRIPT = """\
{set_up}
import gc, time
{imports}

def measure(n):
    gc.collect()
    started = time.process_time()
    {call}
    return time.process_time() - started

gc.disable()
n = 250
while n < 64_000 and min(measure(n), measure(n)) < 0.01:
    n *= 2
# The sizes take turns, so that a busy spell on the machine slows them all alike.
rounds = [[measure(size) for size in (n, 2 * n, 4 * n)] for _ in range(5)]
small, middle, large = map(min, zip(*rounds))
# Doubling n doubles the time of linear code, and quadruples that of quadratic code.
is_steep = small > 0.001 and large / small > 9.5 and min(middle / small, large / middle) > 2.5
print({steep!r} if is_steep else {steady!r})
"""


def find_slowdowns(
    session: Session, impacts: list[Impact], confirmer: Confirmer
) -> Iterator[tuple[DifferenceKind, Impact, Witness]]:
    probes = [(impact, case) for impact in impacts for case in _list_probes(session, impact)]
    probes = probes[:MAX_PROBES]
    sized = [[_set_size(case, SIZE)] for _, case in probes]
    results = session.comparison.begin(sized, SECONDS_PER_PROBE)(lambda _: False) if sized else []
    for (impact, case), batch in zip(probes, results, strict=True):
        for was, now in ((one.was, one.now) for one in batch if not one.was.abnormal_end):
            is_slower = now.seconds > SUSPICIOUS_FACTOR * max(was.seconds, LEAST_SECONDS)
            has_failed = any(step.raises for step in (*was.steps, *now.steps))
            is_suspect = (is_slower or now.abnormal_end) and not has_failed
            if is_suspect and (witness := _confirm(session, case, confirmer)):
                yield DifferenceKind(case[-1].target, frozenset(), CATEGORY), impact, witness
                return


def _list_probes(session: Session, impact: Impact) -> Iterator[Case]:
    """Yield public calls that reached the change, each with one argument of size `n`."""
    seen = set()
    for cases in session.tally.carriers[impact].values():
        usable = (one for one in cases if session.catalog.is_public(one) and not holds_a_file(one))
        for case in islice(usable, MAX_CALLS_PER_ENTRY):
            for at, step in enumerate(case):
                for index, argument in enumerate(step.arguments):
                    source = _write_long_value(value_of(argument))
                    if source and (case[-1].target, step.target, index) not in seen:
                        seen.add((case[-1].target, step.target, index))
                        yield replace_step(case, at, step.with_value(index, Node("code", source)))


def _write_long_value(node: Node) -> str | None:
    """Write a value like this one with `n` different parts, since equal ones are often cheap."""
    if node.shape == "str" and " " in node.value.strip():
        return "' '.join(f'word{i}' for i in range(n))"
    if node.kind in ("list", "tuple", "set") and node.parts:
        item = _write_item(node.parts[0])
        return item and f"{node.kind}({item} for i in range(n))"
    if node.kind == "dict" and node.parts:
        key, value = map(_write_item, node.parts[0].parts)
        return key and value and f"{{{key}: {value} for i in range(n)}}"
    return None


def _write_item(node: Node) -> str | None:
    if node.shape in ("int", "float"):
        return f"{node.value!r} + i"
    if node.shape == "str":
        return f"{node.value!r} + str(i)"
    if node.kind == "dict":
        pairs = [(key, _write_item(value)) for key, value in (pair.parts for pair in node.parts)]
        is_plain = all(key.kind == "literal" and value for key, value in pairs)
        return (
            f"{{{', '.join(f'{key.value!r}: {value}' for key, value in pairs)}}}"
            if is_plain
            else None
        )
    if node.kind in ("list", "tuple"):
        items = [_write_item(part) for part in node.parts]
        return f"{node.kind}([{', '.join(filter(None, items))}])" if all(items) else None
    return repr(node.value) if node.kind == "literal" else None


def _set_size(case: Case, size: int) -> Case:
    def fill(argument: Node) -> Node:
        if argument.kind == "code" and argument.value.endswith(("range(n))", "range(n)}")):
            return Node("code", argument.value.replace("range(n)", f"range({size})"))
        return argument._replace(parts=tuple(map(fill, argument.parts)))

    return tuple(step.with_arguments(map(fill, step.arguments)) for step in case)


def _confirm(session: Session, case: Case, confirmer: Confirmer) -> Witness | None:
    writer = Writer(case, session.catalog.packages)
    used = {name for step in case for name in step.uses()}
    lines = [
        f"{writer.variable(step.name)} = " * (step.name in used) + writer.action(step)
        for step in case
    ]
    script = SCRIPT.format(
        set_up=session.set_up,
        imports="\n".join(writer.list_imports()),
        call="\n    ".join(lines),
        steep=STEEP,
        steady=STEADY,
    ).lstrip()
    expected = confirmer.confirm(script)
    if not (expected and expected.endswith(f"{STEADY}\n")):
        return None
    # A busy machine can make any one measurement steep, so it has to be so again.
    if not run_script(session.context.candidate, script, guarded=True).stdout.endswith(
        f"{STEEP}\n"
    ):
        return None
    call = "; ".join(lines)
    return Witness(call=call, was=STEADY, now=STEEP, script=script, expected=expected)
