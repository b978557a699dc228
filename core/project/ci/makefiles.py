"""Finds the rules and variables of a Makefile that a `make` command line depends on."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from patchgate.core.project.ci.parts import FilePart, RepositoryFiles, get_folder
from patchgate.core.project.ci.shell import MAX_LINE_LENGTH, UNKNOWN, list_operands

OPTIONS_WITH_VALUE = ("-C", "-f", "-I", "-o", "-W", "--directory", "--file", "--makefile")
ALWAYS_READ = ("SHELL", ".SHELLFLAGS", "MAKEFLAGS", "MAKE", ".DEFAULT_GOAL", ".RECIPEPREFIX")
ALWAYS_APPLIED = (".IGNORE", ".ONESHELL", ".DEFAULT")
ASSIGNMENT = re.compile(r"((?:(?:override|export) +)*)([^\s:=?+!]+) *(?::*|[?+!])=(.*)", re.DOTALL)
DEFINE = re.compile(r"((?:(?:override|export) +)*)define +([^\s:=]+)")
RULE = re.compile(r"((?:\$\([^)]*\)|[^:])+?)&?::?([^;]*);?(.*)")
MENTION = re.compile(r"(?:\$[({](?:call +)?|\bifn?def +)([\w.-]+)")
REFERENCE = re.compile(r"(?<!\$)\$[({](?:call +)?([\w.-]+)(?:,[^(){}]*)?[)}]")
MAX_EXPANSIONS = 8


@dataclass
class MakeStatement:
    """A rule, an assignment or a directive."""

    path: str
    lines: list[str]
    """Its lines, each preceded by the conditions that it stands under."""
    targets: str = ""
    prerequisites: str = ""
    recipe: list[str] = field(default_factory=list)
    variable: str = ""
    value: str = ""
    is_exported: bool = False


def read_makefile(files: RepositoryFiles, path: str, arguments: Sequence[str]) -> list[FilePart]:
    makefile = Makefile(files, path)
    goals = list_operands(arguments, OPTIONS_WITH_VALUE) or makefile.find_default_goal()
    rules = makefile.find_rules(goals)
    parts = [makefile.make_part(rule, f"target `{target}`") for target, rule in rules]
    # Without this mark, a folder named `test` makes `make test` do nothing.
    for rule in makefile.rules[".PHONY"]:
        marked = {target for target, _ in rules}.intersection(rule.prerequisites.split())
        parts += [
            FilePart(rule.path, f"`.PHONY: {name}`", "", may_be_added=True) for name in marked
        ]
    general = [s for s in makefile.statements if not s.targets and not s.variable]
    parts += [makefile.make_part(statement, "general statements") for statement in general]
    names = [*ALWAYS_READ, *(s.variable for s in makefile.statements if s.is_exported)]
    names += [name for part in parts for name in MENTION.findall(part.content)]
    seen = set()
    for name in names:  # The list grows, since a variable may mention others.
        if name in seen:
            continue
        for statement in makefile.variables[name]:
            parts.append(makefile.make_part(statement, f"variable `{name}`"))
            names += MENTION.findall(parts[-1].content)
        seen.add(name)
    return parts


class Makefile:
    def __init__(self, files: RepositoryFiles, path: str) -> None:
        self.statements: list[MakeStatement] = []
        self.variables: dict[str, list[MakeStatement]] = defaultdict(list)
        self.rules: dict[str, list[MakeStatement]] = defaultdict(list)
        paths = [path]
        for each in paths:  # The list grows with the files that are included.
            for statement in _parse(each, files.text(each)):
                self.statements.append(statement)
                self.variables[statement.variable].append(statement)
                for word in self._list_includes(statement):
                    found = files.find(word, [get_folder(path), get_folder(each)])
                    paths += [included for included in found if included not in paths]
        for statement in self.statements:
            for target in self.expand(statement.targets).split():
                self.rules[target].append(statement)

    def find_default_goal(self) -> list[str]:
        ordinary = [name for name in self.rules if not name.startswith(".") and "%" not in name]
        named = self.variables[".DEFAULT_GOAL"]
        return self.expand(named[-1].value).split() if named else ordinary[:1]

    def find_rules(self, goals: Sequence[str]) -> list[tuple[str, MakeStatement]]:
        """Where a name is only known once make runs, every rule that it might be counts."""
        wanted, found = [*goals, *ALWAYS_APPLIED], {}
        for name in wanted:  # The list grows with the prerequisites.
            for target in [t for t in self.rules if t not in found and _may_make(t, name, goals)]:
                found[target] = self.rules[target]
                for rule in found[target]:
                    wanted += self.expand(rule.prerequisites).split()
        return [(target, rule) for target, rules in found.items() for rule in rules]

    def make_part(self, statement: MakeStatement, name: str) -> FilePart:
        lines = self.expand("\n".join(statement.recipe)).replace("$$", "$").split("\n")
        lines += re.findall(r"\$\(shell +([^()]*)", statement.value)
        script = "\n".join(line.lstrip("@+- \t") for line in lines)
        return FilePart(statement.path, name, "\n".join(statement.lines), script)

    def expand(self, text: str) -> str:
        def value(reference: re.Match[str]) -> str:
            if reference[1] in ("MAKE", "CURDIR"):
                return "make" if reference[1] == "MAKE" else "."
            return " ".join(s.value.strip() for s in self.variables[reference[1]]) or UNKNOWN

        for _ in range(MAX_EXPANSIONS):
            text = REFERENCE.sub(value, text)[:MAX_LINE_LENGTH]
        return text

    def _list_includes(self, statement: MakeStatement) -> list[str]:
        found = re.match(r"[-s]?include +(.*)", statement.lines[-1])
        return self.expand(found[1]).split() if found else []


def _may_make(target: str, name: str, goals: Sequence[str]) -> bool:
    if "$" in name and name in goals:
        return fnmatchcase(target, re.sub(r"\$\{\w+\}|\$\w+", "*", name))
    if "%" in target:
        return "$" in name or (name[0] != "." and fnmatchcase(name, target.replace("%", "*")))
    return target == name


def _parse(path: str, text: str) -> list[MakeStatement]:
    statements: list[MakeStatement] = []
    conditions: list[str] = []
    lines = iter(re.sub(r"[ \t]*\\\n[ \t]*", " ", text).split("\n"))
    for raw in lines:
        in_recipe = raw.startswith("\t") and bool(statements and statements[-1].targets)
        line = raw.strip() if in_recipe else raw.partition("#")[0].strip()
        if not line or line.lstrip("@").startswith("#"):
            continue
        if in_recipe:
            statements[-1].lines += [*conditions, line]
            statements[-1].recipe.append(line)
        elif re.match(r"ifn?(eq|def)\b", line):
            conditions.append(line)
        elif re.match(r"else\b", line) and conditions:
            conditions[-1] += f" {line}"
        elif line == "endif":
            del conditions[-1:]
        else:
            statements.append(
                _fill_statement(MakeStatement(path, [*conditions, line]), line, lines)
            )
    return statements


def _fill_statement(statement: MakeStatement, line: str, following: Iterator[str]) -> MakeStatement:
    if found := DEFINE.match(line):
        body = list(iter(lambda: next(following, "endef").strip(), "endef"))
        statement.lines += body
        statement.variable, statement.value = found[2], "\n".join(body)
        statement.is_exported = "export" in found[1]
    elif found := ASSIGNMENT.match(line):
        statement.variable, statement.value = found[2], found[3]
        statement.is_exported = "export" in found[1]
    elif not re.match(r"[-s]?include |\$\((eval|foreach) ", line) and (found := RULE.match(line)):
        statement.targets, statement.prerequisites = found[1], found[2]
        statement.recipe = [found[3]]
    return statement
