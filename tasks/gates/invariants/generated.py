"""Tries invariants on generated inputs. An input counts only where the base obeys the law."""

import json
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from random import Random
from typing import Any, NamedTuple

from patchgate.core.models.evidence import Finding
from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.constants import Constants, collect_constants
from patchgate.tasks.analysis.inputs.declared_types import ANY, DeclaredType
from patchgate.tasks.analysis.inputs.hypothesis_values import draw_values
from patchgate.tasks.analysis.inputs.pool import Pool
from patchgate.tasks.analysis.inputs.recipes import Node, parse_recipe
from patchgate.tasks.analysis.inputs.source import write_guest_expression
from patchgate.tasks.analysis.inputs.values import Values
from patchgate.tasks.analysis.oracle_runs import ask_oracle
from patchgate.tasks.analysis.slice import Slice, get_base_project, get_slice
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.invariants.entries import Invariant, parse_invariants
from patchgate.tasks.gates.invariants.findings import report_broken_law

UNDECLARED = ["union", ["str"], ["int"]]
SCALARS = ("int", "float", "str", "bytes", "bool")
MAX_IMPACTS = 6


class GeneratedTrial(NamedTuple):
    compared: int
    """The number of inputs on which the law held on the base, and which the candidate took."""
    failures: int
    finding: Finding | None


def draw_inputs(context: GateContext, takes: list[Any] | None, samples: list[Node]) -> list[Node]:
    """Draw values of the annotated type, or else of the types that the samples have."""
    is_declared = takes and takes != ANY.to_json()
    types = [takes] if is_declared else [*map(_infer_type, samples)] or [UNDECLARED]
    distinct = [json.loads(key) for key in dict.fromkeys(map(json.dumps, types))][:3]
    count = context.settings.invariants.examples // 2 // len(distinct)
    drawn = draw_values(context, map(DeclaredType.from_json, distinct), count) if count else {}
    return [node for nodes in drawn.values() for node in nodes]


def try_generated_inputs(
    context: GateContext, entries: list[Invariant], path: str | None, **request: Any
) -> dict[str, GeneratedTrial]:
    patch_slice = get_slice(context)
    nodes = {entry.key: _generate_inputs(context, patch_slice, entry) for entry in entries}
    inputs = {key: [*map(write_guest_expression, some)] for key, some in nodes.items() if some}
    if not inputs:
        return {}
    traced = {change.new.path: {} for change in patch_slice.changes if change.new}
    with ThreadPoolExecutor(1) as threads:
        on_base = threads.submit(
            ask_oracle, context, context.base, patch_slice.base, path, inputs=inputs, **request
        )
        answer = ask_oracle(
            context,
            context.candidate,
            patch_slice.candidate,
            path,
            inputs=inputs,
            traced=traced,
            **request,
        )
    before, after = parse_invariants(on_base.result()), parse_invariants(answer)
    return {
        entry.key: _judge_results(context, entry, nodes[entry.key], before, after)
        for entry in entries
        if entry.key in before and entry.key in after
    }


def _judge_results(
    context: GateContext,
    entry: Invariant,
    nodes: list[Node],
    before: Mapping[str, Invariant],
    after: Mapping[str, Invariant],
) -> GeneratedTrial:
    rows = zip(nodes, before[entry.key].results, after[entry.key].results, strict=False)
    # Refusing an input is a change in behaviour, but it breaks no law.
    compared = [(n, was, now) for n, was, now in rows if not was.fault and now.fault != "refused"]
    failures = [(node, was, now) for node, was, now in compared if now.breaks(was)]
    if not failures:
        return GeneratedTrial(len(compared), 0, None)
    node, was, now = min(failures, key=lambda row: len(ascii(write_guest_expression(row[0]))))
    source = "" if entry.where else ", which was discovered and holds on the base"
    origin = f"a generated input for {entry.name}{source}"
    return GeneratedTrial(
        len(compared), len(failures), report_broken_law(context, entry, was, now, node, origin)
    )


def _generate_inputs(context: GateContext, patch_slice: Slice, entry: Invariant) -> list[Node]:
    cap = context.settings.invariants.examples
    samples = [parse_recipe(recipe) for recipe in entry.samples if recipe]
    found = [*([] if entry.where else samples), *draw_inputs(context, entry.takes, samples)]
    near = sorted(
        patch_slice.impacts, key=lambda impact: impact.change.symbol.key not in entry.entered
    )
    constants = [collect_constants(impact, patch_slice) for impact in near[:MAX_IMPACTS]] or [
        Constants([], [])
    ]
    random = Random(f"{context.seed} {entry.key}")
    catalog = Catalog({}, get_base_project(context), [])
    makers = [Values(catalog, Pool([], catalog), {}, one, random) for one in constants]
    starts = samples or found
    for _ in range(2 * cap if starts else 0):
        parents = random.choice((starts, found or starts))
        found.append(random.choice(makers).mutate(random.choice(parents)))
    return list({repr(node): node for node in found}.values())[:cap]


def _infer_type(node: Node) -> list[Any]:
    parts = [*map(_infer_type, node.parts[:8])] if node.kind != "call" else []
    match node.kind:
        case "list" | "set" | "frozenset":
            return [node.kind, parts[0] if parts else UNDECLARED]
        case "tuple" | "pair":
            return ["fixed", *parts]
        case "dict":
            return ["dict", *(parts[0][1:] if parts else (["str"], UNDECLARED))]
    return [node.shape] if node.shape in SCALARS else ["class", node.shape]
