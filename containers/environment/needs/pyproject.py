"""Reads the standard tables of pyproject.toml, and those of uv, PDM, Hatch and Flit."""

from collections.abc import Iterator
from typing import Any

from patchgate.containers.environment.needs.declared import (
    TESTS,
    Declared,
    get_lines,
    get_list,
    get_table,
    get_text,
    normalize_name,
)
from patchgate.containers.environment.needs.requirement_files import (
    expand_lines,
    read_requirement_file,
)
from patchgate.core.patch.tree import Tree


def read_pyproject(tree: Tree, document: dict[str, Any], declared: Declared) -> None:
    project, tool = get_table(document, "project"), get_table(document, "tool")
    flit = get_table(tool, "flit", "metadata")
    declared.name = (
        get_text(project, "name") or get_text(flit, "dist-name") or get_text(flit, "module") or None
    )
    declared.python = get_text(project, "requires-python") or get_text(flit, "requires-python")
    declared.runtime += get_lines(project, "dependencies") + get_lines(flit, "requires")
    declared.build += get_lines(document, "build-system", "requires")
    extras = get_table(project, "optional-dependencies") | get_table(flit, "requires-extra")
    for name, written in extras.items():
        declared.extras[normalize_name(name)] += get_lines(written)
    groups = {
        normalize_name(name): group
        for name, group in get_table(document, "dependency-groups").items()
    }
    for name in groups:
        declared.groups[name] += _expand_group(groups, name, set())
    declared.groups["dev"] += get_lines(tool, "uv", "dev-dependencies")
    for name, written in get_table(tool, "pdm", "dev-dependencies").items():
        declared.groups[normalize_name(name)] += expand_lines(tree, get_lines(written))
    _read_dynamic(tree, get_table(tool, "setuptools", "dynamic"), declared)
    _read_hatch(get_table(tool, "hatch"), declared)


def _expand_group(groups: dict[str, Any], name: str, seen: set[str]) -> Iterator[str]:
    """Yield a dependency group's lines, with those of the groups that it includes."""
    seen.add(name)
    for item in get_list(groups, name):
        included = normalize_name(get_text(item, "include-group"))
        if included and included not in seen:
            yield from _expand_group(groups, included, seen)
        else:
            yield from get_lines(item)


def _read_dynamic(tree: Tree, dynamic: dict[str, Any], declared: Declared) -> None:
    for path in get_lines(dynamic, "dependencies", "file"):
        declared.runtime += read_requirement_file(tree, path)
    for name, source in get_table(dynamic, "optional-dependencies").items():
        for path in get_lines(source, "file"):
            declared.extras[normalize_name(name)] += read_requirement_file(tree, path)


def _read_hatch(hatch: dict[str, Any], declared: Declared) -> None:
    for name, env in get_table(hatch, "envs").items():
        group = declared.groups[TESTS if name == "hatch-test" else normalize_name(name)]
        group += get_lines(env, "dependencies") + get_lines(env, "extra-dependencies")
        group += [f".[{feature}]" for feature in get_lines(env, "features")]
    for build in (get_table(hatch, "build"), get_table(hatch, "build", "targets", "wheel")):
        declared.build += get_lines(build, "dependencies")
        for hook in get_table(build, "hooks").values():
            # A hook sets this key only to stay off, as one that compiles an optional speed-up does.
            if "enable-by-default" not in get_table(hook):
                declared.build += get_lines(hook, "dependencies")
