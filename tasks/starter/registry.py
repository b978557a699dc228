"""`invariants.py`, from the invariants that hold on the base."""

from patchgate.containers.guest.oracles.laws import IDEMPOTENT, ROUND_TRIP
from patchgate.tasks.analysis.inputs.recipes import Node, parse_recipe
from patchgate.tasks.analysis.inputs.source import Writer
from patchgate.tasks.analysis.slice import get_base_project
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.invariants.discovered import find_laws_that_hold
from patchgate.tasks.gates.invariants.names import guesses

MAX_SAMPLES = 10
MAX_SAMPLE_LENGTH = 80
HELPERS = {ROUND_TRIP: "RoundTrip", IDEMPOTENT: "Idempotent"}
TEMPLATE = '''\
"""Laws that held on the base. Delete those that held by chance, and add samples for every branch.

While this file exists, patchgate checks only these, and discovers no others.
"""

from patchgate.oracles import {helpers}

{imports}

# backward(forward(x)) == x, with x left as it was.
REGISTRY_ROUND_TRIPS = [{round_trips}]

# fn(fn(x)) == fn(x).
REGISTRY_IDEMPOTENT = [{idempotent}]
'''


def make_registry(context: GateContext) -> str | None:
    project = get_base_project(context)
    by_key = {guess.key: guess for guess in guesses(project)}
    entries = find_laws_that_hold(context, list(by_key.values()))
    writer = Writer((), project.packages)
    written = dict.fromkeys(HELPERS, "")
    names = [entry.name for entry in entries]
    for entry in entries:
        symbols = by_key[entry.key].symbols
        name = entry.name if names.count(entry.name) == 1 else f"{symbols[0].module}: {entry.name}"
        functions = [writer.value(Node("name", symbol.key)) for symbol in symbols]
        nodes = [parse_recipe(recipe) for recipe in entry.samples]
        short = [n for n in nodes if len(Writer((), set()).value(n)) < MAX_SAMPLE_LENGTH]
        samples = dict.fromkeys(map(writer.value, (short or nodes)[:MAX_SAMPLES]))
        listed = "".join(f"            {sample},\n" for sample in samples)
        parts = "".join(
            f"        {part},\n" for part in (repr(name), *functions, f"[\n{listed}        ]")
        )
        written[entry.kind] += f"\n    {HELPERS[entry.kind]}(\n{parts}    ),"
    if not entries:
        return None
    return TEMPLATE.format(
        helpers=", ".join(sorted(HELPERS[kind] for kind, text in written.items() if text)),
        imports="\n".join(writer.list_imports()),
        round_trips=written[ROUND_TRIP] and f"{written[ROUND_TRIP]}\n",
        idempotent=written[IDEMPOTENT] and f"{written[IDEMPOTENT]}\n",
    )
