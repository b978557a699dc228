"""Which sections of tox's configuration a `tox` command line depends on."""

import configparser
import re
import shlex
from collections.abc import Sequence
from fnmatch import fnmatchcase
from typing import Any

from patchgate.core.project.ci.parts import VARIABLE, WHOLE_FILE, Files, Part, strings_in, table_at
from patchgate.core.project.ci.shell import UNKNOWN, option_values
from patchgate.core.settings.patterns import expand_braces

Sections = dict[str, dict[str, Any]]

CORE, SHARED = "tox", "testenv"
LISTS_OF_ENVIRONMENTS = ("envlist", "env_list")
MAPS_OF_ENVIRONMENTS = ("gh-actions", "gh", "travis")
# Ordinary new dependencies pass, here as in any other file.
FREE_KEYS = ("deps", "extras", "dependency_groups", "description", "requires")


def read_tox(files: Files, path: str, arguments: Sequence[str]) -> list[Part]:
    try:
        sections = _sections(files, path)
    except configparser.Error:
        return [Part(path, WHOLE_FILE, files.text(path))] if path.endswith("tox.ini") else []
    named = option_values(arguments, ("-e",))
    free = (*FREE_KEYS, *LISTS_OF_ENVIRONMENTS) if named else FREE_KEYS
    if not named:
        core = sections.get(CORE, {})
        lists = [core.get(key) for key in LISTS_OF_ENVIRONMENTS]
        named = list(strings_in([lists, *map(sections.get, MAPS_OF_ENVIRONMENTS)]))
        named += [UNKNOWN] if option_values(arguments, ("-m", "-f")) else []
    wanted = [VARIABLE.sub("*", name) for text in named for name in _names(text)]
    used = [heading for heading in sections if _is_used(heading, wanted)]
    parts = []
    for heading in used:  # The list grows, since a value may come from another section.
        for key, value in sections[heading].items():
            if key not in free:
                script = _script(value) if key.startswith("commands") else ""
                parts.append(Part(path, f"`{key}` in [{heading}]", str(value), script))
                others = re.findall(r"\{\[([^\]]+)\]", str(value))
                others += str(value).split() if key == "base" else []
                used += [name for name in {*others} if name in sections and name not in used]
    return parts


def _sections(files: Files, path: str) -> Sections:
    """By their headings in tox.ini, whichever file they come from."""
    text = files.text(path)
    if path.endswith(".toml"):
        keys = ("tool", "tox") if path.endswith("pyproject.toml") else ()
        table = table_at(files.data(path), *keys)
        if not isinstance(text := table.get("legacy_tox_ini"), str):
            sections = {
                f"{SHARED}:{name}": table_at(table, "env", name) for name in table_at(table, "env")
            }
            core = {key: value for key, value in table.items() if not isinstance(value, dict)}
            return {CORE: core, SHARED: table_at(table, "env_run_base"), **sections}
    parser = configparser.ConfigParser(interpolation=None, strict=False)
    parser.read_string(text)
    return {name.removeprefix("tox:"): dict(parser[name]) for name in parser.sections()}


def _names(text: str) -> list[str]:
    """Those in a list such as `py{311,312}, lint`."""
    items = re.findall(r"(?:\{[^{}]*\}|[^\s,{}])+", text)
    return [name for item in items for name in expand_braces(item)]


def _is_used(heading: str, wanted: list[str]) -> bool:
    kind, _, names = heading.partition(":")
    if kind == SHARED and names:
        return any(fnmatchcase(name, glob) for name in _names(names) for glob in wanted)
    return heading in (CORE, SHARED)


def _script(commands: Any) -> str:
    if isinstance(commands, list):
        commands = "\n".join(shlex.join(strings_in(command)) for command in commands)
    script = re.sub(r"\{env_?python\}", "python", str(commands))
    script = re.sub(r"\{(toxinidir|tox_root)\}", ".", script).replace("{/}", "/")
    # A line may start with the environments that it is for, as in `py311: pytest`.
    return re.sub(r"(?m)^([\w{},!-]+: +)?[-!]? *", "", script)
