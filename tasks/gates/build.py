"""The build gate: the patch applies, its Python files compile, and the project builds."""

from patchgate.containers.projects import Build, in_batches
from patchgate.containers.protocol.source import MAX_NESTING, CompileError, FindCompileErrors
from patchgate.containers.sandbox import Unsatisfiable
from patchgate.core.models.evidence import Evidence, Finding, Gap, finding_id, skipped
from patchgate.core.models.table import FLAG, TEXT, Row, one_of
from patchgate.core.patch.diff.paths import make_printable
from patchgate.core.patch.lfs import list_placeholders
from patchgate.core.patch.model import Defect
from patchgate.core.patch.submodule import find_user_of, list_absent_submodules
from patchgate.core.text import format_count
from patchgate.tasks.context.gate_context import GateContext, Side
from patchgate.tasks.gates.gate import Gate

MAX_LOG_LINES = 4
MAX_LOG_LENGTH = 600
NO_PACKAGING = "nothing says how to install it any more."
FIX_THE_BUILD = (
    "Fix the base's packaging, or set build.command. If a compiler or library is missing, "
    "bring it in environment.image or environment.dockerfile."
)


def examine(context: GateContext) -> Evidence:
    if context.patch.defects:
        return _report_defects(context.patch.defects)
    base, candidate = context.base, context.candidate
    paths = _select_python_files(candidate, list(context.patch.changes))
    errors = _find_compile_errors(candidate, paths)
    too_deep = {path: errors.pop(path) for path in list(errors) if "is_too_deep" in errors[path]}
    # A file that does not compile on the base either is not the patch's fault.
    on_base = _find_compile_errors(base, _select_python_files(base, list(errors)))
    old_errors = [path for path, error in on_base.items() if "is_too_deep" not in error]
    rows = [
        _make_row("compile", path, ok=path not in errors, fails_on_base=path in old_errors)
        for path in paths
    ]
    if broken := [path for path in errors if path not in old_errors]:
        return Evidence(
            summary=f"{format_count(len(broken), 'Python file')} cannot be compiled",
            findings=[_report_syntax_error(path, errors[path]) for path in broken],
            rows=rows,
        )
    if too_deep:
        return Evidence(gaps=[_report_depth(*item) for item in too_deep.items()], rows=rows)
    if needed := _find_needed_submodules(context):
        return Evidence(gaps=needed, rows=rows)
    built = _examine_build(context)
    compiled = f"{format_count(len(paths) - len(errors), 'Python file')} compiled" if paths else ""
    return Evidence(
        summary="; ".join(filter(None, (compiled, built.summary))),
        findings=built.findings,
        gaps=[_report_old_error(path, base.environment.python) for path in old_errors] + built.gaps,
        not_judged=built.not_judged + _describe_missing_files(context),
        rows=rows + built.rows,
    )


def _report_depth(path: str, error: CompileError) -> Gap:
    return Gap(
        cause=f"{make_printable(path)} is nested more than {MAX_NESTING} levels deep at line "
        f"{error['line']}, which is more than patchgate can analyse. Each `elif` is one level.",
        remedy="Split the chain, or turn it into a table or a `match` statement.",
    )


def _find_needed_submodules(context: GateContext) -> list[Gap]:
    """Return a gap for each absent submodule in use. Without it, no result would mean much."""
    users = {
        folder: user
        for side in (context.candidate, context.base)
        for folder in list_absent_submodules(side.tree)
        if (user := find_user_of(folder, side.tree))
    }
    return [
        Gap(
            cause=make_printable(f"The submodule {folder} is not at hand, and {user} may need it."),
            remedy="Run `git submodule update --init --recursive`. If the patch moves it, "
            "also run `git submodule foreach --recursive git fetch`.",
        )
        for folder, user in users.items()
    ]


def _describe_missing_files(context: GateContext) -> list[str]:
    notes = [
        make_printable(f"The submodule {folder} is not at hand. No code or configuration names it.")
        for folder in list_absent_submodules(context.candidate.tree)
    ]
    if missing := list_placeholders(context.candidate.tree):
        files = f"{format_count(len(missing), 'file')}, such as {make_printable(missing[0])}"
        notes.append(f"The sandbox lacks the Git LFS content of {files}.")
    return notes


def _report_defects(defects: tuple[Defect, ...]) -> Evidence:
    if conflicts := [defect.message for defect in defects if defect.kind == "conflict"]:
        others = f" ({len(conflicts)} files in all)" if len(conflicts) > 1 else ""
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
    rows = [
        _make_row("apply", finding.path or "", ok=False, fails_on_base=False)
        for finding in findings
    ]
    return Evidence(summary="the patch does not apply", findings=findings, rows=rows)


def _select_python_files(side: Side, paths: list[str]) -> list[str]:
    """Leave out the tests' data and helpers. If a test needs one to compile, the suite says so."""
    present = (path for path in paths if path.endswith(".py") and path in side.tree)
    files = (path for path in present if side.tree[path].mode != "link")
    return sorted(p for p in files if side.layout.is_test_module(p) or not side.layout.is_test(p))


def _find_compile_errors(side: Side, paths: list[str]) -> dict[str, CompileError]:
    errors: dict[str, CompileError] = {}
    for batch in in_batches({path: side.tree[path].data for path in paths}):
        errors |= side.read(FindCompileErrors(sources=batch))
    return errors


def _report_syntax_error(path: str, error: CompileError) -> Finding:
    return Finding(
        id=finding_id("build", "does-not-compile", path),
        kind="does-not-compile",
        message=f"{path} does not compile: {error['message']}",
        path=path,
        line=error["line"],
    )


def _report_old_error(path: str, python: str) -> Gap:
    return Gap(
        cause=f"{path} does not compile under Python {python} on the base either.",
        remedy="Fix it on the base, or name the Python it is written for in environment.python.",
    )


def _examine_build(context: GateContext) -> Evidence:
    base = context.base.build()
    try:
        _ = context.candidate.environment  # This resolves its dependencies.
    except Unsatisfiable as error:
        return _block_build("dependencies-do-not-resolve", error.cause, base)
    candidate = context.candidate.build()
    # What installed on the base must still install, even if nothing says that it has to.
    failure = candidate.failure
    if base.how and not (base.failure or base.tolerated or context.settings.build.command):
        failure = failure or candidate.tolerated or (None if candidate.how else NO_PACKAGING)
        failure = failure or (None if base.editable_failure else candidate.editable_failure)
    if failure and base.failure:
        cause = f"The base does not build either: {_summarize_log(base.failure)}"
        gap = Gap(cause=cause, remedy=FIX_THE_BUILD)
        return Evidence(gaps=[gap], rows=[_make_row("build", ok=False, fails_on_base=True)])
    if failure:
        message = f"The project no longer builds: {_summarize_log(failure)}"
        return _block_build("does-not-build", message, base)
    if candidate.tolerated:
        why = _summarize_log(candidate.tolerated)
        note = f"The project was imported from its tree, not installed: {why}"
        return Evidence(not_judged=[note])
    rows = [_make_row("build", ok=True, fails_on_base=bool(base.failure))] if candidate.how else []
    return Evidence(summary=candidate.how, rows=rows)


def _block_build(kind: str, message: str, base: Build) -> Evidence:
    finding = Finding(id=finding_id("build", kind), kind=kind, message=message)
    rows = [_make_row("build", ok=False, fails_on_base=bool(base.failure))]
    return Evidence(summary="the project does not build", findings=[finding], rows=rows)


def _summarize_log(output: str) -> str:
    """Return a few lines from the last error in a log, or its last lines if it names none."""
    lines = [line.strip() for line in output.splitlines() if line.strip(" \t^~")]
    errors = [i for i, line in enumerate(lines) if "error" in line.partition(": ")[0].lower()]
    start = errors[-1] if errors else max(0, len(lines) - MAX_LOG_LINES)
    return " ".join(lines[start : start + MAX_LOG_LINES])[:MAX_LOG_LENGTH]


def _make_row(step: str, path: str = "", *, ok: bool, fails_on_base: bool) -> Row:
    return {"step": step, "path": path, "ok": ok, "fails_on_base": fails_on_base}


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
