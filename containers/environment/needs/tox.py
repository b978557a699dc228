"""Reads what tox installs and runs in its default test environment."""

import re
import shlex
from contextlib import suppress
from typing import Any

from patchgate.containers.environment.needs.declared import (
    TESTS,
    Declared,
    get_lines,
    get_list,
    get_table,
    normalize_name,
    read_ini,
    read_toml,
)
from patchgate.containers.environment.needs.requirement_files import expand_lines
from patchgate.core.patch.tree import Tree

# These match `py312: {[base]deps}`, `{toxinidir}`, `!pypy: ...` and `py312: ...`.
REFERENCE = re.compile(r"(^[\w{},!.-]+[ \t]*:[ \t]+)?\{\[([^]]+)\](\w+)\}", re.MULTILINE)
ROOT = re.compile(r"\{tox_?(inidir|root)\}")
NEGATED_CONDITION = re.compile(r"![\w.]+(-![\w.]+)*\s*:")
CONDITIONAL_LINE = re.compile(r"[\w{},!.-]+\s*:\s+(.*)")


def _read_environments(tree: Tree, pyproject: dict[str, Any]) -> list[dict[str, Any]]:
    sections = read_ini(tree, "tox.ini") or read_ini(tree, "setup.cfg")

    def resolve_reference(match: re.Match[str]) -> str:
        """Return the lines that it refers to. A condition before it holds for each of them."""
        condition, text = match[1] or "", sections.get(match[2], {}).get(match[3], "")
        return "\n".join(condition + line for line in get_lines(text))

    ini = {
        key: REFERENCE.sub(resolve_reference, text)
        for key, text in get_table(sections, "testenv").items()
    }
    documents = (get_table(pyproject, "tool", "tox"), read_toml(tree, "tox.toml"))
    return [ini, *(get_table(document, "env_run_base") for document in documents)]


def tox_commands(tree: Tree) -> list[list[str]]:
    """Return the commands that every environment runs, without words that only tox can fill in."""
    commands = []
    for env in _read_environments(tree, read_toml(tree, "pyproject.toml")):
        listed = [command for command in get_list(env, "commands") if isinstance(command, list)]
        written = [" ".join(word for word in words if isinstance(word, str)) for words in listed]
        for line in get_lines(env, "commands") + written:
            if not CONDITIONAL_LINE.fullmatch(line):
                line = re.sub(r"\{posargs:?([^{}]*)\}", r"\1", ROOT.sub(".", line))
                with suppress(ValueError):
                    commands.append([word for word in shlex.split(line) if "{" not in word])
    return commands


def tox_variables(tree: Tree) -> str:
    """Return the variables that tox sets, as lines of `NAME = value`."""
    found = []
    for env in _read_environments(tree, read_toml(tree, "pyproject.toml")):
        found += get_lines(env, "setenv") + get_lines(env, "set_env")
        found += [f"{name} = {value}" for name, value in get_table(env, "set_env").items()]
    return "\n".join(found)


def read_tox(tree: Tree, pyproject: dict[str, Any], declared: Declared) -> None:
    for env in _read_environments(tree, pyproject):
        for line in get_lines(env, "deps"):
            line = ROOT.sub(".", line).replace("{/}", "/")
            conditional = CONDITIONAL_LINE.fullmatch(line)
            wanted = conditional[1] if conditional else line
            # A line that only excludes some environments still holds for the usual one.
            usual = not conditional or NEGATED_CONDITION.match(line)
            if "{" not in wanted:
                declared.groups[TESTS if usual else "tox-factors"] += expand_lines(tree, [wanted])
        declared.groups[TESTS] += [f".[{extra}]" for extra in _list_names(env, "extras")]
        for group in _list_names(env, "dependency_groups"):
            declared.groups[TESTS] += list(declared.groups[normalize_name(group)])


def _list_names(env: dict[str, Any], key: str) -> list[str]:
    plain = (line for line in get_lines(env, key) if re.fullmatch(r"[\w\s,.-]+", line))
    return [name for line in plain for name in line.replace(",", " ").split()]
