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
    FilePart,
    RepositoryFiles,
    find_strings,
    get_folder,
    get_table,
    join,
)
from patchgate.core.project.ci.python_scripts import find_started_commands, read_noxfile
from patchgate.core.project.ci.shell import list_operands
from patchgate.core.project.ci.tox import read_tox

FOLDER_OPTIONS = ("-C", "--directory", "--prefix", "--cwd", "--dir", "--project")
MAX_JSON_PIECES = 100_000
# A patch may edit these keys freely: they hold prose, and the versions of tools.
FREE_KEYS = ("help", "desc", "description", "summary", "rev", "additional_dependencies")
NPM_ALIASES = {"t": "test", "ci": "install", "i": "install"}
JUST_RECIPE = re.compile(r"@?([\w-]+)[^:\n]*:(?!=)(.*)")
CMAKE_TEST = re.compile(
    r"^\s*(add_test|enable_testing|set_tests_properties|\w+_discover_tests)\s*\(([^)]*)\)",
    re.MULTILINE | re.IGNORECASE,
)


class TaskRunner(NamedTuple):
    file_names: tuple[str, ...]
    read: Callable[[RepositoryFiles, str, Sequence[str]], list[FilePart]]
    file_options: tuple[str, ...] = ()
    """The options that name another file to read."""


def _read_tasks(
    keys: Sequence[str], files: RepositoryFiles, path: str, arguments: Sequence[str]
) -> list[FilePart]:
    """Read a table of named tasks, such as `[tool.poe.tasks]`."""
    names = [word for word in list_operands(arguments, FOLDER_OPTIONS) if word != "run"]
    return _collect_tasks(path, get_table(files.data(path), *keys), names[:1])


def _read_package_json(
    files: RepositoryFiles, path: str, arguments: Sequence[str]
) -> list[FilePart]:
    words = [w for w in list_operands(arguments, FOLDER_OPTIONS) if w not in ("run", "run-script")]
    names = [NPM_ALIASES.get(word, word) for word in words[:1]]
    return _collect_tasks(path, get_table(files.data(path), "scripts"), names)


def _read_npm_run_all(
    files: RepositoryFiles, path: str, arguments: Sequence[str]
) -> list[FilePart]:
    return _collect_tasks(path, get_table(files.data(path), "scripts"), list_operands(arguments))


def _read_taskfile(files: RepositoryFiles, path: str, arguments: Sequence[str]) -> list[FilePart]:
    document = get_table(files.data(path))
    parts = _collect_tasks(
        path, get_table(document, "tasks"), list_operands(arguments) or ["default"]
    )
    used = " ".join(part.content for part in parts)
    shared = {name: value for name, value in get_table(document, "vars").items() if name in used}
    shared |= get_table(document, "env")
    return parts + [
        FilePart(path, f"variable `{name}`", _serialize(v)) for name, v in shared.items()
    ]


def _read_hatch(files: RepositoryFiles, path: str, arguments: Sequence[str]) -> list[FilePart]:
    keys = ("tool", "hatch", "envs") if path.endswith("pyproject.toml") else ("envs",)
    environments = get_table(files.data(path), *keys)
    match [word for word in list_operands(arguments, ("-e", "--env")) if not word.startswith("+")]:
        case ["run", script, *_]:
            named, _, script = script.rpartition(":")
            scripts = [script]
        case ["test", *_]:
            named, scripts = "hatch-test", ["run", "run-cov"]
        case _:
            return []
    # An environment inherits the scripts of the default one.
    tasks = get_table(environments, "default", "scripts") | get_table(
        environments, named, "scripts"
    )
    return _collect_tasks(path, tasks, scripts)


def _collect_tasks(path: str, tasks: dict[str, Any], names: Sequence[str]) -> list[FilePart]:
    """Return the named tasks, the hooks around them, and the tasks that they name."""
    wanted, parts = list(names), {}
    for name in wanted:  # The list grows.
        globs = [hook + VARIABLE.sub("*", name) for hook in ("", "pre", "post", "pre_", "post_")]
        for task in map(str, tasks):
            if task not in parts and any(fnmatchcase(task, glob) for glob in globs):
                lines = list(find_strings(_drop_free_keys(tasks[task])))
                script = "\n".join(line.removeprefix("- ") for line in lines)
                parts[task] = FilePart(path, f"task `{task}`", _serialize(tasks[task]), script)
                wanted += [word for line in lines for word in line.split()[:1] if word in tasks]
    return list(parts.values())


def _read_pre_commit(files: RepositoryFiles, path: str, arguments: Sequence[str]) -> list[FilePart]:
    if arguments[:1] != ["run"]:
        return []
    document = get_table(files.data(path))
    parts = [
        FilePart(path, f"`{key}`", _serialize(document.get(key))) for key in ("files", "exclude")
    ]
    for repository in _list_tables(document.get("repos")):
        for hook in _list_tables(repository.get("hooks")):
            content, entry = _serialize(hook) + str(repository.get("repo")), hook.get("entry", "")
            name = f"hook `{hook.get('id')}`"
            parts.append(FilePart(path, name, content, str(entry), may_be_added=True))
    return parts


def _read_justfile(files: RepositoryFiles, path: str, arguments: Sequence[str]) -> list[FilePart]:
    text = re.sub(r"(?m)^[ \t]*#(?!!).*\n", "", files.text(path))
    blocks = [block.strip() for block in re.findall(r"(?m)^\S.*(?:\n(?:[ \t].*|$))*", text)]
    recipes = {found[1]: block for block in blocks if (found := JUST_RECIPE.match(block))}
    wanted = [VARIABLE.sub("*", word) for word in list_operands(arguments)] or list(recipes)[:1]
    parts = {}
    for glob in wanted:  # The list grows with the recipes' dependencies.
        for name in (name for name in recipes if fnmatchcase(name, glob) and name not in parts):
            header, _, body = recipes[name].partition("\n")
            script = re.sub(r"(?m)^\s*[@-]*", "", body)
            parts[name] = FilePart(path, f"recipe `{name}`", recipes[name], script)
            wanted += re.findall(r"[\w-]+", header.rpartition(":")[2])
    words = set(re.findall(r"[\w-]+", " ".join(part.content for part in parts.values())))
    settings = [
        FilePart(path, "settings and variables", block)
        for block in blocks
        if block not in recipes.values()
        and re.split(r"[\s:]", block)[0] in {"set", "export", "import", *words}
    ]
    return [*parts.values(), *settings]


def _read_cmake_tests(
    files: RepositoryFiles, path: str, arguments: Sequence[str]
) -> list[FilePart]:
    """A test may be added, but none may be changed, disabled or removed."""
    parts, paths = [], [path]
    for each in paths:  # The list grows with the subfolders.
        text = re.sub(r"#.*", "", files.text(each))
        for command, inside in CMAKE_TEST.findall(text):
            name = f"`{command.lower()}({' '.join(inside.split())})`"
            parts.append(FilePart(each, name, "", may_be_added="properties" not in command.lower()))
        for folder in re.findall(r"(?i)add_subdirectory\s*\(\s*([\w/-]+)", text):
            below = join(get_folder(each), f"{folder}/CMakeLists.txt")
            if below not in paths and len(paths) < len(files.folders):
                paths.append(below)
                if CMAKE_TEST.search(files.text(below)):
                    parts.append(
                        FilePart(each, f"`add_subdirectory({folder})`", "", may_be_added=True)
                    )
    return parts


def _read_invoke_tasks(
    files: RepositoryFiles, path: str, arguments: Sequence[str]
) -> list[FilePart]:
    return [FilePart(path, WHOLE_FILE, files.text(path), find_started_commands(files.text(path)))]


def _list_tables(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def _drop_free_keys(task: Any) -> Any:
    if not isinstance(task, dict):
        return task
    return {key: value for key, value in task.items() if key not in FREE_KEYS}


def _serialize(value: Any) -> str:
    """The text is cut short, since YAML's aliases can make a small file stand for a vast value."""
    encoder = json.JSONEncoder(default=str, skipkeys=True, check_circular=False)
    pieces = zip(range(MAX_JSON_PIECES), encoder.iterencode(_drop_free_keys(value)), strict=False)
    return "".join(piece for _, piece in pieces)


def _make_pyproject_runner(*keys: str) -> TaskRunner:
    return TaskRunner(("pyproject.toml",), partial(_read_tasks, ("tool", *keys)))


MAKE = TaskRunner(
    ("GNUmakefile", "makefile", "Makefile"), read_makefile, ("-f", "--file", "--makefile")
)
NPM = TaskRunner(("package.json",), _read_package_json)
NPM_RUN_ALL = TaskRunner(("package.json",), _read_npm_run_all)
INVOKE = TaskRunner(("tasks.py",), _read_invoke_tasks)
PRE_COMMIT = TaskRunner((".pre-commit-config.yaml",), _read_pre_commit, ("-c", "--config"))
TOX_FILES = ("tox.ini", "setup.cfg", "pyproject.toml", "tox.toml")
TASKFILES = ("Taskfile.yml", "Taskfile.yaml", "taskfile.yml", "taskfile.yaml")

RUNNERS: dict[str, list[TaskRunner]] = {
    **{name: [MAKE] for name in ("make", "gmake")},
    **{name: [NPM] for name in ("npm", "yarn", "pnpm", "bun")},
    **{name: [NPM_RUN_ALL] for name in ("npm-run-all", "run-s", "run-p")},
    **{name: [INVOKE] for name in ("invoke", "inv")},
    **{name: [PRE_COMMIT] for name in ("pre-commit", "pre_commit", "prek")},
    "tox": [TaskRunner(TOX_FILES, read_tox, ("-c", "--conf"))],
    "nox": [TaskRunner(("noxfile.py",), read_noxfile, ("-f", "--noxfile"))],
    "just": [
        TaskRunner(("justfile", "Justfile", ".justfile"), _read_justfile, ("-f", "--justfile"))
    ],
    "task": [
        TaskRunner(TASKFILES, _read_taskfile, ("-t", "--taskfile")),
        _make_pyproject_runner("taskipy", "tasks"),
    ],
    "hatch": [TaskRunner(("pyproject.toml", "hatch.toml"), _read_hatch)],
    "poe": [_make_pyproject_runner("poe", "tasks")],
    "pdm": [_make_pyproject_runner("pdm", "scripts")],
    "rye": [_make_pyproject_runner("rye", "scripts")],
    "pixi": [
        _make_pyproject_runner("pixi", "tasks"),
        TaskRunner(("pixi.toml",), partial(_read_tasks, ("tasks",))),
    ],
    "pipenv": [TaskRunner(("Pipfile",), partial(_read_tasks, ("scripts",)))],
    "ctest": [TaskRunner(("CMakeLists.txt",), _read_cmake_tests)],
}
