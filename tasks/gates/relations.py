"""The relations gate: a team's metamorphic rules, over its catalog of probes."""

import json
from typing import Any

from patchgate.core.decisions import Policy, lift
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
from patchgate.core.project.probes import Catalog, read_catalogs, unknown_probe
from patchgate.core.text import clipped, counted
from patchgate.tasks.analysis.oracle_runs import (
    ask_oracle,
    report_broken_oracle,
    require_working_oracle,
)
from patchgate.tasks.analysis.quarantine import ledger_findings
from patchgate.tasks.analysis.slice import base_project, changes_code, slice_of
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.gate import BaselineParts, Gate

NAME = "relations"
HOLDS = "True"
Row = dict[str, Any]
SCRIPT = """\
# Run it from the project's root.
import runpy, sys

sys.path.append({folder!r})
for name, function, *ids in runpy.run_path({path!r})["RELATIONS"]:
    if [name, *map(str, ids)] == {key!r}:
        print(function({left!r}, {right!r}))
"""


def examine(context: GateContext) -> Evidence:
    path = context.settings.files.relations
    if path not in context.oracles:
        return skipped("none declared")
    if not changes_code(context):
        return skipped(NO_CODE_CHANGED)
    before = base_relations(context)
    if not before:
        remedy = f"Add one, or delete {path}."
        return Evidence(gaps=[Gap(cause=f"{path} lists nothing in RELATIONS.", remedy=remedy)])
    whole = slice_of(context)
    probed = {c.new.path: {} for c in whole.changes if c.new}
    answer = ask_oracle(
        context, context.candidate, whole.candidate, path, probed=probed, **_request(context, False)
    )
    if broken := report_broken_oracle(context, NAME, path, answer):
        return Evidence(summary=f"{path} cannot be loaded", findings=[broken])
    after = {_key(row): row.get("outcome") for row in answer.relations}
    return _evidence(context, [{**row, "now": after.get(_key(row)) or "is gone"} for row in before])


def decide(evidence: Evidence, policy: Policy) -> Evidence:
    probes = {_id(r["relation"], r["left"], r["right"]): r for r in evidence.rows}

    def decided(finding: Finding) -> Finding:
        ids = [probes[finding.id][side] for side in ("left", "right")] if finding.witness else []
        row = next(filter(None, (policy.quarantined(id, "probe_id") for id in ids)), None)
        return lift(finding, row.excuse) if row else finding

    def is_stable(probe: str) -> bool:
        rows = [row for row in evidence.rows if probe in (row["left"], row["right"])]
        return bool(rows) and all(row["base"] == row["candidate"] == HOLDS for row in rows)

    stable = [row.item for row in policy.live() if row.probe_id and is_stable(row.item)]
    findings = [*map(decided, evidence.findings), *ledger_findings(policy, "probe_id", stable)]
    return evidence.model_copy(update={"findings": findings})


def base_relations(context: GateContext) -> list[Row]:
    """Raises UsageError for a mistake in the files."""
    files = context.settings.files

    def compute() -> list[Row]:
        request = _request(context, thorough=True)
        answer = ask_oracle(
            context, context.base, base_project(context), files.relations, **request
        )
        rows = require_working_oracle(context, files.relations, answer).relations
        known = list(_params(context))
        for row in rows:
            if unknown := [id for id in row["ids"] if id not in known]:
                where = f"{files.relations}, {row['where']}"
                raise unknown_probe(where, unknown[0], known, files.probes)
        return rows

    return context.baseline.part(NAME, [context.oracles.digest, files.model_dump()], compute)


def _catalogs(context: GateContext) -> list[Catalog]:
    path = context.settings.files.probes
    return context.once("catalogs", lambda: read_catalogs(path, context.oracles[path].data))


def _params(context: GateContext) -> dict[str, Any]:
    return {probe.id: probe.params for catalog in _catalogs(context) for probe in catalog.probes}


def _request(context: GateContext, thorough: bool) -> dict[str, Any]:
    return {"catalogs": [one.model_dump() for one in _catalogs(context)], "thorough": thorough}


def _key(row: Row) -> tuple[str, ...]:
    return row["name"], *row["ids"]


def _id(*key: str) -> str:
    return finding_id(NAME, *key)


def _evidence(context: GateContext, rows: list[Row]) -> Evidence:
    sound = [row for row in rows if row["outcome"] == HOLDS]
    broken = [_broken(context, row) for row in sound if row["now"] != HOLDS]
    cause = "No relation holds on the base, so they say nothing of the patch."
    return Evidence(
        summary=f"{len(sound) - len(broken)} of {counted(len(rows), 'relation')} held",
        findings=[*broken, *_notes(context, rows)],
        gaps=[] if sound else [Gap(cause=cause, remedy="Correct them, or the base's code.")],
        rows=[
            {
                "relation": row["name"],
                "left": row["ids"][0],
                "right": row["ids"][1],
                "base": row["outcome"],
                "candidate": row["now"],
            }
            for row in rows
        ],
    )


def _broken(context: GateContext, row: Row) -> Finding:
    path, (left, right) = context.settings.files.relations, map(_params(context).get, row["ids"])
    shown = (clipped(json.dumps(one, ensure_ascii=False), 150) for one in (left, right))
    folder = path.rpartition("/")[0] or "."
    witness = Witness(
        call=f"{row['name']}({', '.join(row['ids'])})",
        was=HOLDS,
        now=row["now"],
        script=SCRIPT.format(folder=folder, path=path, key=[*_key(row)], left=left, right=right),
        origin="; ".join(f"{id} = {one}" for id, one in zip(row["ids"], shown, strict=True)),
    )
    return Finding(
        id=_id(*_key(row)),
        kind="relation-broken",
        message=f"{witness.call}: was {HOLDS}, now {witness.now}",
        path=path,
        symbol=row["name"],
        witness=witness,
    )


def _notes(context: GateContext, rows: list[Row]) -> list[Finding]:
    files, used = context.settings.files, {id for row in rows for id in row["ids"]}
    notes = []
    for row in rows:
        name = f"{row['name']}({', '.join(row['ids'])})"
        if row["outcome"] != HOLDS:
            said = f"already fails on the base: {row['outcome']}"
            notes.append(("fails-on-base", files.relations, name, said))
        elif row["with_constant"]:
            said = "would hold for a function that always gave one answer"
            notes.append(("weak-relation", files.relations, name, said))
    for catalog in _catalogs(context):
        unused = (probe.id for probe in catalog.probes if probe.id not in used)
        notes += [("unused-probe", files.probes, id, "is in no relation") for id in unused]
        if not any(probe.is_extreme for probe in catalog.probes):
            said = "has no extreme probe, such as an empty, zero or huge input"
            notes.append(("no-extreme-probe", files.probes, catalog.key, said))
    return [
        Finding(
            id=_id(kind, subject),
            kind=kind,
            message=f"{subject} {said}",
            blocking=False,
            path=path,
            symbol=subject,
        )
        for kind, path, subject, said in notes
    ]


def list_baseline_parts(context: GateContext) -> BaselineParts:
    if context.settings.files.relations not in context.oracles:
        return {}
    return {NAME: lambda context: f"{len(base_relations(context))} tried"}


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
