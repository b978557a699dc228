"""Translates Poetry's own tables into standard requirements."""

import re
from collections.abc import Iterator
from typing import Any

from patchgate.containers.environment.needs.declared import (
    Declared,
    get_lines,
    get_list,
    get_table,
    get_text,
    get_value,
    normalize_name,
)


def read_poetry(poetry: dict[str, Any], declared: Declared) -> None:
    main = get_table(poetry, "dependencies")
    declared.name = declared.name or get_text(poetry, "name") or None
    declared.python = declared.python or translate_constraint(get_text(main, "python"))
    optional = {name: entry for name, entry in main.items() if get_value(entry, "optional")}
    required = {name: entry for name, entry in main.items() if name not in optional}
    declared.runtime += _translate_entries(required)
    for extra, names in get_table(poetry, "extras").items():
        wanted = set(map(normalize_name, get_lines(names)))
        chosen = {name: entry for name, entry in optional.items() if normalize_name(name) in wanted}
        declared.extras[normalize_name(extra)] += _translate_entries(chosen)
    declared.groups["dev"] += _translate_entries(get_table(poetry, "dev-dependencies"))
    for name, group in get_table(poetry, "group").items():
        declared.groups[normalize_name(name)] += _translate_entries(
            get_table(group, "dependencies")
        )


def translate_constraint(constraint: str) -> str:
    """Return a standard specifier. It has no alternatives, so `a || b` allows any version."""
    if "|" in constraint:
        return ""
    clauses = re.findall(r"([\^~<>=!]*)\s*(\d[\w.*+!-]*)", constraint)
    return ",".join(_translate_clause(operator, version) for operator, version in clauses)


def _translate_clause(operator: str, version: str) -> str:
    """Translate one clause: `^1.2` means `>=1.2,<2`, and `~1.2` means `>=1.2,<1.3`."""
    if operator in ("", "="):
        return f"=={version}"
    if operator not in ("^", "~"):
        return f"{operator}{version}"
    version = version.removesuffix(".*")
    numbers = [int(part) for part in re.split(r"[^\d.]", version)[0].split(".") if part]
    last = len(numbers) - 1
    # The upper bound raises the first number that is not zero for ^, and the minor number for ~.
    if operator == "^":
        raised = next((index for index, number in enumerate(numbers) if number), last)
    else:
        raised = min(1, last)
    upper_bound = ".".join(map(str, [*numbers[:raised], numbers[raised] + 1]))
    return f">={version},<{upper_bound}"


def _translate_entries(entries: dict[str, Any]) -> Iterator[str]:
    for name, entry in entries.items():
        if name != "python":
            # An entry is a constraint, a table, or a list of tables for different platforms.
            for choice in get_list(entry) or [entry]:
                yield _translate_entry(name, get_table(choice) or {"version": choice})


def _translate_entry(name: str, entry: dict[str, Any]) -> str:
    extras = f"[{','.join(get_lines(entry, 'extras'))}]".removesuffix("[]")
    if path := get_text(entry, "path"):
        return f"./{path}{extras}"
    source = translate_constraint(get_text(entry, "version"))
    if git := get_text(entry, "git"):
        revision = get_text(entry, "rev") or get_text(entry, "tag") or get_text(entry, "branch")
        source = f" @ git+{git}@{revision}".removesuffix("@")
    elif url := get_text(entry, "url"):
        source = f" @ {url}"
    pythons = re.findall(r"([~<>=!]+)([^,]+)", translate_constraint(get_text(entry, "python")))
    markers = [f"python_version {operator} '{version}'" for operator, version in pythons]
    markers += [f"sys_platform == '{platform}'" for platform in get_lines(entry, "platform")]
    markers += [f"({marker})" for marker in get_lines(entry, "markers")]
    return f"{name}{extras}{source} ; {' and '.join(markers)}".removesuffix(" ; ")
