"""setup.cfg, setup.py, and the metadata that a source distribution carries."""

import re
from typing import Any

from patchgate.containers.environment.needs.declared import (
    TESTS,
    Declared,
    lines,
    normal,
    read_ini,
    table,
    text,
)
from patchgate.containers.environment.needs.requirement_files import file_lines
from patchgate.containers.environment.needs.setup_script import setup_arguments
from patchgate.core.patch.tree import Tree

EGG_REQUIREMENTS = re.compile(r"((src|lib)/)?[^/]+\.egg-info/requires\.txt")
EXTRA_MARKER = re.compile(r"""(\s+and\s+)?extra\s*==\s*["']([^"']+)["'](\s+and\s+)?""")


def read_setuptools(tree: Tree, declared: Declared) -> None:
    for options in (_setup_cfg(tree), setup_arguments(tree)):
        declared.name = declared.name or text(options, "name") or None
        declared.python = declared.python or text(options, "python_requires")
        declared.runtime += lines(options, "install_requires")
        declared.build += lines(options, "setup_requires")
        declared.groups[TESTS] += lines(options, "tests_require")
        for section, written in table(options, "extras_require").items():
            _add_section(declared, section, lines(written))
        if options.get("use_scm_version"):
            declared.build.append("setuptools-scm")


def read_metadata(tree: Tree, declared: Declared) -> None:
    """Fills in what only running setup.py could tell. It may be out of date, so it comes last."""
    built = Declared()
    for line in metadata_values(tree.escaped_text("PKG-INFO"), "Requires-Dist"):
        extra = EXTRA_MARKER.search(line)
        target = built.extras[normal(extra[2])] if extra else built.runtime
        target.append(EXTRA_MARKER.sub("", line).rstrip("; "))
    for path in filter(EGG_REQUIREMENTS.fullmatch, tree):
        parts = ["", *re.split(r"^\[(.*)\]\s*$", tree.escaped_text(path), flags=re.MULTILINE)]
        for section, written in zip(parts[::2], parts[1::2], strict=True):
            _add_section(built, section, lines(written))
    declared.name = declared.name or package_info(tree, "Name") or None
    declared.python = declared.python or package_info(tree, "Requires-Python")
    declared.runtime = declared.runtime or built.runtime
    for name, written in built.extras.items():
        declared.extras[name] = declared.extras[name] or written


def package_info(tree: Tree, field: str) -> str:
    return next(iter(metadata_values(tree.escaped_text("PKG-INFO"), field)), "")


def metadata_values(metadata: str, field: str) -> list[str]:
    headers = metadata.replace("\r\n", "\n").lstrip().partition("\n\n")[0]
    return [value.strip() for value in re.findall(rf"^{field}:(.*)", headers, re.MULTILINE)]


def _add_section(declared: Declared, section: str, written: list[str]) -> None:
    """A section is `extra`, `extra:marker` or `:marker`."""
    extra, _, marker = section.partition(":")
    target = declared.extras[normal(extra)] if extra else declared.runtime
    target += [f"{line} ; {marker}" if marker and ";" not in line else line for line in written]


def _setup_cfg(tree: Tree) -> dict[str, Any]:
    sections = read_ini(tree, "setup.cfg")
    options = {key.replace("-", "_"): value for key, value in table(sections, "options").items()}
    lists = ("install_requires", "setup_requires", "tests_require")
    extras = table(sections, "options.extras_require") | table(sections, "extras")
    return {
        **options,
        **{key: _cfg_list(tree, options.get(key, "")) for key in lists},
        "name": text(sections, "metadata", "name"),
        "extras_require": {name: _cfg_list(tree, value) for name, value in extras.items()},
    }


def _cfg_list(tree: Tree, value: str) -> list[str]:
    if value.strip().startswith("file:"):
        paths = value.strip().removeprefix("file:").split(",")
        return [line for path in paths for line in file_lines(tree, path.strip())]
    return lines(value if "\n" in value or re.search("['\"]", value) else value.split(";"))
