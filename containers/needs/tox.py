"""What tox installs for its default test environment."""

import re
from typing import Any

from ...core.tree import Tree
from .declared import TESTS, Declared, lines, normal, read_ini, read_toml, table
from .requirement_files import expand

REFERENCE = re.compile(r"\{\[([^]]+)\](\w+)\}")
CONDITION = re.compile(r"[\w{},!.-]+\s*:\s+(.*)")


def read_tox(tree: Tree, pyproject: dict[str, Any], declared: Declared) -> None:
    sections = read_ini(tree, "tox.ini") or read_ini(tree, "setup.cfg")

    def referenced(match: re.Match[str]) -> str:
        return sections.get(match[1], {}).get(match[2], "")

    ini = {key: REFERENCE.sub(referenced, text) for key, text in table(sections, "testenv").items()}
    documents = (table(pyproject, "tool", "tox"), read_toml(tree, "tox.toml"))
    for env in (ini, *(table(document, "env_run_base") for document in documents)):
        for line in lines(env, "deps"):
            line = re.sub(r"\{tox_?(inidir|root)\}", ".", line).replace("{/}", "/")
            conditional = CONDITION.fullmatch(line)
            wanted = conditional[1] if conditional else line
            if "{" not in wanted:
                declared.groups["tox-factors" if conditional else TESTS] += expand(tree, [wanted])
        declared.groups[TESTS] += [f".[{extra}]" for extra in _names(env, "extras")]
        for group in _names(env, "dependency_groups"):
            declared.groups[TESTS] += list(declared.groups[normal(group)])


def _names(env: dict[str, Any], key: str) -> list[str]:
    plain = (line for line in lines(env, key) if re.fullmatch(r"[\w\s,.-]+", line))
    return [name for line in plain for name in line.replace(",", " ").split()]
