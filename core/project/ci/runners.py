"""The task runners: which file each one reads, and which parts of it a command line depends on."""

import json
import re
from collections.abc import Callable, Sequence
from fnmatch import fnmatchcase
from functools import partial
from typing import Any, NamedTuple

from patchgate.core.project.ci.makefiles import read_makefile
from patchgate.core.project.ci.parts import (
    VARIABLE,
    WHOLE_FILE,
    Files,
    Part,
    folder_of,
    join,
    strings_in,
    table_at,
)
from patchgate.core.project.ci.python_scripts import read_noxfile, started_commands
from patchgate.core.project.ci.shell import operands
from patchgate.core.project.ci.tox import read_tox

FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--cwd", "--dir", "--project")
# Prose, and the versions of tools.
FREE_KEYS = ("help", "desc", "description", "summary", "rev", "additional_dependencies")
NPM_ALIASES = {"t": "test", "ci": "install", "i": "install"}
JUST_RECIPE = re.compile(r"@?([\w-]+)[^:\n]*:(?!=)(.*)")
CMAKE_TEST = re.compile(
    r"^\s*(add_test|enable_testing|set_tests_properties|\w+_discover_tests)\s*\(([^)]*)\)",
    re.MULTILINE | re.IGNORECASE,
)


class Runner(NamedTuple):
    file_names: tuple[str, ...]
    read: Callable[[Files, str, Sequence[str]], list[Part]]
    file_options: tuple[str, ...] = ()
    """Those that name another file."""


def _read_tasks(
    keys: Sequence[str], files: Files, path: str, arguments: Sequence[str]
) -> list[Part]:
    """For a table of named tasks, such as `[tool.poe.tasks]`."""
    names = [word for word in operands(arguments, FOLDER_OPTIONS) if word != "run"]
    return _task_parts(path, table_at(files.data(path), *keys), names[:1])


def _read_package_json(files: Files, path: str, arguments: Sequence[str]) -> list[Part]:
    words = [w for w in operands(arguments, FOLDER_OPTIONS) if w not in ("run", "run-script")]
    names = [NPM_ALIASES.get(word, word) for word in words[:1]]
    return _task_parts(path, table_at(files.data(path), "scripts"), names)


def _read_npm_run_all(files: Files, path: str, arguments: Sequence[str]) -> list[Part]:
    return _task_parts(path, table_at(files.data(path), "scripts"), operands(arguments))


def _read_taskfile(files: Files, path: str, arguments: Sequence[str]) -> list[Part]:
    document = table_at(files.data(path))
    parts = _task_parts(path, table_at(document, "tasks"), operands(arguments) or ["default"])
    used = " ".join(part.content for part in parts)
    shared = {name: value for name, value in table_at(document, "vars").items() if name in used}
    shared |= table_at(document, "env")
    return parts + [Part(path, f"variable `{name}`", _content(v)) for name, v in shared.items()]


def _read_hatch(files: Files, path: str, arguments: Sequence[str]) -> list[Part]:
    keys = ("tool", "hatch", "envs") if path.endswith("pyproject.toml") else ("envs",)
    environments = table_at(files.data(path), *keys)
    match [word for word in operands(arguments, ("-e", "--env")) if not word.startswith("+")]:
        case ["run", script, *_]:
            named, _, script = script.rpartition(":")
            scripts = [script]
        case ["test", *_]:
            named, scripts = "hatch-test", ["run", "run-cov"]
        case _:
            return []
    # An environment inherits the scripts of the default one.
    tasks = table_at(environments, "default", "scripts") | table_at(environments, named, "scripts")
    return _task_parts(path, tasks, scripts)


def _task_parts(path: str, tasks: dict[str, Any], names: Sequence[str]) -> list[Part]:
    """The named tasks, the hooks that run before and after them, and the tasks that they name."""
    wanted, parts = list(names), {}
    for name in wanted:  # The list grows.
        globs = [hook + VARIABLE.sub("*", name) for hook in ("", "pre", "post", "pre_", "post_")]
        for task in map(str, tasks):
            if task not in parts and any(fnmatchcase(task, glob) for glob in globs):
                lines = list(strings_in(_without_free_keys(tasks[task])))
                script = "\n".join(line.removeprefix("- ") for line in lines)
                parts[task] = Part(path, f"task `{task}`", _content(tasks[task]), script)
                wanted += [word for line in lines for word in line.split()[:1] if word in tasks]
    return list(parts.values())


def _read_pre_commit(files: Files, path: str, arguments: Sequence[str]) -> list[Part]:
    if arguments[:1] != ["run"]:
        return []
    document = table_at(files.data(path))
    parts = [Part(path, f"`{key}`", _content(document.get(key))) for key in ("files", "exclude")]
    for repository in _tables(document.get("repos")):
        for hook in _tables(repository.get("hooks")):
            content, entry = _content(hook) + str(repository.get("repo")), hook.get("entry", "")
            name = f"hook `{hook.get('id')}`"
            parts.append(Part(path, name, content, str(entry), may_be_added=True))
    return parts


def _read_justfile(files: Files, path: str, arguments: Sequence[str]) -> list[Part]:
    text = re.sub(r"(?m)^[ \t]*#(?!!).*\n", "", files.text(path))
    blocks = [block.strip() for block in re.findall(r"(?m)^\S.*(?:\n(?:[ \t].*|$))*", text)]
    recipes = {found[1]: block for block in blocks if (found := JUST_RECIPE.match(block))}
    wanted = [VARIABLE.sub("*", word) for word in operands(arguments)] or list(recipes)[:1]
    parts = {}
    for glob in wanted:  # The list grows with the recipes' dependencies.
        for name in (name for name in recipes if fnmatchcase(name, glob) and name not in parts):
            header, _, body = recipes[name].partition("\n")
            script = re.sub(r"(?m)^\s*[@-]*", "", body)
            parts[name] = Part(path, f"recipe `{name}`", recipes[name], script)
            wanted += re.findall(r"[\w-]+", header.rpartition(":")[2])
    words = set(re.findall(r"[\w-]+", " ".join(part.content for part in parts.values())))
    settings = [
        Part(path, "settings and variables", block)
        for block in blocks
        if block not in recipes.values()
        and re.split(r"[\s:]", block)[0] in {"set", "export", "import", *words}
    ]
    return [*parts.values(), *settings]


def _read_cmake_tests(files: Files, path: str, arguments: Sequence[str]) -> list[Part]:
    """A test may be added, but none may be changed, disabled or removed."""
    parts, paths = [], [path]
    for each in paths:  # The list grows with the subfolders.
        text = re.sub(r"#.*", "", files.text(each))
        for command, inside in CMAKE_TEST.findall(text):
            name = f"`{command.lower()}({' '.join(inside.split())})`"
            parts.append(Part(each, name, "", may_be_added="properties" not in command.lower()))
        for folder in re.findall(r"(?i)add_subdirectory\s*\(\s*([\w/-]+)", text):
            below = join(folder_of(each), f"{folder}/CMakeLists.txt")
            if below not in paths and len(paths) < len(files.folders):
                paths.append(below)
                if CMAKE_TEST.search(files.text(below)):
                    parts.append(Part(each, f"`add_subdirectory({folder})`", "", may_be_added=True))
    return parts


def _read_invoke_tasks(files: Files, path: str, arguments: Sequence[str]) -> list[Part]:
    return [Part(path, WHOLE_FILE, files.text(path), started_commands(files.text(path)))]


def _tables(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _without_free_keys(task: Any) -> Any:
    if not isinstance(task, dict):
        return task
    return {key: value for key, value in task.items() if key not in FREE_KEYS}


def _content(value: Any) -> str:
    """Cut short, because YAML's aliases can make a small file stand for a vast value."""
    encoder = json.JSONEncoder(default=str, skipkeys=True, check_circular=False)
    pieces = zip(range(100_000), encoder.iterencode(_without_free_keys(value)), strict=False)
    return "".join(piece for _, piece in pieces)


def _in_pyproject(*keys: str) -> Runner:
    return Runner(("pyproject.toml",), partial(_read_tasks, ("tool", *keys)))


MAKE = Runner(
    ("GNUmakefile", "makefile", "Makefile"), read_makefile, ("-f", "--file", "--makefile")
)
NPM = Runner(("package.json",), _read_package_json)
NPM_RUN_ALL = Runner(("package.json",), _read_npm_run_all)
INVOKE = Runner(("tasks.py",), _read_invoke_tasks)
PRE_COMMIT = Runner((".pre-commit-config.yaml",), _read_pre_commit, ("-c", "--config"))
TOX_FILES = ("tox.ini", "setup.cfg", "pyproject.toml", "tox.toml")
TASKFILES = ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml")

RUNNERS: dict[str, list[Runner]] = {
    **{name: [MAKE] for name in ("make", "gmake")},
    **{name: [NPM] for name in ("npm", "yarn", "pnpm", "bun")},
    **{name: [NPM_RUN_ALL] for name in ("npm-run-all", "run-s", "run-p")},
    **{name: [INVOKE] for name in ("invoke", "inv")},
    **{name: [PRE_COMMIT] for name in ("pre-commit", "pre_commit", "prek")},
    "tox": [Runner(TOX_FILES, read_tox, ("-c", "--conf"))],
    "nox": [Runner(("noxfile.py",), read_noxfile, ("-f", "--noxfile"))],
    "just": [Runner(("justfile", "Justfile", ".justfile"), _read_justfile, ("-f", "--justfile"))],
    "task": [
        Runner(TASKFILES, _read_taskfile, ("-t", "--taskfile")),
        _in_pyproject("taskipy", "tasks"),
    ],
    "hatch": [Runner(("pyproject.toml", "hatch.toml"), _read_hatch)],
    "poe": [_in_pyproject("poe", "tasks")],
    "pdm": [_in_pyproject("pdm", "scripts")],
    "rye": [_in_pyproject("rye", "scripts")],
    "pixi": [
        _in_pyproject("pixi", "tasks"),
        Runner(("pixi.toml",), partial(_read_tasks, ("tasks",))),
    ],
    "pipenv": [Runner(("Pipfile",), partial(_read_tasks, ("scripts",)))],
    "ctest": [Runner(("CMakeLists.txt",), _read_cmake_tests)],
}
