"""The invariants in a team's registry."""

import json
from collections import defaultdict
from difflib import get_close_matches
from typing import Any

from patchgate.containers.guest.oracles.laws import ONE_WAY
from patchgate.core.models.evidence import Evidence, Finding, Gap, finding_id, skipped
from patchgate.core.project.probes import bad_oracle_error
from patchgate.core.text import format_count
from patchgate.core.user_files.mistakes import find_repeated
from patchgate.tasks.analysis.oracle_runs import (
    OracleAnswer,
    ask_oracle,
    report_broken_oracle,
    require_working_oracle,
)
from patchgate.tasks.analysis.slice import Slice, get_base_project, get_slice, list_other_changes
from patchgate.tasks.analysis.witness.tracepoints import Tracepoint, plan_tracepoints
from patchgate.tasks.analysis.witness.values import is_plain, show
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.invariants.entries import (
    Invariant,
    list_affected_keys,
    make_row,
    parse_invariants,
)
from patchgate.tasks.gates.invariants.findings import GATE, LISTS, report_broken_law, report_entry
from patchgate.tasks.gates.invariants.generated import try_generated_inputs


def load_base_registry(context: GateContext) -> OracleAnswer:
    """Return the registry as the base runs it. Raise UsageError for a mistake in the file."""
    path = context.settings.files.invariants

    def compute() -> dict[str, Any]:
        answer = ask_oracle(context, context.base, get_base_project(context), path)
        return require_working_oracle(context, path, answer).model_dump(mode="json")

    stored = context.baseline.part(GATE, [context.oracles.digest, path], compute)
    return OracleAnswer.model_validate(stored)


def examine_registered(context: GateContext) -> Evidence:
    path = context.settings.files.invariants
    patch_slice, registry = get_slice(context), load_base_registry(context)
    before = parse_invariants(registry)
    if not before:
        cause = f"{path} registers nothing in {_known_lists()}."
        return Evidence(gaps=[Gap(cause=cause, remedy=f"Add an entry, or delete {path}.")])
    traced = plan_tracepoints(patch_slice, patch_slice.candidate).as_json()
    answer = ask_oracle(context, context.candidate, patch_slice.candidate, path, traced=traced)
    if finding := report_broken_oracle(context, GATE, path, answer):
        return Evidence(summary=f"{path} cannot be loaded", findings=[finding])
    after, touched = parse_invariants(answer), list_affected_keys(patch_slice)
    # Nothing shows which Python functions read a data file or run another language's code.
    reached = [e for e in before.values() if list_other_changes(context) or e.entered & touched]
    flaws = [f for e in before.values() if (f := _find_flaw(context, e, blocking=e in reached))]
    unread = [name for name in registry.lists if name[len("REGISTRY_") :] not in LISTS.values()]
    _refuse_misspelt_lists(path, unread)
    notes = [f"{path}: {name} is none of {_known_lists()}" for name in unread]
    if not reached:
        evidence = skipped("the patch reaches no registered function")
        return evidence.model_copy(update={"findings": flaws, "not_judged": notes})
    findings, rows = _try_invariants(context, reached, after)
    if not findings:
        findings = _find_unsampled_paths(
            patch_slice, [after[entry.key] for entry in reached], answer.tracepoints
        )
    inputs = sum(row["inputs"] for row in rows)
    summary = f"{format_count(len(reached), 'invariant')} tried on {format_count(inputs, 'input')}"
    return Evidence(summary=summary, findings=findings + flaws, not_judged=notes, rows=rows)


def _refuse_misspelt_lists(path: str, unread: list[str]) -> None:
    """The laws in a misspelt list would never be checked."""
    for name in unread:
        if meant := get_close_matches(
            name.upper().removeprefix("REGISTRY_"), LISTS.values(), 1, 0.8
        ):
            raise bad_oracle_error(
                path, f"{name} is not read", f"Did you mean REGISTRY_{meant[0]}?"
            )


def _known_lists() -> str:
    return ", ".join(f"REGISTRY_{name}" for name in LISTS.values())


def _try_invariants(
    context: GateContext, reached: list[Invariant], after: dict[str, Invariant]
) -> tuple[list[Finding], list[dict[str, Any]]]:
    on_samples = {
        entry.key: _try_samples(context, entry, after.get(entry.key)) for entry in reached
    }
    intact = [entry for entry in reached if not on_samples[entry.key] and entry.kind != ONE_WAY]
    trials = try_generated_inputs(context, intact, context.settings.files.invariants)
    findings, rows = [], []
    for entry in reached:
        compared, failures, generated = trials.get(entry.key, (0, 0, None))
        sampled = on_samples[entry.key]
        findings += filter(None, (sampled, generated))
        inputs = len(entry.samples) + compared
        rows.append(make_row(entry, "registry", inputs, failures + bool(sampled)))
    return findings, rows


def _try_samples(
    context: GateContext, before: Invariant, after: Invariant | None
) -> Finding | None:
    if after is None or len(after.samples) < len(before.samples):
        return report_entry(
            context, before, "oracle-broken", "with the patch, it or its samples are gone"
        )
    rows = zip(before.results, after.results, before.sample_nodes, strict=False)
    for index, (was, now, node) in enumerate(rows):
        if now.breaks(was):
            origin = f"sample {index + 1} of {before.name}"
            return report_broken_law(context, before, was, now, node or index, origin)
    return None


def _find_flaw(context: GateContext, entry: Invariant, blocking: bool) -> Finding | None:
    """Return what is wrong with an entry whatever the patch does."""
    if not entry.samples:
        return report_entry(context, entry, "bad-samples", "it has no samples", blocking)
    plain = (json.dumps(result.given) for result in entry.results if is_plain(result.given))
    if twice := find_repeated(plain):
        message = f"it lists the sample {show(json.loads(twice))} twice"
        return report_entry(context, entry, "bad-samples", message, blocking)
    if failed := next((result for result in entry.results if result.fault), None):
        outcome = "is modified to" if failed.fault == "modified" else "gives"
        message = (
            f"it fails on the base, where {show(failed.given)} {outcome} {show(failed.now)}. "
            "If that is by design, move it to REGISTRY_ONE_WAY"
        )
        return report_entry(context, entry, "fails-on-base", message, blocking)
    return None


def _find_unsampled_paths(
    patch_slice: Slice, entries: list[Invariant], tracepoints: list[Tracepoint]
) -> list[Finding]:
    """Report the changed paths in registered functions that no sample takes.

    A path that only raises is left out, since no sample could take it and hold.
    """
    registered = {key: entry for entry in entries for key in entry.functions}
    run = {hit for entry in entries for result in entry.results for hit in result.hits}
    missed = defaultdict(list)
    for number, point in enumerate(tracepoints):
        is_path = point.kind in ("line", "branch", "handler") and not point.refuses
        if is_path and point.changed and point.symbol in registered and number not in run:
            missed[point.symbol].append(point)
    return [
        Finding(
            id=finding_id(GATE, "unsampled-path", key, [point.label for point in some]),
            kind="unsampled-path",
            message=f"no sample of {registered[key].name} takes this changed path in {symbol.name}",
            path=symbol.path,
            line=min(point.line for point in some),
            symbol=symbol.name,
        )
        for key, some in missed.items()
        if (symbol := patch_slice.candidate.find(key))
    ]
