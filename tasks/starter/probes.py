"""`probes.json`, from the calls that the tests make."""

import json
from collections.abc import Iterator
from typing import Any

from patchgate.tasks.analysis.inputs.recipes import Node
from patchgate.tasks.analysis.inputs.recorded import sample_evenly
from patchgate.tasks.analysis.inputs.recorded_calls import RecordedCase
from patchgate.tasks.analysis.slice import get_base_project
from patchgate.tasks.batch.precompute import recorded_calls
from patchgate.tasks.context.gate_context import GateContext

MAX_FUNCTIONS = 5
MAX_PROBES = 6
MAX_PROBE_LENGTH = 400
RELATIONS_EXAMPLE = '''\
"""Rules between two probes, with no stored answers. Rename this file relations.py to turn it on.

Each function gets the params of two probes in probes.json, and returns whether its rule holds.
"""

# from shop.fees import shipping_fee
#
#
# def more_never_costs_more(small, large):
#     return shipping_fee(**large) <= shipping_fee(**small)


RELATIONS = [
    # ("a larger order ships no dearer", more_never_costs_more, "shipping_fee-1", "shipping_fee-2"),
]
'''


def make_probes(context: GateContext) -> str | None:
    project = get_base_project(context)
    found = {}
    for key, part in recorded_calls(context).items():
        symbol = project.find(key)
        if symbol and not symbol.owner and (name := project.public_name(symbol)):
            found[name] = list(dict.fromkeys(_list_params(key, part.cases)))
    chosen = sorted(filter(found.get, found), key=lambda name: -len(found[name]))[:MAX_FUNCTIONS]
    functions = [function for _, function in chosen]
    catalogs = []
    for module, function in chosen:
        stem = function if functions.count(function) == 1 else f"{module}.{function}"
        probes = [
            {"id": f"{stem}-{number}", "params": json.loads(params)}
            for number, params in enumerate(sample_evenly(found[module, function], MAX_PROBES), 1)
        ]
        catalogs.append({"module": module, "function": function, "probes": probes})
    return json.dumps(catalogs, indent=2) + "\n" if catalogs else None


def _list_params(key: str, cases: list[RecordedCase]) -> Iterator[str]:
    for step in (case.steps[-1] for case in cases):
        if step.target == key and not (step.extra or step.raised):
            named = [*step.positional, *step.keywords]
            try:
                params = {name: _to_json_value(value) for name, value in named}
                text = json.dumps(params, allow_nan=False)
            except (TypeError, ValueError):
                continue
            if params and len(text) <= MAX_PROBE_LENGTH:
                yield text


def _to_json_value(node: Node) -> Any:
    """Return the value. Raises TypeError if JSON would not give it back as it was."""
    if node.kind == "literal":
        return node.value
    if node.kind == "list":
        return [*map(_to_json_value, node.parts)]
    if node.kind == "dict" and all(pair.parts[0].shape == "str" for pair in node.parts):
        return {pair.parts[0].value: _to_json_value(pair.parts[1]) for pair in node.parts}
    raise TypeError(node.kind)
