"""Reads setup.cfg, setup.py, and the metadata that a source distribution carries."""

import re
from typing import Any

from patchgate.containers.environment.needs.declared import (
    TESTS,
    Declared,
    get_lines,
    get_table,
    get_text,
    normalize_name,
    read_ini,
)
from patchgate.containers.environment.needs.requirement_files import read_requirement_file
from patchgate.containers.environment.needs.setup_script import read_setup_arguments
from patchgate.core.patch.tree import Tree

EGG_REQUIREMENTS = re.compile(r"((src|lib)/)?[^/]+\.egg-info/requires\.txt")
EXTRA_MARKER = re.compile(r"""(\s+and\s+)?extra\s*==\s*["']([^"']+)["'](\s+and\s+)?""")


def read_setuptools(tree: Tree, declared: Declared) -> None:
    for options in (_read_setup_cfg(tree), read_setup_arguments(tree)):
        declared.name = declared.name or get_text(options, "name") or None
        declared.python = declared.python or get_text(options, "python_requires")
        declared.runtime += get_lines(options, "install_requires")
        declared.build += get_lines(options, "setup_requires")
        declared.groups[TESTS] += get_lines(options, "tests_require")
        for section, written in get_table(options, "extras_require").items():
            _add_section(declared, section, get_lines(written))
        if options.get("use_scm_version"):
            declared.build.append("setuptools-scm")


def read_metadata(tree: Tree, declared: Declared) -> None:
    """Fill in what only running setup.py could tell. It may be out of date, so it comes last."""
    built = Declared()
    for line in find_metadata_values(tree.escaped_text("PKG-INFO"), "Requires-Dist"):
        extra = EXTRA_MARKER.search(line)
        target = built.extras[normalize_name(extra[2])] if extra else built.runtime
        target.append(EXTRA_MARKER.sub("", line).rstrip("; "))
    for path in filter(EGG_REQUIREMENTS.fullmatch, tree):
        parts = ["", *re.split(r"^\[(.*)\]\s*$", tree.escaped_text(path), flags=re.MULTILINE)]
        for section, written in zip(parts[::2], parts[1::2], strict=True):
            _add_section(built, section, get_lines(written))
    declared.name = declared.name or read_package_info(tree, "Name") or None
    declared.python = declared.python or read_package_info(tree, "Requires-Python")
    declared.runtime = declared.runtime or built.runtime
    for name, written in built.extras.items():
        declared.extras[name] = declared.extras[name] or written


def read_package_info(tree: Tree, field: str) -> str:
    return next(iter(find_metadata_values(tree.escaped_text("PKG-INFO"), field)), "")


def find_metadata_values(metadata: str, field: str) -> list[str]:
    headers = metadata.replace("\r\n", "\n").lstrip().partition("\n\n")[0]
    return [value.strip() for value in re.findall(rf"^{field}:(.*)", headers, re.MULTILINE)]


def _add_section(declared: Declared, section: str, written: list[str]) -> None:
    """Add the lines of a section, whose name is `extra`, `extra:marker` or `:marker`."""
    extra, _, marker = section.partition(":")
    target = declared.extras[normalize_name(extra)] if extra else declared.runtime
    target += [f"{line} ; {marker}" if marker and ";" not in line else line for line in written]


def _read_setup_cfg(tree: Tree) -> dict[str, Any]:
    sections = read_ini(tree, "setup.cfg")
    options = {
        key.replace("-", "_"): value for key, value in get_table(sections, "options").items()
    }
    lists = ("install_requires", "setup_requires", "tests_require")
    extras = get_table(sections, "options.extras_require") | get_table(sections, "extras")
    return {
        **options,
        **{key: _parse_cfg_list(tree, options.get(key, "")) for key in lists},
        "name": get_text(sections, "metadata", "name"),
        "extras_require": {name: _parse_cfg_list(tree, value) for name, value in extras.items()},
    }


def _parse_cfg_list(tree: Tree, value: str) -> list[str]:
    if value.strip().startswith("file:"):
        paths = value.strip().removeprefix("file:").split(",")
        return [line for path in paths for line in read_requirement_file(tree, path.strip())]
    # On one line, a semicolon separates requirements, unless quotes show it starts a marker.
    if "\n" in value or re.search("['\"]", value):
        return get_lines(value)
    return get_lines(value.split(";"))
