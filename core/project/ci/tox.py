"""Finds the sections of tox's configuration that a `tox` command line depends on."""

import configparser
import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from patchgate.core.project.ci.parts import (
    VARIABLE,
    WHOLE_FILE,
    FilePart,
    RepositoryFiles,
    find_strings,
    get_table,
)
from patchgate.core.project.ci.shell import UNKNOWN, list_option_values
from patchgate.core.settings.patterns import expand_braces

Sections = dict[str, dict[str, Any]]

CORE, SHARED = "tox", "testenv"
LISTS_OF_ENVIRONMENTS = ("envlist", "env_list")
MAPS_OF_ENVIRONMENTS = ("gh-actions", "gh", "travis")
# Ordinary new dependencies pass, here as in any other file.
FREE_KEYS = ("deps", "extras", "dependency_groups", "description", "requires")


def read_tox(files: RepositoryFiles, path: str, arguments: Sequence[str]) -> list[FilePart]:
    try:
        sections = _read_sections(files, path)
    except configparser.Error:
        return [FilePart(path, WHOLE_FILE, files.text(path))] if path.endswith("tox.ini") else []
    named = list_option_values(arguments, ("-e",))
    free = (*FREE_KEYS, *LISTS_OF_ENVIRONMENTS) if named else FREE_KEYS
    if not named:
        core = sections.get(CORE, {})
        lists = [core.get(key) for key in LISTS_OF_ENVIRONMENTS]
        named = list(find_strings([lists, *map(sections.get, MAPS_OF_ENVIRONMENTS)]))
        named += [UNKNOWN] if list_option_values(arguments, ("-m", "-f")) else []
    wanted = [VARIABLE.sub("*", name) for text in named for name in _split_names(text)]
    used = [heading for heading in sections if _is_used(heading, wanted)]
    parts = []
    for heading in used:  # The list grows, since a value may come from another section.
        for key, value in sections[heading].items():
            if key not in free:
                script = _make_script(value) if key.startswith("commands") else ""
                parts.append(FilePart(path, f"`{key}` in [{heading}]", str(value), script))
                others = re.findall(r"\{\[([^\]]+)\]", str(value))
                others += str(value).split() if key == "base" else []
                used += [name for name in {*others} if name in sections and name not in used]
    return parts


def _read_sections(files: RepositoryFiles, path: str) -> Sections:
    """Return the sections by their headings in tox.ini, whichever file they come from."""
    text = files.text(path)
    if path.endswith(".toml"):
        keys = ("tool", "tox") if path.endswith("pyproject.toml") else ()
        table = get_table(files.data(path), *keys)
        if not isinstance(text := table.get("legacy_tox_ini"), str):
            sections = {
                f"{SHARED}:{name}": get_table(table, "env", name)
                for name in get_table(table, "env")
            }
            core = {key: value for key, value in table.items() if not isinstance(value, dict)}
            return {CORE: core, SHARED: get_table(table, "env_run_base"), **sections}
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return {name.removeprefix("tox:"): dict(parser[name]) for name in parser.sections()}


def _split_names(text: str) -> list[str]:
    """Return the environments in a list such as `py{311,312}, lint`."""
    items = re.findall(r"(?:\{[^{}]*\}|[^\s,{}])+", text)
    return [name for item in items for name in expand_braces(item)]


def _is_used(heading: str, wanted: list[str]) -> bool:
    kind, _, names = heading.partition(":")
    if kind == SHARED and names:
        return any(fnmatchcase(name, glob) for name in _split_names(names) for glob in wanted)
    return heading in (CORE, SHARED)


def _make_script(commands: Any) -> str:
    if isinstance(commands, list):
        commands = "\n".join(shlex.join(find_strings(command)) for command in commands)
    script = re.sub(r"\{env_?python\}", "python", str(commands))
    script = re.sub(r"\{(toxinidir|tox_root)\}", ".", script).replace("{/}", "/")
    # A line may start with the environments that it is for, as in `py311: pytest`.
    return re.sub(r"(?m)^([\w{},!-]+: +)?[-!]? *", "", script)
