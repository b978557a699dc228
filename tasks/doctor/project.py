"""What the base's files say about the project."""

import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from patchgate.containers.choose import check_requirements
from patchgate.containers.environment.needs import preferred_python, read_needs, read_packages
from patchgate.containers.environment.needs.django import django_settings
from patchgate.core.decisions import load_decisions
from patchgate.core.errors import PatchgateError, UsageError
from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout
from patchgate.core.project.oracles import load_oracles
from patchgate.core.settings.loading import load_settings, load_settings_from_disk
from patchgate.core.settings.schema import Settings
from patchgate.core.text import format_count
from patchgate.tasks.analysis.testrun.command import RunnerCommand, list_commands_to_try
from patchgate.tasks.doctor.lines import Diagnosis, describe_gap, diagnose, format_names
from patchgate.tasks.gates.ownership.protected import read_patterns
from patchgate.tasks.generate.candidates import read_base_only


@dataclass(frozen=True)
class ProjectDiagnosis:
    lines: list[Diagnosis]
    tree: Tree
    settings: Settings


def read_project(repo: Path, base: str | None, extra: Sequence[str]) -> ProjectDiagnosis:
    """Diagnose the base. What cannot be read is a gap, and the defaults stand in for it."""
    try:
        inputs = read_base_only(repo, base)
    except PatchgateError as error:
        return ProjectDiagnosis([describe_gap("base", error)], Tree({}), Settings())
    tree, commit = inputs.base, inputs.base_commit
    at = f"{inputs.base_name} at {commit[:10]}" if commit else "a plain directory"
    lines = [Diagnosis("base", f"{at}, {format_count(len(tree), 'file')}")]
    settings = Settings()
    try:
        settings = load_settings(tree)
        read_patterns(settings, tree, inputs.prefix)
        load_oracles(tree, settings, load_decisions(tree, (), settings))
        lines.append(_diagnose_settings(settings, inputs.repository, inputs.base_name))
    except PatchgateError as error:
        lines.append(describe_gap("settings", error))
    lines += [
        diagnose("python", lambda: _describe_python(tree, settings)),
        diagnose("needs", lambda: _describe_needs(tree, settings, extra)),
    ]
    try:
        lines += _diagnose_code(tree, settings)
    except PatchgateError as error:
        lines.append(describe_gap("tests", error))
    return ProjectDiagnosis(lines, tree, settings)


def _describe_python(tree: Tree, settings: Settings) -> str:
    return settings.environment.python or preferred_python(tree) or "any from 3.9"


def _diagnose_settings(settings: Settings, folder: Path, base: str) -> Diagnosis:
    changed = settings.model_dump(by_alias=True, exclude_defaults=True)
    said = format_names([f"{section}.{key}" for section in changed for key in changed[section]])
    with suppress(UsageError, OSError):
        if load_settings_from_disk(folder) == settings:
            return Diagnosis("settings", said or "the defaults")
    said = f"Those in the working tree differ from {base}'s, and do not count."
    return Diagnosis("settings", said, "note", f"If they are new, commit them to {base}.")


def _describe_needs(tree: Tree, settings: Settings, extra: Sequence[str]) -> str:
    check_requirements(added := [*settings.environment.requirements, *extra])
    needs = read_needs(tree, settings.environment)
    needs.requirements(added)
    backends = [one.backend for one in read_packages(tree, settings.environment) if one.backend]
    kinds = {
        "to run": needs.runtime,
        "to test": needs.tests,
        "added": added,
        "built with": list(dict.fromkeys(backends)),
    }
    said = [f"{kind}: {format_names(names)}" for kind, names in kinds.items() if names]
    if needs.locked:
        said.append(f"{format_count(len(needs.locked), 'version')} locked")
    return "\n".join(said) or "nothing but pytest and coverage"


def _diagnose_code(tree: Tree, settings: Settings) -> Iterator[Diagnosis]:
    layout = Layout(tree, settings.environment.import_roots)
    if sources := layout.sources():
        roots = ", ".join(layout.import_roots)
        yield Diagnosis(
            "source", f"{format_count(len(sources), 'Python file')}; import roots: {roots}"
        )
    elif settings.command.run:
        yield Diagnosis("source", f"a program, run as {shlex.join(settings.command.run)}")
    else:
        remedy = "Name the project's folder as REPO. For another language, set command.run."
        yield Diagnosis("source", "The base has no Python source.", "gap", remedy)
    configured = settings.suite.command
    tests = [path for path in tree if path.endswith(".py") and layout.is_test(path)]
    commands = list_commands_to_try(tree, configured, django=django_settings(tree, settings))
    said = ", or else ".join(dict.fromkeys(map(_format_command, commands)))
    if tests or configured:
        yield Diagnosis("tests", f"{format_count(len(tests), 'file')}; {said}" if tests else said)
    else:
        remedy = "Commit tests, or say how to run them in suite.command."
        yield Diagnosis("tests", "The base has no file that looks like a test.", "gap", remedy)


def _format_command(command: RunnerCommand) -> str:
    program = [] if command.runner in ("command", "django") else [command.runner]
    return shlex.join([*program, *command.arguments])
