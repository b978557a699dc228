"""Reports an error or a warning that a user's `except` clause or filter no longer catches."""

from collections.abc import Iterator, Mapping
from typing import Any

from patchgate.core.models.evidence import Finding, Witness, finding_id
from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.project import looks_private
from patchgate.tasks.analysis.witness.scripts import Confirmer
from patchgate.tasks.gates.differential.findings.ledger import GATE
from patchgate.tasks.gates.differential.searching.session import Session

KIND = "exception"
MAX_CLASSES = 8
SCRIPT = """\
{set_up}
import pkgutil

parents = {{kind.__name__ for kind in pkgutil.resolve_name({target!r}).__mro__}}
print("caught by:", *(name for name in {names!r} if name in parents))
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
    # A parent that is itself gone has a finding of its own.
    gone = {one.symbol.name for one in session.slice.changes if not one.new}
    for change, target in zip(changes, targets, strict=True):
        was, now = (_list_parents(side.get(target, {})) for side in (before, after))
        is_error = "BaseException" in was and bool(now)
        lost = [name for name in was if name not in (*now, *gone)] if is_error else []
        script = SCRIPT.format(set_up=session.set_up, target=target, names=lost).lstrip()
        if lost and (expected := confirmer.confirm(script)):
            yield _make_finding(change, lost[0], script, expected)


def _list_parents(described: Mapping[str, Any]) -> list[str]:
    names = (key.partition(":")[2] for key in described.get("ancestors", [])[1:])
    return [name for name in names if not looks_private(name)]


def _make_finding(change: Change, parent: str, script: str, expected: str) -> Finding:
    witness = Witness(
        call=f"issubclass({change.symbol.name}, {parent})",
        was="True",
        now="False",
        script=script,
        expected=expected,
        origin=f"a caller that catches {parent}",
    )
    return Finding(
        id=finding_id(GATE, "parent", change.symbol.key, parent),
        kind=KIND,
        message=f"{witness.call}: was {witness.was}, now {witness.now}",
        path=change.symbol.path,
        line=change.line,
        symbol=change.symbol.name,
        witness=witness,
        intent="unexplained",
    )
