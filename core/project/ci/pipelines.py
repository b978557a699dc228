"""Finds what a CI definition, or a coding agent's hook settings, include and run.

CI systems use much the same keys, such as `run`, `script` and `include`, so one reader serves all.
"""

import re
import shlex
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from patchgate.core.project.ci.matrices import fill_in_environments
from patchgate.core.project.ci.parts import RepositoryFiles, find_strings, get_table

SCRIPT_KEY = re.compile(
    r"run|(\w+_)?scripts?|commands?|cmds?|bash|sh|ps|pwsh|powershell|inlineScript|entrypoint"
    r"|(before_|after_)?install|after_(success|failure)|(pre|post)?-?(build|test)-?cmd|filePath"
    r"|scriptPath"
)
INCLUDE_KEYS = ("include", "local", "template", "import", "pipeline_file", "configuration_path")
FOLDER_KEYS = ("working-directory", "working_directory", "workingDirectory", "dir", "cwd")
ACTION_PROGRAM_KEYS = ("main", "pre", "post", "image")
STRUCTURED = (".yml", ".yaml", ".json", ".toml")
# Jenkins' `sh '...'`, and the shells of Starlark and Kotlin pipelines.
QUOTED = re.compile(r"'''(.*?)'''|\"\"\"(.*?)\"\"\"|'([^'\n]*)'|\"([^\"\n]*)\"", re.DOTALL)
LOADED = re.compile(r"""\b(?:load|require|import|include)[ (]+["']?([\w./${}-]+)""")


class PipelineStep(NamedTuple):
    kind: Literal["script", "include", "action"]
    text: str
    """Lines for a shell, or the path of another definition or of an action."""
    folders: tuple[str, ...] = ()
    """The working directories that the definition gives it, innermost first."""


def read_steps(files: RepositoryFiles, path: str) -> Iterator[PipelineStep]:
    text = files.text(path)
    yield from (PipelineStep("include", name) for name in LOADED.findall(text) if "." in name[1:])
    if not path.endswith(STRUCTURED):
        yield from (PipelineStep("script", "".join(groups)) for groups in QUOTED.findall(text))
    elif (document := files.data(path)) is None:
        # A template or a comment may make it unreadable here and still valid there.
        lines = re.sub(r"""(?m)^[ \t-]*(["']?[\w-]+["']?: +)?["']?|["'],?$""", "", text)
        yield PipelineStep("script", lines)
    else:
        for step in _find_steps(document):
            yield step._replace(text=fill_in_environments(step.text, document))
        program = get_table(document, "runs")
        names = find_strings([program.get(key) for key in ACTION_PROGRAM_KEYS])
        yield from (PipelineStep("include", name) for name in names)


def _find_steps(document: Any) -> Iterator[PipelineStep]:
    ahead: list[tuple[Any, tuple[str, ...]]] = [(document, ())]
    seen = set()
    while ahead:
        value, folders = ahead.pop()
        if id(value) in seen or not isinstance(value, dict | list):
            continue
        seen.add(id(value))
        if isinstance(value, dict):
            tables = (value, get_table(value, "defaults", "run"))
            named = [table.get(key) for table in tables for key in FOLDER_KEYS]
            folders = (*(name for name in named if isinstance(name, str)), *folders)
            yield from _read_table(value, folders)
        ahead += [
            (item, folders) for item in (value.values() if isinstance(value, dict) else value)
        ]


def _read_table(table: dict[Any, Any], folders: tuple[str, ...]) -> Iterator[PipelineStep]:
    # GitLab runs the three as one script, so that a `cd` in the first holds for the others.
    keys = sorted((key for key in table if SCRIPT_KEY.fullmatch(str(key))), key=_comes_late)
    lines = [line for key in keys for line in _list_own_strings(table[key])]
    if isinstance(table.get("args"), list):
        program = lines[-1:] or ["bash"]
        lines.append(shlex.join([*program, *_list_own_strings(table["args"])]))
    if lines:
        yield PipelineStep("script", "\n".join(lines), folders)
    for key in INCLUDE_KEYS:
        yield from (PipelineStep("include", name) for name in _list_own_strings(table.get(key)))
    if isinstance(action := table.get("uses"), str):
        if action.startswith(("./", "$/")):
            yield PipelineStep("action", f".{action[1:]}")
        elif action.startswith("pre-commit/action"):
            yield PipelineStep("script", "pre-commit run")


def _comes_late(key: object) -> bool:
    return not str(key).startswith("before")


def _list_own_strings(value: Any) -> list[str]:
    """Return a string, or those of a list. A table among them is read in its own turn."""
    items = value if isinstance(value, list) else [value]
    flat = [each for item in items for each in (item if isinstance(item, list) else [item])]
    return [item for item in flat if isinstance(item, str)]
