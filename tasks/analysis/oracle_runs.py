"""Runs a team's oracle on one side, and turns what is wrong with the file into a clear error."""

import base64
from typing import Any

from patchgate.core.errors import CannotJudge, UsageError
from patchgate.core.models.evidence import Finding, finding_id
from patchgate.core.project.probes import bad_oracle
from patchgate.core.user_files.decoding import SAVE_AS_UTF8, NotText, decode_python
from patchgate.tasks.analysis.slice.project import Project
from patchgate.tasks.context.gate_context import GateContext, Side

PATIENCE = 30
Answer = dict[str, Any]


def ask_oracle(
    context: GateContext, side: Side, project: Project, path: str | None, **request: Any
) -> Answer:
    """`probed` names changed files, whose loading is then proved, and their changed statements."""
    modules = {path: module.name for path, module in project.modules.items() if module.name}
    request = {"path": path, "modules": modules, "probed": {}, "patience": PATIENCE, **request}
    seconds = context.settings.suite.timeout
    answer = side.call(
        "oracles.session.run",
        timeout=seconds + 60,
        request=request,
        files=_oracle_files(context) if path else {},
        seconds=seconds,
    )
    for file in request["probed"]:
        proof = answer.get("loaded", {}).get(modules.get(file))
        if proof and proof[1] != side.tree[file].digest:
            raise CannotJudge(
                "wrong-code-loaded",
                f"The oracles did not load the tree's own {file}, but {proof[0]}.",
                "Name the folder that holds the package in environment.import-roots.",
            )
    return answer


def sound_on_the_base(context: GateContext, path: str, answer: Answer) -> Answer:
    if "unloadable" in answer and (error := _encoding_error(context, path)):
        raise error
    if error := _error(context, path, answer):
        raise error
    return answer


def broken_by_the_patch(
    context: GateContext, gate: str, path: str, answer: Answer
) -> Finding | None:
    """For a file that the base loads well."""
    if (error := _error(context, path, answer)) is None:
        return None
    return Finding(
        id=finding_id(gate, "oracle-broken"),
        kind="oracle-broken",
        message=f"with the patch, {error.cause.rstrip('.')}",
        path=path,
        line=answer.get("unloadable", {}).get("line"),
    )


def _error(context: GateContext, path: str, answer: Answer) -> UsageError | None:
    if failure := answer.get("unloadable"):
        where = f"{path}, line {failure['line']}" if failure["line"] else path
        fix = "Correct it on the base branch, or add a missing package to environment.requirements."
        return bad_oracle(where, f"it cannot be imported ({failure['error']})", fix)
    if mistake := answer.get("mistake"):
        entry, cause, fix, *in_catalog = mistake
        file = context.settings.files.probes if in_catalog else path
        return bad_oracle(f"{file}, {entry}", cause, fix)
    return None


def _oracle_files(context: GateContext) -> dict[str, str]:
    paths = (path for path in context.oracles if not context.settings.command.in_corpus(path))
    return {path: base64.b64encode(context.oracles[path].data).decode() for path in paths}


def _encoding_error(context: GateContext, path: str) -> UsageError | None:
    """Python's own message about a wrong encoding does not say what to do."""
    try:
        if path in context.oracles:
            decode_python(context.oracles[path].data)
    except NotText as error:
        return bad_oracle(path, f"it cannot be imported ({error})", SAVE_AS_UTF8)
    return None
