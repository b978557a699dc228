"""Poetry's own tables, translated to standard requirements."""

import re
from collections.abc import Iterator
from typing import Any

from patchgate.containers.environment.needs.declared import (
    Declared,
    dig,
    items,
    lines,
    normal,
    table,
    text,
)


def read_poetry(poetry: dict[str, Any], declared: Declared) -> None:
    main = table(poetry, "dependencies")
    declared.name = declared.name or text(poetry, "name") or None
    declared.python = declared.python or specifier(text(main, "python"))
    optional = {name: entry for name, entry in main.items() if dig(entry, "optional")}
    declared.runtime += _requirements({n: e for n, e in main.items() if n not in optional})
    for extra, names in table(poetry, "extras").items():
        wanted = set(map(normal, lines(names)))
        chosen = {name: entry for name, entry in optional.items() if normal(name) in wanted}
        declared.extras[normal(extra)] += _requirements(chosen)
    declared.groups["dev"] += _requirements(table(poetry, "dev-dependencies"))
    for name, group in table(poetry, "group").items():
        declared.groups[normal(name)] += _requirements(table(group, "dependencies"))


def specifier(constraint: str) -> str:
    """The standard has no alternatives, so `a || b` leaves the version open."""
    if "|" in constraint:
        return ""
    clauses = re.findall(r"([\^~<>=!]*)\s*(\d[\w.*+!-]*)", constraint)
    return ",".join(_clause(operator, version) for operator, version in clauses)


def _clause(operator: str, version: str) -> str:
    if operator not in ("^", "~"):
        return f"{'==' if operator in ('', '=') else operator}{version}"
    version = version.removesuffix(".*")
    numbers = [int(part) for part in re.split(r"[^\d.]", version)[0].split(".") if part]
    first_nonzero = next((i for i, number in enumerate(numbers) if number), len(numbers) - 1)
    place = first_nonzero if operator == "^" else min(1, len(numbers) - 1)
    return f">={version},<{'.'.join(map(str, [*numbers[:place], numbers[place] + 1]))}"


def _requirements(entries: dict[str, Any]) -> Iterator[str]:
    for name, entry in entries.items():
        if name != "python":
            for choice in items(entry) or [entry]:
                yield _requirement(name, table(choice) or {"version": choice})


def _requirement(name: str, entry: dict[str, Any]) -> str:
    extras = f"[{','.join(lines(entry, 'extras'))}]".removesuffix("[]")
    if path := text(entry, "path"):
        return f"./{path}{extras}"
    source = specifier(text(entry, "version"))
    if git := text(entry, "git"):
        revision = text(entry, "rev") or text(entry, "tag") or text(entry, "branch")
        source = f" @ git+{git}@{revision}".removesuffix("@")
    elif url := text(entry, "url"):
        source = f" @ {url}"
    pythons = re.findall(r"([~<>=!]+)([^,]+)", specifier(text(entry, "python")))
    markers = [f"python_version {operator} '{version}'" for operator, version in pythons]
    markers += [f"sys_platform == '{platform}'" for platform in lines(entry, "platform")]
    markers += [f"({marker})" for marker in lines(entry, "markers")]
    return f"{name}{extras}{source} ; {' and '.join(markers)}".removesuffix(" ; ")
