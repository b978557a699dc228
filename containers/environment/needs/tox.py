"""What tox installs and runs in its default test environment."""

import re
import shlex
from contextlib import suppress
from typing import Any

from patchgate.containers.environment.needs.declared import (
    TESTS,
    Declared,
    items,
    lines,
    normal,
    read_ini,
    read_toml,
    table,
)
from patchgate.containers.environment.needs.requirement_files import expand
from patchgate.core.patch.tree import Tree

REFERENCE = re.compile(r"(^[\w{},!.-]+[ \t]*:[ \t]+)?\{\[([^]]+)\](\w+)\}", re.MULTILINE)
ROOT = re.compile(r"\{tox_?(inidir|root)\}")
UNLESS = re.compile(r"![\w.]+(-![\w.]+)*\s*:")
CONDITION = re.compile(r"[\w{},!.-]+\s*:\s+(.*)")


def _environments(tree: Tree, pyproject: dict[str, Any]) -> list[dict[str, Any]]:
    sections = read_ini(tree, "tox.ini") or read_ini(tree, "setup.cfg")

    def referenced(match: re.Match[str]) -> str:
        """A condition before a reference holds for each of its lines."""
        condition, text = match[1] or "", sections.get(match[2], {}).get(match[3], "")
        return "\n".join(condition + line for line in lines(text))

    ini = {key: REFERENCE.sub(referenced, text) for key, text in table(sections, "testenv").items()}
    documents = (table(pyproject, "tool", "tox"), read_toml(tree, "tox.toml"))
    return [ini, *(table(document, "env_run_base") for document in documents)]


def tox_commands(tree: Tree) -> list[list[str]]:
    """Those that every environment runs, without the words that only tox can fill in."""
    commands = []
    for env in _environments(tree, read_toml(tree, "pyproject.toml")):
        listed = [command for command in items(env, "commands") if isinstance(command, list)]
        written = [" ".join(word for word in words if isinstance(word, str)) for words in listed]
        for line in lines(env, "commands") + written:
            if not CONDITION.fullmatch(line):
                line = re.sub(r"\{posargs:?([^{}]*)\}", r"\1", ROOT.sub(".", line))
                with suppress(ValueError):
                    commands.append([word for word in shlex.split(line) if "{" not in word])
    return commands


def tox_variables(tree: Tree) -> str:
    """As lines of `NAME = value`."""
    found = []
    for env in _environments(tree, read_toml(tree, "pyproject.toml")):
        found += lines(env, "setenv") + lines(env, "set_env")
        found += [f"{name} = {value}" for name, value in table(env, "set_env").items()]
    return "\n".join(found)


def read_tox(tree: Tree, pyproject: dict[str, Any], declared: Declared) -> None:
    for env in _environments(tree, pyproject):
        for line in lines(env, "deps"):
            line = ROOT.sub(".", line).replace("{/}", "/")
            conditional = CONDITION.fullmatch(line)
            wanted = conditional[1] if conditional else line
            usual = not conditional or UNLESS.match(line)
            if "{" not in wanted:
                declared.groups[TESTS if usual else "tox-factors"] += expand(tree, [wanted])
        declared.groups[TESTS] += [f".[{extra}]" for extra in _names(env, "extras")]
        for group in _names(env, "dependency_groups"):
            declared.groups[TESTS] += list(declared.groups[normal(group)])


def _names(env: dict[str, Any], key: str) -> list[str]:
    plain = (line for line in lines(env, key) if re.fullmatch(r"[\w\s,.-]+", line))
    return [name for line in plain for name in line.replace(",", " ").split()]
