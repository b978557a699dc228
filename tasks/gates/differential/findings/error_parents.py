"""Reports an error or a warning that a user's `except` clause or filter no longer catches."""

from collections.abc import Iterator

from patchgate.core.models.evidence import Finding, Witness, finding_id
from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.project import looks_private
from patchgate.tasks.analysis.witness.scripts import Confirmer
from patchgate.tasks.gates.differential.findings.ledger import GATE, make_unexplained
from patchgate.tasks.gates.differential.searching.session import Session

KIND = "exception"
MAX_CLASSES = 8
SCRIPT = """\
{set_up}
from pkgutil import resolve_name

print(issubclass(resolve_name({target!r}), resolve_name({parent!r})))
"""


def find_lost_parents(session: Session, confirmer: Confirmer) -> Iterator[Finding]:
    base = session.slice.base
    changes = [
        change
        for change in session.slice.changes
        if change.old and change.new and change.old.facts.get("bases")
        if change.old.facts.get("bases") != change.new.facts.get("bases")
        if base.public_name(change.old) and not base.is_internal(change.old.key)
    ][:MAX_CLASSES]
    if not changes:
        return
    targets = [change.symbol.key for change in changes]
    sides = (session.comparison.base, session.comparison.candidate)
    before, after = (side.worker.describe(targets) for side in sides)
    for change, target in zip(changes, targets, strict=True):
        was, now = (side.get(target, {}).get("ancestors", []) for side in (before, after))
        is_error = "builtins:BaseException" in was and bool(now)
        for parent in (key for key in was[1:] if is_error and _is_lost(key, now, session)):
            script = SCRIPT.format(set_up=session.set_up, target=target, parent=parent).lstrip()
            if expected := confirmer.confirm(script):
                yield _make_finding(change, parent.partition(":")[2], script, expected)
                break


def _is_lost(parent: str, ancestors: list[str], session: Session) -> bool:
    """A parent that is itself gone has a finding of its own."""
    is_gone = session.slice.base.find(parent) and not session.slice.candidate.find(parent)
    return not (parent in ancestors or is_gone or looks_private(parent.partition(":")[2]))


def _make_finding(change: Change, parent: str, script: str, expected: str) -> Finding:
    witness = Witness(
        call=f"issubclass({change.symbol.name}, {parent})",
        was="True",
        now="False",
        script=script,
        expected=expected,
        origin=f"a caller that catches {parent}",
    )
    id = finding_id(GATE, "parent", change.symbol.key, parent)
    return make_unexplained(id, KIND, witness, change, change.symbol.name)
