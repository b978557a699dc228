"""The standard tables of pyproject.toml, and those of uv, PDM, Hatch and Flit."""

from collections.abc import Iterator
from typing import Any

from patchgate.containers.environment.needs.declared import (
    TESTS,
    Declared,
    items,
    lines,
    normal,
    table,
    text,
)
from patchgate.containers.environment.needs.requirement_files import expand, file_lines
from patchgate.core.patch.tree import Tree


def read_pyproject(tree: Tree, document: dict[str, Any], declared: Declared) -> None:
    project, tool = table(document, "project"), table(document, "tool")
    flit = table(tool, "flit", "metadata")
    declared.name = text(project, "name") or text(flit, "dist-name") or text(flit, "module") or None
    declared.python = text(project, "requires-python") or text(flit, "requires-python")
    declared.runtime += lines(project, "dependencies") + lines(flit, "requires")
    declared.build += lines(document, "build-system", "requires")
    extras = table(project, "optional-dependencies") | table(flit, "requires-extra")
    for name, written in extras.items():
        declared.extras[normal(name)] += lines(written)
    groups = {normal(name): group for name, group in table(document, "dependency-groups").items()}
    for name in groups:
        declared.groups[name] += _group(groups, name, set())
    declared.groups["dev"] += lines(tool, "uv", "dev-dependencies")
    for name, written in table(tool, "pdm", "dev-dependencies").items():
        declared.groups[normal(name)] += expand(tree, lines(written))
    _read_dynamic(tree, table(tool, "setuptools", "dynamic"), declared)
    _read_hatch(table(tool, "hatch"), declared)


def _group(groups: dict[str, Any], name: str, seen: set[str]) -> Iterator[str]:
    seen.add(name)
    for item in items(groups, name):
        included = normal(text(item, "include-group"))
        yield from (
            _group(groups, included, seen) if included and included not in seen else lines(item)
        )


def _read_dynamic(tree: Tree, dynamic: dict[str, Any], declared: Declared) -> None:
    for path in lines(dynamic, "dependencies", "file"):
        declared.runtime += file_lines(tree, path)
    for name, source in table(dynamic, "optional-dependencies").items():
        for path in lines(source, "file"):
            declared.extras[normal(name)] += file_lines(tree, path)


def _read_hatch(hatch: dict[str, Any], declared: Declared) -> None:
    for name, env in table(hatch, "envs").items():
        group = declared.groups[TESTS if name == "hatch-test" else normal(name)]
        group += lines(env, "dependencies") + lines(env, "extra-dependencies")
        group += [f".[{feature}]" for feature in lines(env, "features")]
    for build in (table(hatch, "build"), table(hatch, "build", "targets", "wheel")):
        for owner in (build, *table(build, "hooks").values()):
            if owner is build or "enable-by-default" not in table(owner):
                declared.build += lines(owner, "dependencies")
