"""Explains a candidate whose worker never came up, when importing it is what hangs or crashes."""

from patchgate.core.models.evidence import Finding, Witness, finding_id
from patchgate.tasks.analysis.slice import Slice
from patchgate.tasks.analysis.witness.scripts import Confirmer
from patchgate.tasks.gates.differential.replaying.worker import MAX_IMPORT_SECONDS

MAX_MODULES = 4
SCRIPT = """\
import faulthandler
faulthandler.dump_traceback_later({seconds}, exit=True)

import {module}
print("imported")
"""


def find_broken_import(patch_slice: Slice, confirmer: Confirmer) -> Finding | None:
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
            return Finding(
                id=finding_id("differential", "import", module),
                kind="hang",
                message=f"{witness.call}: was {witness.was}, now {witness.now}",
                path=change.symbol.path,
                line=change.line,
                symbol=module,
                witness=witness,
                intent="unexplained",
            )
    return None
