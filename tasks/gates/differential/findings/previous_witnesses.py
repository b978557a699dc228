"""Tries a repair on the very witnesses that blocked it, which a new search need not meet again."""

from patchgate.core.models.evidence import Evidence, Finding
from patchgate.core.text import clip
from patchgate.tasks.analysis.witness.scripts import run_witness
from patchgate.tasks.context.gate_context import GateContext


def add_earlier_witnesses(context: GateContext, evidence: Evidence) -> Evidence:
    if context.repair is None or evidence.skipped:
        return evidence
    found_again = {(f.witness.call, f.witness.was) for f in evidence.findings if f.witness}
    ids = {finding.id for finding in evidence.findings}
    not_found_again = (
        old
        for old in context.repair.earlier
        if old.witness
        and old.id not in ids
        and (old.witness.call, old.witness.was) not in found_again
    )
    again = [still for old in not_found_again if (still := _retry_witness(context, old))]
    if not again:
        return evidence
    summary = f"an earlier try's witness still differs; {evidence.summary}"
    return evidence.model_copy(update={"summary": summary, "findings": evidence.findings + again})


def _retry_witness(context: GateContext, finding: Finding) -> Finding | None:
    witness = finding.witness
    if not (witness and witness.expected):
        return None
    printed = run_witness(context.candidate, witness)
    if printed == witness.expected or run_witness(context.base, witness) != witness.expected:
        return None
    was, now = (clip(text.strip(), 300) or "silent" for text in (witness.expected, printed))
    changed = {"was": was, "now": now, "origin": "the witness of an earlier try"}
    return finding.model_copy(
        update={
            "message": f"{witness.call}: was {was}, now {now}",
            "witness": witness.model_copy(update=changed),
            "related": [],
        }
    )
