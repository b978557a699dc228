"""Imports a team's file, and reads its lists whatever their items are made of."""

from __future__ import annotations

import importlib.util
import os
import sys
import types
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from . import helpers

CALLABLES = ("forward", "backward", "fn", "function")


class OracleMistake(Exception):
    """Something is wrong in a team's file. The arguments are the entry, the cause and the fix."""


def load_oracle(root: str, path: str) -> types.ModuleType:
    _provide_helpers()
    place = os.path.join(root, path)
    folder = os.path.dirname(place)
    sys.path.append(folder)
    package = os.path.dirname(path).replace("/", ".")
    # Inside a package the file is loaded as one of its modules, so that relative imports work.
    is_package = os.path.exists(f"{folder}/__init__.py") and not package.startswith(".")
    name = f"{package}._oracle" if package and is_package else "_oracle"
    spec: Any = importlib.util.spec_from_file_location(name, place)
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _provide_helpers() -> None:
    """Let the oracle import `patchgate.oracles`, though patchgate is not installed here."""
    if importlib.util.find_spec("patchgate") is None:
        package: Any = sys.modules.setdefault("patchgate", types.ModuleType("patchgate"))
        package.oracles = sys.modules["patchgate.oracles"] = helpers


def read_entries(module: Any, name: str, fields: Sequence[str]) -> Iterator[dict[str, Any]]:
    """Yield the fields of each item of a list, and where it is, for messages.

    An item may be an object, a mapping or a tuple.
    """
    listed = getattr(module, name, ())
    if isinstance(listed, (str, Mapping)) or not isinstance(listed, Iterable):
        raise OracleMistake(name, "it is not a list", "Put its entries between [ and ].")
    for number, item in enumerate(listed, 1):
        given = _read_fields(item, fields)
        label = given.get("name")
        where = f"{name} entry {number}" + (f" ({label})" if isinstance(label, str) else "")
        for field in fields:
            if field not in given:
                raise OracleMistake(where, f"it has no `{field}`", f"Give it {', '.join(fields)}.")
            if field in CALLABLES and not callable(given[field]):
                raise OracleMistake(
                    where, f"`{field}` cannot be called", "Name a function, unquoted."
                )
        if not isinstance(label, str) or not label.strip():
            raise OracleMistake(where, "`name` is not text", f"The order is {', '.join(fields)}.")
        yield {**given, "where": where}


def _read_fields(item: Any, fields: Sequence[str]) -> dict[str, Any]:
    if isinstance(item, Mapping):
        return {field: item[field] for field in fields if field in item}
    named = {field: getattr(item, field) for field in fields if hasattr(item, field)}
    if isinstance(item, (tuple, list)) and len(named) < len(fields) and len(item) <= len(fields):
        return dict(zip(fields, item))
    return named


def require_unique(entries: Sequence[Mapping[str, Any]], *fields: str) -> None:
    seen: dict[tuple[str, ...], str] = {}
    for entry in entries:
        first = seen.setdefault(tuple(str(entry[field]) for field in fields), entry["where"])
        if first != entry["where"]:
            raise OracleMistake(
                entry["where"], f"it repeats {first}", "Rename or remove one of them."
            )
