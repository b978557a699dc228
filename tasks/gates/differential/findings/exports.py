"""Checks that `from module import *` still works, and still gives what `__all__` promised."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from patchgate.core.models.evidence import Evidence, Finding, Witness, finding_id
from patchgate.tasks.analysis.slice import get_slice, list_changed_sources
from patchgate.tasks.analysis.slice.outline import Module
from patchgate.tasks.analysis.slice.project import is_dunder
from patchgate.tasks.analysis.witness.frameworks import write_set_up
from patchgate.tasks.analysis.witness.scripts import Confirmer, run_script
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.differential.comparing.judge import MISSING_NAME

# A name that has left the module altogether has a witness of its own.
SCRIPT = """\
{set_up}
import importlib

module, names = importlib.import_module({module!r}), {{}}
try:
    exec("from {module} import *", names)
except AttributeError:
    print("raises AttributeError")
else:
    lost = [name for name in {promised!r} if hasattr(module, name) and name not in names]
    print("without " + ", ".join(lost) if lost else "fine")
"""


def add_lost_exports(context: GateContext, evidence: Evidence) -> Evidence:
    if not (lost := [*_find_lost_exports(context)]):
        return evidence
    summary = "an edit to __all__ breaks `import *`"
    if evidence.skipped:
        return Evidence(summary=summary, findings=lost)
    changed = {"summary": f"{summary}; {evidence.summary}", "findings": evidence.findings + lost}
    return evidence.model_copy(update=changed)


def _list_edited_exports(context: GateContext) -> list[Module]:
    """Return the base's modules whose `__all__` the patch writes or edits."""
    if not (paths := list_changed_sources(context)):
        return []
    patch_slice = get_slice(context)
    pairs = (
        (patch_slice.base.modules.get(path), patch_slice.candidate.modules.get(path))
        for path in paths
    )
    return [
        old
        for old, new in pairs
        if old and new and old.name and not old.name.endswith("__main__")
        if {*(old.exports or ())} != {*(new.exports or ())}
    ]


def _find_lost_exports(context: GateContext) -> Iterator[Finding]:
    for module in _list_edited_exports(context):
        base = get_slice(context).base
        offered = base.offered_names(module) if module.exports else []
        # Nobody asks `import *` for `__version__`, which would only replace their own.
        promised = [name for name in offered if not is_dunder(name)]
        script = SCRIPT.format(set_up=write_set_up(context), module=module.name, promised=promised)
        with ThreadPoolExecutor(1) as threads:
            confirmer = Confirmer(context, threads)
            expected = confirmer.confirm(script)
        if not expected or _last_line(expected) != "fine":
            continue
        now = _last_line(run_script(context.candidate, script, guarded=True).stdout)
        if now.startswith(("raises ", "without ")):
            call = f"from {module.name} import *"
            yield Finding(
                id=finding_id("differential", "exports", module.path, now),
                kind=MISSING_NAME,
                message=f"{call}: was fine, now {now}",
                path=module.path,
                symbol=f"{module.name}.__all__",
                witness=Witness(call=call, was="fine", now=now, script=script, expected=expected),
                intent="unexplained",
            )


def _last_line(printed: str) -> str:
    return printed.strip().rpartition("\n")[2]
