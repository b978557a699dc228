"""The packaging gate asks whether the project still works as its users get it.

Tests run in a checkout, with the test dependencies installed, on one Python. A user has the wheel,
its runtime dependencies, and any Python and platform that the project supports. Each module looks
for one thing that differs, and only what the patch newly breaks is a finding:

- `undeclared.py`: an import that no dependency provides, on some supported platform.
- `too_new.py`: syntax or a standard name that the oldest supported Python lacks.
- `installed.py`: a module, data file or console script that the wheel lacks or cannot load.
- `exit_status.py`: a command that no longer passes on its exit status.
- `registrations.py`: a removed import that filled a registry.
- `migrations.py`: a model that its migrations do not match.

`dependencies.py` says what users have installed, and `edits.py` what the patch does to imports.
"""

from patchgate.core.models.evidence import Evidence, skipped
from patchgate.core.models.table import FLAG, TEXT, one_of
from patchgate.core.text import format_count
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.gate import Gate, accept_finding, lift_accepted
from patchgate.tasks.gates.packaging.edits import Edits
from patchgate.tasks.gates.packaging.exit_status import check_exit_statuses
from patchgate.tasks.gates.packaging.installed import IMPORT_FAILS, check_installed
from patchgate.tasks.gates.packaging.migrations import check_migrations
from patchgate.tasks.gates.packaging.registrations import check_registrations
from patchgate.tasks.gates.packaging.results import CHECKS, GATE_NAME
from patchgate.tasks.gates.packaging.too_new import check_oldest_python
from patchgate.tasks.gates.packaging.undeclared import check_imports


def examine(context: GateContext) -> Evidence:
    edits = Edits(context)
    installed = check_installed(edits)
    parts = [
        installed,
        check_imports(edits),
        check_oldest_python(edits),
        check_exit_statuses(edits),
    ]
    if all(finding.kind != IMPORT_FAILS for finding in installed.findings):
        parts += [check_registrations(edits), check_migrations(edits)]
    # Both of the first two checks may find the same missing package, and give it the same id.
    findings = {one.id: one for part in reversed(parts) for one in part.findings}
    not_judged = [text for part in parts for text in part.not_judged]
    rows = [row for part in parts for row in part.rows]
    if not rows:
        nothing = skipped("nothing changed about installing or importing")
        return nothing.model_copy(update={"not_judged": not_judged})
    summaries = [format_count(len(findings), "fault")] if findings else [p.summary for p in parts]
    return Evidence(
        summary="; ".join(filter(None, summaries)),
        findings=list(findings.values()),
        not_judged=not_judged,
        rows=rows,
    )


GATE = Gate(
    name=GATE_NAME,
    question="Does the project still work as its users install it?",
    examine=examine,
    columns={"check": one_of(*CHECKS), "subject": TEXT, "ok": FLAG},
    decide=lift_accepted,
    accept=accept_finding,
    ends_the_check=lambda finding: finding.kind == IMPORT_FAILS,
)
