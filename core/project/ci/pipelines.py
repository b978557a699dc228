"""What a CI definition or an agent's hook settings include and run.

The systems share their vocabulary, so one reader serves them all.
"""

import re
import shlex
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from patchgate.core.project.ci.parts import Files, strings_in, table_at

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


class Step(NamedTuple):
    kind: Literal["script", "include", "action"]
    text: str
    """Lines for a shell, or the path of another definition or of an action."""
    folders: tuple[str, ...] = ()
    """The working directories that the definition gives it, innermost first."""


def read_steps(files: Files, path: str) -> Iterator[Step]:
    text = files.text(path)
    yield from (Step("include", name) for name in LOADED.findall(text) if "." in name[1:])
    if not path.endswith(STRUCTURED):
        yield from (Step("script", "".join(groups)) for groups in QUOTED.findall(text))
    elif (document := files.data(path)) is None:
        # A template or a comment may make it unreadable here and still valid there.
        lines = re.sub(r"""(?m)^[ \t-]*(["']?[\w-]+["']?: +)?["']?|["'],?$""", "", text)
        yield Step("script", lines)
    else:
        yield from _steps_in(document)
        program = table_at(document, "runs")
        names = strings_in([program.get(key) for key in ACTION_PROGRAM_KEYS])
        yield from (Step("include", name) for name in names)


def _steps_in(document: Any) -> Iterator[Step]:
    ahead: list[tuple[Any, tuple[str, ...]]] = [(document, ())]
    seen = set()
    while ahead:
        value, folders = ahead.pop()
        if id(value) in seen or not isinstance(value, dict | list):
            continue
        seen.add(id(value))
        if isinstance(value, dict):
            tables = (value, table_at(value, "defaults", "run"))
            named = [table.get(key) for table in tables for key in FOLDER_KEYS]
            folders = (*(name for name in named if isinstance(name, str)), *folders)
            yield from _steps_of_table(value, folders)
        ahead += [
            (item, folders) for item in (value.values() if isinstance(value, dict) else value)
        ]


def _steps_of_table(table: dict[Any, Any], folders: tuple[str, ...]) -> Iterator[Step]:
    # GitLab runs the three as one script, so that a `cd` in the first holds for the others.
    keys = sorted((key for key in table if SCRIPT_KEY.fullmatch(str(key))), key=_comes_late)
    lines = [line for key in keys for line in _own_strings(table[key])]
    if isinstance(table.get("args"), list):
        program = lines[-1:] or ["bash"]
        lines.append(shlex.join([*program, *_own_strings(table["args"])]))
    if lines:
        yield Step("script", "\n".join(lines), folders)
    for key in INCLUDE_KEYS:
        yield from (Step("include", name) for name in _own_strings(table.get(key)))
    if isinstance(action := table.get("uses"), str):
        if action.startswith(("./", "$/")):
            yield Step("action", f".{action[1:]}")
        elif action.startswith("pre-commit/action"):
            yield Step("script", "pre-commit run")


def _comes_late(key: object) -> bool:
    return not str(key).startswith("before")


def _own_strings(value: Any) -> list[str]:
    """A string, or those of a list. A table among them is read in its own turn."""
    items = value if isinstance(value, list) else [value]
    flat = [each for item in items for each in (item if isinstance(item, list) else [item])]
    return [item for item in flat if isinstance(item, str)]
