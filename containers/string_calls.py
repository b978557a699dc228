"""Turns a call by a dotted name into a typed request, until the last such caller is converted."""

from typing import Any

from patchgate.containers.protocol import commands, oracles, source, testing, workspace
from patchgate.containers.protocol.request import Request


def typed_request(operation: str, arguments: dict[str, Any]) -> Request[Any] | None:
    given = dict(arguments)
    renamed = {"output": "build_output", "results": "results_report", "coverage": "coverage_report"}
    if operation == "oracles.session.run":
        renamed = {"request": "question"}
    if operation.startswith("commands."):
        given["fixtures"] = {"layout": given.pop("layout"), "data": given.pop("data")}
        given["program"] = {**given["program"], "max_output_bytes": given["program"]["most_bytes"]}
    request_class: Any = {
        "install.prepare": workspace.PrepareWorkspace,
        "compiling.errors": source.FindCompileErrors,
        "outline.files": source.OutlineFiles,
        "syntax.parse": source.ParseSources,
        "workspace.fresh": workspace.ResetTree,
        "workspace.renew": workspace.RewriteTree,
        "testing.docstrings.restore": source.RestoreDoctests,
        "testing.hunks.judge": testing.MeasureHunks,
        "testing.launch.run": testing.RunTests,
        "testing.foreign.run": testing.RunTestCommand,
        "oracles.session.run": oracles.RunOracle,
        "commands.batch.run": commands.RunFixtures,
        "commands.batch.learn": commands.ListImportedLibraries,
        "commands.batch.trace": commands.TraceFixtures,
    }.get(operation)
    return request_class and request_class(**{renamed.get(k, k): v for k, v in given.items()})
