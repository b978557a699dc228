"""The relations gate: do the team's rules between pairs of inputs still hold?

A relation is a rule such as "a larger order never pays more shipping". It is a function of two
probes, which are named inputs from the team's catalog. The gate blocks a patch if a relation holds
on the base and not on the candidate.
"""

import json
from typing import Any, NamedTuple

from patchgate.core.decisions import Policy, lift
from patchgate.core.models.base import Model
from patchgate.core.models.evidence import (
    NO_CODE_CHANGED,
    Evidence,
    Finding,
    Gap,
    Witness,
    finding_id,
    skipped,
)
from patchgate.core.models.table import TEXT
from patchgate.core.project.probes import ProbeCatalog, read_catalogs, unknown_probe_error
from patchgate.core.text import clip, format_count
from patchgate.tasks.analysis.oracle_runs import (
    OracleAnswer,
    ask_oracle,
    report_broken_oracle,
    require_working_oracle,
)
from patchgate.tasks.analysis.quarantine import report_on_quarantine
from patchgate.tasks.analysis.slice import changes_code, get_base_project, get_slice
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.gate import BaselineParts, Gate

NAME = "relations"
HOLDS = "True"
MAX_PROBE_LENGTH = 150
SCRIPT = """\
# Run it from the project's root.
import runpy, sys

sys.path.append({folder!r})
for name, function, *ids in runpy.run_path({path!r})["RELATIONS"]:
    if [name, *map(str, ids)] == {key!r}:
        print(function({left!r}, {right!r}))
"""


class RelationResult(Model):
    """What came of one relation on one side."""

    name: str
    ids: tuple[str, str]
    """The ids of its left and its right probe."""
    where: str
    """Its place in the team's file, for an error message."""
    outcome: str | None = None
    """This is "True", "False", "raises ..." or the like, or None if a probe is unknown."""
    with_constant: bool = False
    """It holds even if the function under test always gives one answer, so it shows little."""

    @property
    def key(self) -> tuple[str, ...]:
        return self.name, *self.ids

    @property
    def call(self) -> str:
        return f"{self.name}({', '.join(self.ids)})"


class RelationPair(NamedTuple):
    """One relation's result on the base, and its outcome on the candidate."""

    base: RelationResult
    now: str


def examine(context: GateContext) -> Evidence:
    path = context.settings.files.relations
    if path not in context.oracles:
        return skipped("none declared")
    if not changes_code(context):
        return skipped(NO_CODE_CHANGED)
    before = _run_on_base(context)
    if not before:
        remedy = f"Add one, or delete {path}."
        return Evidence(gaps=[Gap(cause=f"{path} lists nothing in RELATIONS.", remedy=remedy)])
    answer = _run_on_candidate(context)
    if broken := report_broken_oracle(context, NAME, path, answer):
        return Evidence(summary=f"{path} cannot be loaded", findings=[broken])
    after = {result.key: result.outcome for result in _parse_results(answer.relations)}
    pairs = [RelationPair(result, after.get(result.key) or "is gone") for result in before]
    return _compare(context, pairs)


def decide(evidence: Evidence, policy: Policy) -> Evidence:
    """Clear the broken relations that use a quarantined probe, and report on the quarantine."""
    probes_of = {
        finding_id(NAME, row["relation"], row["left"], row["right"]): (row["left"], row["right"])
        for row in evidence.rows
    }

    def decide_one(finding: Finding) -> Finding:
        for probe in probes_of.get(finding.id, ()):
            if entry := policy.quarantined(probe, "probe_id"):
                return lift(finding, entry.excuse)
        return finding

    def is_stable(probe: str) -> bool:
        rows = [row for row in evidence.rows if probe in (row["left"], row["right"])]
        return bool(rows) and all(row["base"] == row["candidate"] == HOLDS for row in rows)

    stable = [entry.item for entry in policy.live() if entry.probe_id and is_stable(entry.item)]
    about_quarantine = report_on_quarantine(policy, "probe_id", stable)
    return evidence.with_findings([*map(decide_one, evidence.findings), *about_quarantine])


def list_baseline_parts(context: GateContext) -> BaselineParts:
    if context.settings.files.relations not in context.oracles:
        return {}
    return {NAME: lambda context: f"{len(_run_on_base(context))} tried"}


def _run_on_base(context: GateContext) -> list[RelationResult]:
    """Return the base's results, from the baseline. A mistake in the files is a UsageError."""
    files = context.settings.files

    def compute() -> list[dict[str, Any]]:
        answer = ask_oracle(
            context,
            context.base,
            get_base_project(context),
            files.relations,
            catalogs=[catalog.model_dump() for catalog in _load_catalogs(context)],
            thorough=True,
        )
        require_working_oracle(context, files.relations, answer)
        known = list(_load_probes(context))
        for result in _parse_results(answer.relations):
            if unknown := [id for id in result.ids if id not in known]:
                where = f"{files.relations}, {result.where}"
                raise unknown_probe_error(where, unknown[0], known, files.probes)
        return answer.relations

    inputs = [context.oracles.digest, files.model_dump()]
    return _parse_results(context.baseline.part(NAME, inputs, compute))


def _run_on_candidate(context: GateContext) -> OracleAnswer:
    changed = get_slice(context)
    return ask_oracle(
        context,
        context.candidate,
        changed.candidate,
        context.settings.files.relations,
        catalogs=[catalog.model_dump() for catalog in _load_catalogs(context)],
        thorough=False,
        # Naming the changed files makes the sandbox prove that it loaded the candidate's own.
        traced={change.new.path: {} for change in changed.changes if change.new},
    )


def _parse_results(records: list[dict[str, Any]]) -> list[RelationResult]:
    return [RelationResult.model_validate(record) for record in records]


def _load_catalogs(context: GateContext) -> list[ProbeCatalog]:
    path = context.settings.files.probes
    return context.once("catalogs", lambda: read_catalogs(path, context.oracles[path].data))


def _load_probes(context: GateContext) -> dict[str, Any]:
    """Return each probe's parameters, by its id."""
    catalogs = _load_catalogs(context)
    return {probe.id: probe.params for catalog in catalogs for probe in catalog.probes}


def _compare(context: GateContext, pairs: list[RelationPair]) -> Evidence:
    held_before = [pair for pair in pairs if pair.base.outcome == HOLDS]
    broken = [_report_broken(context, pair) for pair in held_before if pair.now != HOLDS]
    cause = "No relation holds on the base, so they say nothing of the patch."
    return Evidence(
        summary=f"{len(held_before) - len(broken)} of {format_count(len(pairs), 'relation')} held",
        findings=[*broken, *_review_relations(context, [pair.base for pair in pairs])],
        gaps=[] if held_before else [Gap(cause=cause, remedy="Correct them, or the base's code.")],
        rows=[
            {
                "relation": base.name,
                "left": base.ids[0],
                "right": base.ids[1],
                "base": base.outcome,
                "candidate": now,
            }
            for base, now in pairs
        ],
    )


def _report_broken(context: GateContext, pair: RelationPair) -> Finding:
    relation, probes = pair.base, _load_probes(context)
    path = context.settings.files.relations
    left, right = (probes[id] for id in relation.ids)
    folder = path.rpartition("/")[0] or "."
    script = SCRIPT.format(folder=folder, path=path, key=list(relation.key), left=left, right=right)
    origin = "; ".join(
        f"{id} = {clip(json.dumps(probes[id], ensure_ascii=False), MAX_PROBE_LENGTH)}"
        for id in relation.ids
    )
    return Finding(
        id=finding_id(NAME, *relation.key),
        kind="relation-broken",
        message=f"{relation.call}: was {HOLDS}, now {pair.now}",
        path=path,
        symbol=relation.name,
        witness=Witness(call=relation.call, was=HOLDS, now=pair.now, script=script, origin=origin),
    )


def _review_relations(context: GateContext, on_base: list[RelationResult]) -> list[Finding]:
    """Return notes on weak spots in the team's relations and probes. None of them blocks."""
    files = context.settings.files
    notes = []
    for result in on_base:
        if result.outcome != HOLDS:
            problem = f"already fails on the base: {result.outcome}"
            notes.append(_make_note("fails-on-base", files.relations, result.call, problem))
        elif result.with_constant:
            problem = "would hold for a function that always gave one answer"
            notes.append(_make_note("weak-relation", files.relations, result.call, problem))
    used = {id for result in on_base for id in result.ids}
    for catalog in _load_catalogs(context):
        notes += [
            _make_note("unused-probe", files.probes, probe.id, "is in no relation")
            for probe in catalog.probes
            if probe.id not in used
        ]
        if not any(probe.is_extreme for probe in catalog.probes):
            problem = "has no extreme probe, such as an empty, zero or huge input"
            notes.append(_make_note("no-extreme-probe", files.probes, catalog.key, problem))
    return notes


def _make_note(kind: str, path: str, subject: str, problem: str) -> Finding:
    return Finding(
        id=finding_id(NAME, kind, subject),
        kind=kind,
        message=f"{subject} {problem}",
        blocking=False,
        path=path,
        symbol=subject,
    )


GATE = Gate(
    name=NAME,
    question="Do the team's rules between inputs still hold?",
    examine=examine,
    columns={"relation": TEXT, "left": TEXT, "right": TEXT, "base": TEXT, "candidate": TEXT},
    decide=decide,
    if_not_acceptable=(
        "Fix the patch, change the relation on the base branch, or quarantine a probe."
    ),
    baseline_parts=list_baseline_parts,
)
