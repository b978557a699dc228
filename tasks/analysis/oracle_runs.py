"""Runs a team's oracle on one side, and turns what is wrong with the file into a clear error."""

import base64
from typing import Any, NamedTuple, Self, Unpack

from pydantic import model_validator

from patchgate.containers.protocol.oracles import OracleOptions, OracleQuestion, RunOracle
from patchgate.core.errors import CannotJudge, UsageError
from patchgate.core.models.base import Model
from patchgate.core.models.evidence import Finding, finding_id
from patchgate.core.project.probes import bad_oracle_error
from patchgate.core.user_files.decoding import SAVE_AS_UTF8, NotText, decode_python
from patchgate.tasks.analysis.slice.project import Project
from patchgate.tasks.analysis.witness.tracepoints import LoadedSource, Tracepoint
from patchgate.tasks.context.gate_context import GateContext, Side

# How long one of the team's own samples or relations may take before it counts as hanging.
MAX_SILENT_SECONDS = 30


class LoadFailure(Model):
    line: int | None
    """The line of the oracle's own file at which importing it failed, if that is known."""
    error: str


class OracleMistake(NamedTuple):
    """An entry that is not written as patchgate expects."""

    entry: str
    cause: str
    fix: str
    source: str = "oracle"
    """It is "catalog" if the entry is in the catalog of probes, rather than in the oracle."""


class OracleAnswer(Model):
    """If the oracle is `unloadable` or has a `mistake`, the other fields are empty."""

    unloadable: LoadFailure | None = None
    mistake: OracleMistake | None = None
    entries: list[dict[str, Any]] = []
    """The invariants and their results, which the invariants gate parses."""
    lists: list[str] = []
    """The registry's names that start with REGISTRY, including any that are misspelt."""
    relations: list[dict[str, Any]] = []
    """The relations and their results, which the relations gate reads."""
    tracepoints: list[Tracepoint] = []
    loaded: dict[str, LoadedSource | None] = {}
    """By module. It is None for a module that was not imported."""

    @model_validator(mode="after")
    def _require_an_answer(self) -> Self:
        """Otherwise a spoilt answer would read as one in which nothing went wrong."""
        if not (self.unloadable or self.mistake or "loaded" in self.model_fields_set):
            raise ValueError("the oracle's answer has neither results nor an error")
        return self


def ask_oracle(
    context: GateContext,
    side: Side,
    project: Project,
    path: str | None,
    **options: Unpack[OracleOptions],
) -> OracleAnswer:
    """Run the oracle at `path`, or with None the invariants that `discovered` lists.

    `traced` is the JSON of a `TracePlan`. Its files must have been loaded from this side's tree.
    """
    modules = {path: module.name for path, module in project.modules.items() if module.name}
    question = OracleQuestion(path=path, modules=modules, patience=MAX_SILENT_SECONDS, **options)
    seconds = context.settings.suite.timeout
    files = _encode_oracle_files(context) if path else {}
    request = RunOracle(question=question, files=files, seconds=seconds)
    reply = side.call(request, timeout=seconds + 60)
    answer = OracleAnswer.model_validate(reply)
    for file in options.get("traced", {}):
        loaded = answer.loaded.get(modules.get(file, ""))
        if loaded and loaded.digest != side.tree[file].digest:
            raise CannotJudge(
                "wrong-code-loaded",
                f"The oracles did not load the tree's own {file}, but {loaded.path}.",
                "Name the folder that holds the package in environment.import-roots.",
            )
    return answer


def require_working_oracle(context: GateContext, path: str, answer: OracleAnswer) -> OracleAnswer:
    """Return the base's answer, or raise UsageError if the team's file is at fault."""
    if answer.unloadable and (error := _find_encoding_error(context, path)):
        raise error
    if error := _find_error(context, path, answer):
        raise error
    return answer


def report_broken_oracle(
    context: GateContext, gate: str, path: str, answer: OracleAnswer
) -> Finding | None:
    """Return a finding if an oracle that works on the base does not work on the candidate."""
    if (error := _find_error(context, path, answer)) is None:
        return None
    return Finding(
        id=finding_id(gate, "oracle-broken"),
        kind="oracle-broken",
        message=f"with the patch, {error.cause.rstrip('.')}",
        path=path,
        line=answer.unloadable.line if answer.unloadable else None,
    )


def _find_error(context: GateContext, path: str, answer: OracleAnswer) -> UsageError | None:
    if failure := answer.unloadable:
        where = f"{path}, line {failure.line}" if failure.line else path
        fix = "Correct it on the base branch, or add a missing package to environment.requirements."
        return bad_oracle_error(where, f"it cannot be imported ({failure.error})", fix)
    if mistake := answer.mistake:
        file = context.settings.files.probes if mistake.source == "catalog" else path
        return bad_oracle_error(f"{file}, {mistake.entry}", mistake.cause, mistake.fix)
    return None


def _encode_oracle_files(context: GateContext) -> dict[str, str]:
    paths = (path for path in context.oracles if not context.settings.command.in_corpus(path))
    return {path: base64.b64encode(context.oracles[path].data).decode() for path in paths}


def _find_encoding_error(context: GateContext, path: str) -> UsageError | None:
    """Python's own message about a wrong encoding does not say what to do."""
    try:
        if path in context.oracles:
            decode_python(context.oracles[path].data)
    except NotText as error:
        return bad_oracle_error(path, f"it cannot be imported ({error})", SAVE_AS_UTF8)
    return None
