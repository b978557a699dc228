"""Invariants that nobody registered: guessed from names, and kept if they hold on the base."""

from collections.abc import Iterator
from typing import Any

from patchgate.core.models.evidence import Evidence, skipped
from patchgate.core.text import format_count
from patchgate.tasks.analysis.inputs.catalog import Catalog
from patchgate.tasks.analysis.inputs.recipes import Node, write_recipe
from patchgate.tasks.analysis.inputs.recorded import get_recordings, sample_evenly
from patchgate.tasks.analysis.inputs.recorded_calls import RecordedCase
from patchgate.tasks.analysis.inputs.seeds import make_seed
from patchgate.tasks.analysis.inputs.source import write_guest_expression
from patchgate.tasks.analysis.oracle_runs import ask_oracle
from patchgate.tasks.analysis.slice import get_base_project, get_slice
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.invariants.entries import (
    Invariant,
    LawResult,
    list_affected_keys,
    make_row,
    parse_invariants,
)
from patchgate.tasks.gates.invariants.generated import draw_inputs, try_generated_inputs
from patchgate.tasks.gates.invariants.names import Guess, guesses

MAX_GUESSES = 12
MAX_RECORDED = 30
MIN_HOLDING = 3
# Most laws have inputs outside their domain, such as an encoder's own separator.
SHARE_HOLDING = 3 / 4


def examine_discovered(context: GateContext) -> Evidence:
    patch_slice = get_slice(context)
    touched = list_affected_keys(patch_slice)
    near = [one for one in guesses(patch_slice.base) if touched & {s.key for s in one.symbols}]
    near, untried = near[:MAX_GUESSES], near[MAX_GUESSES:]
    notes = []
    if untried:
        names = ", ".join(guess.name for guess in untried)
        notes.append(f"Only {MAX_GUESSES} guessed invariants are tried, and not these: {names}")
    entries = find_laws_that_hold(context, near)
    trials = try_generated_inputs(
        context, entries, None, discovered=[*map(_describe_for_guest, near)]
    )
    rows = [
        make_row(entry, "discovered", outcome.compared, outcome.failures)
        for entry in entries
        if (outcome := trials.get(entry.key)) and outcome.compared
    ]
    if not rows:
        evidence = skipped("none declared, and none found around the change")
        return evidence.model_copy(update={"not_judged": notes})
    inputs = format_count(sum(row["inputs"] for row in rows), "input")
    return Evidence(
        summary=f"{format_count(len(rows), 'discovered invariant')} tried on {inputs}",
        findings=[outcome.finding for outcome in trials.values() if outcome.finding],
        rows=rows,
        not_judged=notes,
    )


def find_laws_that_hold(context: GateContext, some: list[Guess]) -> list[Invariant]:
    """Return the guesses that hold on the base. Their samples are the inputs on which they held."""
    by_key = {guess.key: guess for guess in some}
    inputs = [context.seed, context.settings.model_dump(include={"invariants", "suite"})]
    found = context.baseline.parts(
        "discovered",
        list(by_key),
        inputs,
        lambda keys: _try_on_the_base(context, [by_key[k] for k in keys]),
    )
    return [Invariant.model_validate(entry) for entry in found.values() if entry]


def _describe_for_guest(guess: Guess) -> dict[str, Any]:
    targets = [symbol.key for symbol in guess.symbols]
    return {"key": guess.key, "name": guess.name, "kind": guess.kind, "targets": targets}


def _try_on_the_base(context: GateContext, some: list[Guess]) -> dict[str, Any]:
    project, request = get_base_project(context), [*map(_describe_for_guest, some)]
    described = parse_invariants(
        ask_oracle(context, context.base, project, None, discovered=request)
    )
    unary = [g for g in some if g.key in described and described[g.key].takes]
    calls = get_recordings(context, project, [guess.symbols[0] for guess in unary]) if unary else {}
    catalog = Catalog({}, project, [])
    recorded, nodes = {}, {}
    for guess in unary:
        seen = _list_first_arguments(guess.symbols[0], calls[guess.symbols[0].key].cases, catalog)
        recorded[guess.key] = sample_evenly([*{repr(n): n for n in seen}.values()], MAX_RECORDED)
        drawn = draw_inputs(context, described[guess.key].takes, recorded[guess.key])
        nodes[guess.key] = [*{repr(n): n for n in (*recorded[guess.key], *drawn)}.values()]
    inputs = {key: [*map(write_guest_expression, given)] for key, given in nodes.items()}
    answer = ask_oracle(context, context.base, project, None, discovered=request, inputs=inputs)
    found: dict[str, Any] = dict.fromkeys(guess.key for guess in some)
    for key, entry in parse_invariants(answer).items():
        if _holds(entry.results, len(recorded[key])):
            pairs = zip(nodes[key], entry.results, strict=False)
            samples = [write_recipe(node) for node, result in pairs if not result.fault]
            found[key] = entry.model_copy(update={"samples": samples, "results": []}).model_dump()
    return found


def _holds(results: list[LawResult], recorded: int) -> bool:
    """A law must hold on the first `recorded` inputs, which the tests use, and on most others."""
    taken = [result for result in results if result.fault != "refused"]
    held = [result for result in taken if not result.fault]
    return (
        all(result.fault in ("", "refused") for result in results[:recorded])
        and len(held) >= max(1 if recorded else MIN_HOLDING, SHARE_HOLDING * len(taken))
        and not all(result.unchanged for result in held)
    )


def _list_first_arguments(
    symbol: Symbol, cases: list[RecordedCase], catalog: Catalog
) -> Iterator[Node]:
    """Yield the first argument of each recorded call. For a method, that is the receiver."""
    for steps in filter(None, (make_seed(case, catalog).case for case in cases)):
        *earlier, last = steps
        if last.target != symbol.key:
            continue
        makers = [step for step in earlier if last.receiver and step.name == last.receiver.value]
        built = [Node("call", None, (step.callee, *step.arguments)) for step in makers]
        for node in built or last.arguments[:1]:
            if not any(map(node.contains, ("variable", "hole", "file"))) and node.kind != "keyword":
                yield node
