"""The patch applies, its Python files compile, and the project installs or builds."""

from typing import Any

from patchgate.containers.projects import Build, in_batches
from patchgate.containers.protocol.source import CompileError, FindCompileErrors
from patchgate.containers.sandbox import Unsatisfiable
from patchgate.core.models.evidence import Evidence, Finding, Gap, finding_id, skipped
from patchgate.core.models.table import FLAG, TEXT, one_of
from patchgate.core.patch.diff.paths import printable
from patchgate.core.patch.lfs import list_placeholders
from patchgate.core.patch.model import Defect
from patchgate.core.patch.submodule import find_user_of, list_absent_submodules
from patchgate.core.text import counted
from patchgate.tasks.context.gate_context import GateContext, Side
from patchgate.tasks.gates.gate import Gate

TELLING_LINES = 4
NO_PACKAGING = "nothing says how to install it any more."
FIX_THE_BUILD = (
    "Fix the base's packaging, or set build.command. If a compiler or library is missing, "
    "bring it in environment.image or environment.dockerfile."
)


def examine(context: GateContext) -> Evidence:
    if context.patch.defects:
        return _not_applied(context.patch.defects)
    paths = _python_files(context.candidate, list(context.patch.changes))
    errors = _compile_errors(context.candidate, paths)
    old_errors = _compile_errors(context.base, _python_files(context.base, list(errors)))
    rows = [_row("compile", path, path not in errors, path not in old_errors) for path in paths]
    new = [_syntax_finding(path, error) for path, error in errors.items() if path not in old_errors]
    if new:
        return Evidence(summary=f"{_files(len(new))} cannot be compiled", findings=new, rows=rows)
    if needed := _find_needed_submodules(context):
        return Evidence(gaps=needed, rows=rows)
    built = _examine_build(context)
    gaps = [_broken_before(path, context.base.environment.python) for path in old_errors]
    compiled = f"{_files(len(paths) - len(errors))} compiled" if paths else ""
    summary = "; ".join(filter(None, (compiled, built.summary)))
    update = {"summary": summary, "gaps": gaps + built.gaps, "rows": rows + built.rows}
    update["not_judged"] = built.not_judged + _describe_missing_files(context)
    return built.model_copy(update=update)


def _find_needed_submodules(context: GateContext) -> list[Gap]:
    """Without its files, a failure and a success would both say nothing about the patch."""
    users = {
        folder: user
        for side in (context.candidate, context.base)
        for folder in list_absent_submodules(side.tree)
        if (user := find_user_of(folder, side.tree))
    }
    return [
        Gap(
            cause=printable(f"The submodule {folder} is not at hand, and {user} may need it."),
            remedy="Run `git submodule update --init --recursive`. If the patch moves it, "
            "also run `git submodule foreach --recursive git fetch`.",
        )
        for folder, user in users.items()
    ]


def _describe_missing_files(context: GateContext) -> list[str]:
    notes = [
        printable(f"The submodule {folder} is not at hand. No code or configuration names it.")
        for folder in list_absent_submodules(context.candidate.tree)
    ]
    if missing := list_placeholders(context.candidate.tree):
        files = f"{counted(len(missing), 'file')}, such as {printable(missing[0])}"
        notes.append(f"The sandbox lacks the Git LFS content of {files}.")
    return notes


def _not_applied(defects: tuple[Defect, ...]) -> Evidence:
    if conflicts := [defect.message for defect in defects if defect.kind == "conflict"]:
        others = f" ({len(conflicts)} files in all)" if conflicts[1:] else ""
        remedy = "Rebase the candidate onto the base, or merge the base into it, and check again."
        return Evidence(gaps=[Gap(cause=f"{conflicts[0]}{others}.", remedy=remedy)])
    findings = [
        Finding(
            id=finding_id("build", defect.kind, defect.path, defect.message),
            kind=defect.kind,
            message=defect.message,
            path=defect.path,
            line=defect.line,
        )
        for defect in defects
        if defect.kind == "does-not-apply"
    ]
    if not findings:
        return skipped("the patch reaches outside the repository")
    rows = [_row("apply", finding.path or "", False, True) for finding in findings]
    return Evidence(summary="the patch does not apply", findings=findings, rows=rows)


def _python_files(side: Side, paths: list[str]) -> list[str]:
    present = (path for path in paths if path.endswith(".py") and path in side.tree)
    return sorted(path for path in present if side.tree[path].mode != "link")


def _compile_errors(side: Side, paths: list[str]) -> dict[str, CompileError]:
    errors: dict[str, CompileError] = {}
    for batch in in_batches({path: side.tree[path].data for path in paths}):
        errors |= side.read(FindCompileErrors(sources=batch))
    return errors


def _syntax_finding(path: str, error: CompileError) -> Finding:
    return Finding(
        id=finding_id("build", "does-not-compile", path),
        kind="does-not-compile",
        message=f"{path} does not compile: {error['message']}",
        path=path,
        line=error["line"],
    )


def _broken_before(path: str, python: str) -> Gap:
    return Gap(
        cause=f"{path} does not compile under Python {python} on the base either.",
        remedy="Fix it on the base, or name the Python it is written for in environment.python.",
    )


def _examine_build(context: GateContext) -> Evidence:
    base = context.base.build()
    try:
        _ = context.candidate.environment
    except Unsatisfiable as error:
        return _blocked("dependencies-do-not-resolve", error.cause, base)
    candidate = context.candidate.build()
    # What installed on the base must still install, even if nothing says that it has to.
    failure = candidate.failure
    if base.how and not (base.failure or base.tolerated or context.settings.build.command):
        failure = failure or candidate.tolerated or (None if candidate.how else NO_PACKAGING)
    if failure and base.failure:
        cause = f"The base does not build either: {_gist(base.failure)}"
        gap = Gap(cause=cause, remedy=FIX_THE_BUILD)
        return Evidence(gaps=[gap], rows=[_row("build", "", False, False)])
    if failure:
        return _blocked("does-not-build", f"The project no longer builds: {_gist(failure)}", base)
    if candidate.tolerated:
        note = (
            f"The project was imported from its tree, not installed: {_gist(candidate.tolerated)}"
        )
        return Evidence(not_judged=[note])
    rows = [_row("build", "", True, not base.failure)] if candidate.how else []
    return Evidence(summary=candidate.how, rows=rows)


def _blocked(kind: str, message: str, base: Build) -> Evidence:
    finding = Finding(id=finding_id("build", kind), kind=kind, message=message)
    rows = [_row("build", "", False, not base.failure)]
    return Evidence(summary="the project does not build", findings=[finding], rows=rows)


def _gist(output: str) -> str:
    """The end of a log, from its last error if it names one."""
    lines = [line.strip() for line in output.splitlines() if line.strip(" \t^~")]
    errors = [i for i, line in enumerate(lines) if "error" in line.partition(": ")[0].lower()]
    start = errors[-1] if errors else max(0, len(lines) - TELLING_LINES)
    return " ".join(lines[start : start + TELLING_LINES])[:600]


def _row(step: str, path: str, ok: bool, ok_on_base: bool) -> dict[str, Any]:
    return {"step": step, "path": path, "ok": ok, "fails_on_base": not ok_on_base}


def _files(count: int) -> str:
    return f"{count} Python file{'' if count == 1 else 's'}"


GATE = Gate(
    name="build",
    question="Does the patch apply, compile and install?",
    examine=examine,
    columns={
        "step": one_of("apply", "compile", "build"),
        "path": TEXT,
        "ok": FLAG,
        "fails_on_base": FLAG,
    },
    needs_build=False,
    always_runs=True,
    reports_defects=True,
)
