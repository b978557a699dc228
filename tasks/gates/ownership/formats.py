"""Reads each kind of packaging file, to see where it gets code from. Nothing here is run."""

import ast
import re
import tomllib
import warnings
from collections.abc import Iterator
from typing import Any

from patchgate.tasks.gates.ownership.requirements import (
    PackageSource,
    make_direct_source,
    make_index,
    read_requirement,
)

# Other tools' tables have keys such as `source` and `packages` that install nothing.
INSTALLERS = ("uv", "poetry", "pdm", "hatch", "tox", "rye", "pixi", "flit")
INDEX_VARIABLE = r"(PIP|UV)_\w*(INDEX|FIND_LINKS)(_URL)?"
# These three match the end of a TOML value's keys, joined by slashes.
TOML_INDEX = re.compile(
    rf"/((extra-)?index-urls?|find-links|(index|sources?)/url|{INDEX_VARIABLE})$"
)
TOML_LOCATION = re.compile(r"(sources|dependencies|packages)/[^/]+/(git|url|path|file|hg|svn|bzr)$")
TOML_REQUIREMENT = re.compile(
    r"(dependencies|dependency-groups|requires|requires-extra|/deps|/overrides)(/[^/]+)?$"
)
INI_INDEX = re.compile(r"index.url|indexserver|find.links|dependency.links|trusted.host|channels")
INI_REQUIREMENT = re.compile(r"requires?$|^deps$|^dependencies$")
URL = re.compile(r"\b[a-z][a-z0-9+]{1,15}://[^/\s\"']*")


def read_toml(text: str) -> list[PackageSource]:
    try:
        document = tomllib.loads(text)
        if isinstance(tool := document.get("tool"), dict):
            document["tool"] = {name: tool[name] for name in INSTALLERS if name in tool}
        return list(_read_toml_value(document, ""))
    except (ValueError, RecursionError):
        return []  # No installer can read it either.


def _read_toml_value(value: Any, keys: str) -> Iterator[PackageSource]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _read_toml_value(item, f"{keys}/{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _read_toml_value(item, keys)
    elif not isinstance(value, str) or keys.startswith("/project/urls/"):
        return
    elif keys.endswith("/legacy_tox_ini"):
        yield from read_configuration(value, "tox.ini")
    elif TOML_INDEX.search(keys):
        yield make_index(value)
    elif TOML_LOCATION.search(keys):
        yield from make_direct_source(value)
    elif TOML_REQUIREMENT.search(keys):
        yield from read_requirement(value)


def read_lock(text: str) -> Iterator[PackageSource]:
    for line in text.splitlines():
        if re.match(r'\s*"?(description|summary)"? ?[=:]|\s*#', line):
            continue
        for url in re.findall(r'"([a-z][a-z0-9+]{1,15}://[^"]*)"', line):
            is_download = re.search(r"\.(whl|tar\.gz|zip|tar\.bz2|egg)(#|$)", url)
            host = URL.match(url)
            # A download is named by its host, or every upgrade from a known index would be new.
            yield make_index(host[0]) if is_download and host else make_index(url.partition("#")[0])
        for path in re.findall(r'\b(?:path|directory|editable|url)"? ?[=:] ?"([^":]+)"', line):
            yield from make_direct_source(path)


def read_configuration(text: str, name: str) -> Iterator[PackageSource]:
    """Read an INI or YAML file, in which a key's value may go on over indented lines."""
    section = key = ""
    for line in text.splitlines():
        if heading := re.match(r"\[(.*)\]", line):
            section, key = heading[1], ""
            continue
        indented = line[:1].isspace() and name != ".gitmodules"
        if not indented and (setting := re.match(r"\s*([\w.-]+)\s*[=:](.*)", line)):
            key, line = setting[1], setting[2]
        value = line.strip().removeprefix("- ")
        if not value or value.startswith(("#", ";")):
            continue
        if name == ".gitmodules":
            if key == "url":
                yield PackageSource("the submodule", value)
        elif INI_INDEX.search(key):
            yield make_index(value)
        elif re.match(f"{INDEX_VARIABLE} *=", value):
            yield make_index(value.partition("=")[2].strip())
        elif INI_REQUIREMENT.search(key) or section.endswith("extras_require"):
            # tox puts conditions in front: `py311: name`.
            yield from read_requirement(re.sub(r"^[\w{},!-]+: +", "", value))
        elif "pip install" in value:
            yield from read_requirement(value.partition("pip install")[2], is_command=True)


def read_script(source: bytes) -> Iterator[PackageSource]:
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # The project's Python may be newer than ours, so fall back on anything in quotes.
        for text in re.findall(r"""["']([^"'\n]+)["']""", source.decode(errors="replace")):
            if " @ " in text:
                yield from read_requirement(text, is_command=True)
        return
    for node in nodes:
        if isinstance(node, ast.keyword) and node.arg == "dependency_links":
            yield from map(make_index, _find_strings(node))
        elif isinstance(node, ast.Call) and getattr(node.func, "attr", "") == "install":
            yield from read_requirement(" ".join(_find_strings(node)), is_command=True)
        elif isinstance(node, ast.List | ast.Tuple | ast.Set | ast.keyword | ast.Assign):
            children = [n for n in ast.iter_child_nodes(node) if isinstance(n, ast.Constant)]
            for line in "\n".join(str(child.value) for child in children).splitlines():
                if re.match(r"\s*([\w.-]+(\[.*\])? *@ *[\w+]+:|(git|hg|svn|bzr)\+)", line):
                    yield from read_requirement(line)


def _find_strings(node: ast.AST) -> list[str]:
    constants = (child for child in ast.walk(node) if isinstance(child, ast.Constant))
    return [constant.value for constant in constants if isinstance(constant.value, str)]
