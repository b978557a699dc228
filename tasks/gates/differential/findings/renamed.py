"""Compares renamed or moved code with its old self.

The first comparison can only show that an old name is gone. If that were all, accepting it would
let any change to the renamed code through. So a second comparison runs with the old names put
back. It cannot replace the first, since those names would hide a caller that still uses one.
"""

from dataclasses import dataclass, replace

from patchgate.core.models.evidence import Finding
from patchgate.tasks.analysis.slice import Slice, pair_renames_in_slice
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.renames import find_renames
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.differential.comparing.judge import MISSING_NAME
from patchgate.tasks.gates.differential.findings.summary import Searched, describe_unused
from patchgate.tasks.gates.differential.replaying.aliases import (
    find_renamed_parameters,
    write_aliases,
)


@dataclass(frozen=True)
class Renamed:
    slice: Slice
    aliases: str
    new_names: dict[Symbol, Symbol]
    edited: set[Symbol]
    """The base's symbols of which more than the name has changed."""


def plan_second_comparison(
    context: GateContext, patch_slice: Slice, first: Searched
) -> Renamed | None:
    renames = find_renames(patch_slice.changes, context.base.tree, context.candidate.tree)
    new_keywords = [
        (change.old, change.new)
        for change in patch_slice.changes
        if change.old and change.new and patch_slice.base.public_name(change.old)
        if find_renamed_parameters(change.old, change.new)
    ]
    merged = pair_renames_in_slice(patch_slice, renames)
    edited = {rename.old for rename in renames if rename.is_edited}
    if renames and any(finding.kind == MISSING_NAME for finding in first.findings):
        # Any call may have failed for want of a name, so everything is compared again.
        impacts = [impact for impact in merged.impacts if impact.change.new]
    else:
        wanted = edited | {old for old, _ in new_keywords}
        impacts = [impact for impact in merged.impacts if impact.change.old in wanted]
    if not impacts:
        return None
    pairs = [(rename.old, rename.new) for rename in renames]
    aliases = write_aliases([*pairs, *new_keywords], patch_slice.base)
    return Renamed(replace(merged, impacts=impacts), aliases, dict(pairs), edited)


def join_comparisons(first: Searched, second: Searched, renamed: Renamed) -> Searched:
    """Add what only the second comparison showed, or failed to judge."""
    known = {_describe(finding) for finding in first.findings} | {f.id for f in first.findings}
    news = [
        _name_successor(finding, renamed)
        for finding in second.findings
        if finding.blocking and finding.kind != MISSING_NAME
        if known.isdisjoint((finding.id, _describe(finding)))
    ]
    # Code that was only renamed needs no evidence, and the first comparison may have found some.
    unjudged = {
        symbol: gap
        for symbol, gap in second.unjudged.items()
        if symbol in renamed.edited and symbol not in first.vouched_for
    }
    # The first comparison could not call these at all, for want of their names.
    judged = {symbol for symbol in renamed.new_names if second.reached.get(symbol)}
    unjudged |= {symbol: gap for symbol, gap in first.unjudged.items() if symbol not in judged}
    outdated = set(map(describe_unused, judged))
    return replace(
        first,
        findings=[*first.findings, *news],
        scripts=[*first.scripts, *second.scripts],
        gaps=list(dict.fromkeys([*first.gaps, *second.gaps])),
        unjudged=unjudged,
        not_judged=[text for text in first.not_judged if text not in outdated],
        cut_short={**second.cut_short, **first.cut_short},
        calls=max(first.calls, second.calls),
        reached={
            symbol: max(first.reached.get(symbol, 0), second.reached.get(symbol, 0))
            for symbol in (*first.reached, *second.reached)
        },
    )


def _describe(finding: Finding) -> tuple[str | None, str, str]:
    """Both comparisons see a change through an unchanged caller, each with its own witness."""
    error = finding.witness.now if finding.witness and finding.kind == "exception" else ""
    return finding.symbol, finding.kind, error


def _name_successor(finding: Finding, renamed: Renamed) -> Finding:
    for old, new in renamed.new_names.items():
        if old.name == finding.symbol and old.name != new.name:
            return finding.model_copy(update={"message": f"{finding.message} (as {new.name})"})
    return finding
