"""Explains a candidate that cannot be imported. Every call would differ, for that one reason."""

from patchgate.core.models.evidence import Finding, Witness, finding_id
from patchgate.tasks.analysis.replay.worker import MAX_IMPORT_SECONDS
from patchgate.tasks.analysis.slice import Slice
from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.witness.scripts import Confirmer
from patchgate.tasks.gates.differential.comparing.judge import MISSING_NAME
from patchgate.tasks.gates.differential.findings.ledger import GATE, make_unexplained
from patchgate.tasks.gates.differential.searching.session import Session

MAX_MODULES = 4
SCRIPT = """\
import faulthandler
faulthandler.dump_traceback_later({seconds}, exit=True)

import {module}
print("imported")
"""


FAILING_SCRIPT = """\
{set_up}
try:
    import {module}
    print("imported")
except Exception as error:
    print("raises", type(error).__name__, getattr(error, "name", ""))
"""


class ImportFails(Exception):
    def __init__(self, finding: Finding) -> None:
        self.finding = finding


def require_import(session: Session, confirmer: Confirmer) -> None:
    """Raise ImportFails if none of the changed modules imports now, though they all used to."""
    before = session.comparison.base.worker.import_errors
    after = session.comparison.candidate.worker.import_errors
    changes = [one for one in session.slice.changes if one.old and one.symbol.module not in before]
    kept = [one for one in changes if one.symbol.path in session.context.candidate.tree]
    if not kept or not all(one.symbol.module in after for one in kept):
        return
    change = min(kept, key=lambda one: len(one.symbol.module or ""))
    module = change.symbol.module or ""
    script = FAILING_SCRIPT.format(set_up=session.set_up, module=module).lstrip()
    if expected := confirmer.confirm(script):
        now = f"raises {after[module]}"
        witness = Witness(
            call=f"import {module}", was="fine", now=now, script=script, expected=expected
        )
        raise ImportFails(_make_finding(change, MISSING_NAME, witness))


def find_broken_import(patch_slice: Slice, confirmer: Confirmer) -> Finding | None:
    """Explain a worker that never came up, if importing is what hangs or ends the process."""
    changes = {change.symbol.module: change for change in reversed(patch_slice.changes)}
    for module, change in list(changes.items())[:MAX_MODULES]:
        script = SCRIPT.format(module=module, seconds=MAX_IMPORT_SECONDS // 2)
        if module and (expected := confirmer.confirm(script, guarded=False)):
            witness = Witness(
                call=f"import {module}",
                was="fine",
                now="hangs or ends the process",
                script=script,
                expected=expected,
                in_project=True,
            )
            return _make_finding(change, "hang", witness)
    return None


def _make_finding(change: Change, kind: str, witness: Witness) -> Finding:
    id = finding_id(GATE, "import", change.symbol.module)
    return make_unexplained(id, kind, witness, change, change.symbol.module)
