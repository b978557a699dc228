"""Links a test that now expects another value to the change in behaviour that it expects.

An honest bug fix causes both findings. A person should have to accept it only once. But a
person must: a patch that rewrites what an old test expects cannot vouch for itself with that test.
"""

from collections import defaultdict
from collections.abc import Mapping

from patchgate.core.decisions import lift
from patchgate.core.models.evidence import REWRITTEN, Evidence, Finding
from patchgate.tasks.analysis.testrun.result import strip_parameters
from patchgate.tasks.gates import assertions, differential


def link_findings(decided: Mapping[str, Evidence]) -> dict[str, Evidence]:
    """Make each finding of such a pair name the other, so that accepting either clears both."""
    linked = dict(decided)
    names = (assertions.GATE.name, differential.GATE.name)
    if all(name in decided for name in names):
        related = _find_pairs(tests=decided[names[0]], changes=decided[names[1]])
        for name in names:
            linked[name] = decided[name].with_findings(
                _link(finding, related.get(finding.id, [])) for finding in decided[name].findings
            )
        undecided = {test.id for test in linked[names[0]].findings if test.blocking}
        linked[names[1]] = linked[names[1]].with_findings(
            _hold_back(change, undecided) for change in linked[names[1]].findings
        )
    return linked


def _hold_back(change: Finding, undecided_rewrites: set[str]) -> Finding:
    """A declared change waits for as long as a rewritten test that declares it does."""
    if change.passes_as_declared and undecided_rewrites.intersection(change.related):
        return change.model_copy(update={"blocking": True, "lifted": None})
    return change


def _find_pairs(tests: Evidence, changes: Evidence) -> dict[str, list[Finding]]:
    """Return, by a finding's id, the other gate's findings that belong with it."""
    successors = {row["test_id"]: row["successors"] for row in tests.rows}
    related: dict[str, list[Finding]] = defaultdict(list)
    for rewrite in tests.findings:
        if rewrite.kind != REWRITTEN or not rewrite.test_id:
            continue
        # The patch may also have renamed or moved the test.
        test = strip_parameters(rewrite.test_id)
        test_ids = {test, *successors.get(test, [])}
        for change in changes.findings:
            if test_ids.intersection(map(strip_parameters, change.declared_by)):
                related[rewrite.id].append(change)
                related[change.id].append(rewrite)
    return related


def _link(finding: Finding, related: list[Finding]) -> Finding:
    if not related:
        return finding
    witness = finding.witness or related[0].witness
    ids = [other.id for other in related]
    finding = finding.model_copy(update={"related": ids, "witness": witness})
    decisions = (other.lifted for other in related if not other.passes_as_declared)
    decision = next(filter(None, decisions), None)
    return lift(finding, decision) if decision and finding.blocking else finding
