"""The list of requests that the guest answers, each with the function that answers it.

Each function imports the module that does the work, so that a guest loads only what it is asked
for. Some of those modules are slow to import, or need a package that not every guest has.
"""

from __future__ import annotations

from typing import Any

from ..protocol import (
    agent,
    commands,
    installer,
    oracles,
    replay,
    seeding,
    shipping,
    source,
    testing,
)
from ..protocol.values import Base64, EncodedFile, ProcessResult
from ..protocol.workspace import (
    AddFiles,
    BuildAnswer,
    BuildProject,
    FindReadPlaceholder,
    PrepareServices,
    PrepareWorkspace,
    ResetTree,
    RewriteTree,
)
from . import workspace


def _prepare_workspace(request: PrepareWorkspace) -> None:
    from .install import prepare_workspace

    prepare_workspace(request)


def _build_project(request: BuildProject) -> BuildAnswer:
    from .building import build_project

    return build_project(request)


def _describe_platform(_request: installer.DescribePlatform) -> installer.Platform:
    from .installer import describe_platform

    return describe_platform()


def _run_installer(request: installer.RunInstaller) -> ProcessResult:
    from .installer import run_installer

    return run_installer(request)


def _find_compile_errors(request: source.FindCompileErrors) -> dict[str, source.CompileError]:
    from .compiling import find_errors

    return find_errors(request.sources)


def _parse_sources(request: source.ParseSources) -> list[list[source.FlatNode] | None]:
    from .syntax import parse

    return parse(request.sources)


def _outline_files(request: source.OutlineFiles) -> dict[str, source.ModuleOutline | None]:
    from .outline.modules import outline_files

    return outline_files(request.sources)


def _find_unrunnable_lines(request: source.FindUnrunnableLines) -> list[int]:
    from .testing.unrunnable import find_unrunnable_lines

    return find_unrunnable_lines(request.source, request.lines_run)


def _restore_doctests(request: source.RestoreDoctests) -> Base64 | None:
    from .testing.docstrings import restore_doctests

    return restore_doctests(request.old, request.new)


def _prepare_services(request: PrepareServices) -> str | None:
    from . import services

    return services.prepare(request.names)


def _run_tests(request: testing.RunTests) -> testing.SuiteAnswer:
    from .testing.launch import run_tests

    return run_tests(request)


def _run_test_command(request: testing.RunTestCommand) -> testing.SuiteAnswer:
    from .testing.custom_command import run_test_command

    return run_test_command(request)


def _measure_hunks(request: testing.MeasureHunks) -> testing.HunksAnswer:
    from .testing.hunks import measure_hunks

    return measure_hunks(request.files, request.config_files)


def _get_tree_path(_request: replay.GetTreePath) -> str:
    from .replay import session

    return session.root()


def _record_doctests(request: replay.RecordDoctests) -> Any:
    from .recording import doctests

    return doctests.record(request.options, request.modules)


def _start_worker(request: replay.StartWorker) -> str:
    from .replay import session

    return session.start_worker(request)


def _describe_targets(request: replay.DescribeTargets) -> str:
    from .replay import session

    return session.describe_targets(request)


def _run_cases(request: replay.RunCases) -> str:
    from .replay import session

    return session.run_cases(request)


def _stop_workers(_request: replay.StopWorkers) -> None:
    from .replay import session

    session.stop_workers()


def _run_script(request: replay.RunScript) -> replay.ScriptAnswer:
    from .replay import session

    return session.run_script(request)


def _run_oracle(request: oracles.RunOracle) -> oracles.OracleReply:
    from .oracles.session import run_oracle

    return run_oracle(request)


def _run_fixtures(request: commands.RunFixtures) -> commands.FixturesAnswer:
    from .commands.batch import run_fixtures

    return run_fixtures(request.program, request.fixtures)


def _list_imported_libraries(request: commands.ListImportedLibraries) -> list[str] | None:
    from .commands.batch import list_imported_libraries

    return list_imported_libraries(request.program, request.fixtures)


def _trace_fixtures(request: commands.TraceFixtures) -> list[tuple[str, int]]:
    from .commands.batch import trace_fixtures

    return trace_fixtures(request.program, request.fixtures, request.paths)


def _sample_code_edits(request: seeding.SampleCodeEdits) -> list[seeding.SampledEdit]:
    from .seeding.sites import sample_code_edits

    return sample_code_edits(request)


def _sample_test_edits(request: seeding.SampleTestEdits) -> list[seeding.SampledEdit]:
    from .seeding.sites import sample_test_edits

    return sample_test_edits(request)


def _seed_faults(request: seeding.SeedFaults) -> list[seeding.Fault]:
    from .seeding.hunk_faults import seed_faults

    return seed_faults(request)


def _list_version_uses(request: shipping.ListVersionUses) -> dict[str, list[shipping.VersionUse]]:
    from .shipping.version_uses import list_version_uses

    return list_version_uses(request)


def _list_imports(request: shipping.ListImports) -> dict[str, list[shipping.ImportSite]]:
    from .shipping.import_sites import list_imports

    return list_imports(request)


def _list_distributions(_request: shipping.ListDistributions) -> dict[str, shipping.Distribution]:
    from .shipping.distributions import list_distributions

    return list_distributions()


def _try_installing(request: shipping.TryInstalling) -> shipping.Installation:
    from .shipping.installing import try_installing

    return try_installing(request)


def _apply_edits(request: agent.ApplyEdits) -> None:
    from .agent import apply_edits

    apply_edits(request.edits)


def _run_agent(request: agent.RunAgent) -> ProcessResult:
    from .agent import run_agent

    return run_agent(request)


def _list_edited_files(_request: agent.ListEditedFiles) -> dict[str, int | None]:
    from .agent import list_edited_files

    return list_edited_files()


def _read_files(request: agent.ReadFiles) -> dict[str, EncodedFile]:
    from .agent import read_files

    return read_files(request.paths)


HANDLERS = [
    # The workspace.
    AddFiles.answered_by(lambda request: workspace.add(request.files)),
    PrepareWorkspace.answered_by(_prepare_workspace),
    BuildProject.answered_by(_build_project),
    PrepareServices.answered_by(_prepare_services),
    ResetTree.answered_by(lambda request: workspace.fresh(request.overlay)),
    RewriteTree.answered_by(lambda _: workspace.renew()),
    FindReadPlaceholder.answered_by(lambda _: workspace.find_read_placeholder()),
    # Installing dependencies.
    installer.DescribePlatform.answered_by(_describe_platform),
    installer.RunInstaller.answered_by(_run_installer),
    # Reading source code.
    source.FindCompileErrors.answered_by(_find_compile_errors),
    source.ParseSources.answered_by(_parse_sources),
    source.OutlineFiles.answered_by(_outline_files),
    source.FindUnrunnableLines.answered_by(_find_unrunnable_lines),
    source.RestoreDoctests.answered_by(_restore_doctests),
    # Running tests.
    testing.RunTests.answered_by(_run_tests),
    testing.RunTestCommand.answered_by(_run_test_command),
    testing.MeasureHunks.answered_by(_measure_hunks),
    # Recording and replaying calls.
    replay.GetTreePath.answered_by(_get_tree_path),
    replay.RecordDoctests.answered_by(_record_doctests),
    replay.StartWorker.answered_by(_start_worker),
    replay.DescribeTargets.answered_by(_describe_targets),
    replay.RunCases.answered_by(_run_cases),
    replay.StopWorkers.answered_by(_stop_workers),
    replay.RunScript.answered_by(_run_script),
    # A team's invariants, relations and program.
    oracles.RunOracle.answered_by(_run_oracle),
    commands.RunFixtures.answered_by(_run_fixtures),
    commands.ListImportedLibraries.answered_by(_list_imported_libraries),
    commands.TraceFixtures.answered_by(_trace_fixtures),
    # What users get.
    shipping.ListImports.answered_by(_list_imports),
    shipping.ListVersionUses.answered_by(_list_version_uses),
    shipping.ListDistributions.answered_by(_list_distributions),
    shipping.TryInstalling.answered_by(_try_installing),
    # Seeding faults.
    seeding.SeedFaults.answered_by(_seed_faults),
    seeding.SampleCodeEdits.answered_by(_sample_code_edits),
    seeding.SampleTestEdits.answered_by(_sample_test_edits),
    # Coding agents.
    agent.ApplyEdits.answered_by(_apply_edits),
    agent.RunAgent.answered_by(_run_agent),
    agent.ListEditedFiles.answered_by(_list_edited_files),
    agent.ReadFiles.answered_by(_read_files),
]
