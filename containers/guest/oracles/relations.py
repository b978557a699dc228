"""Runs each relation in a fork of its own."""

from __future__ import annotations

import copy
import importlib
import json
import sys
from collections.abc import Iterator
from functools import partial, reduce
from typing import Any

from ..replay.forks import in_fork
from .loading import Mistake, check_unique, items

FIELDS = ("name", "function", "left_id", "right_id")


def check_relations(module: Any, request: dict[str, Any]) -> dict[str, Any]:
    """`with_constant` says whether a relation still holds once its subject always answers alike."""
    entries = list(items(module, "RELATIONS", FIELDS))
    check_unique(entries, "name", "left_id", "right_id")
    catalogs = request["catalogs"]
    params = {probe["id"]: probe["params"] for one in catalogs for probe in one["probes"]}
    subjects = {probe["id"]: one for one in catalogs for probe in one["probes"]}
    if request["thorough"]:
        for catalog in catalogs:
            _subject(catalog)
    rows = []
    for entry in entries:
        ids = [str(entry["left_id"]), str(entry["right_id"])]
        row = {"name": entry["name"], "where": entry["where"], "ids": ids}
        if all(id in params for id in ids):
            given = [params[id] for id in ids]
            run = partial(_outcome, entry["function"], given, request["patience"])
            row["outcome"] = run([])
            if request["thorough"] and row["outcome"] == "True":
                row["with_constant"] = run([subjects[id] for id in ids]) == "True"
        rows.append(row)
    return {"relations": rows}


def _outcome(function: Any, given: list[Any], patience: float, flattened: list[Any]) -> str:
    def work() -> Iterator[str]:
        try:
            for catalog in flattened:
                _make_constant(catalog)
            result = function(*map(copy.deepcopy, given))
            yield "None" if result is None else str(bool(result))
        except BaseException as error:
            yield f"raises {type(error).__name__}: {error}".rstrip(": ")[:200]

    lines, status = in_fork(work, patience)
    return json.loads(lines[0]) if lines else "hangs" if status is None else "ends the process"


def _subject(catalog: dict[str, Any]) -> tuple[Any, str]:
    *owners, name = catalog["function"].split(".")
    try:
        holder = reduce(getattr, owners, importlib.import_module(catalog["module"]))
        getattr(holder, name)
    except Exception as error:
        cause = f"it names nothing on the base ({type(error).__name__}: {error})"
        where = f"the catalog for {catalog['module']}.{catalog['function']}"
        raise Mistake(where, cause, "Correct its `module` and `function`.", "catalog") from None
    return holder, name


def _make_constant(catalog: dict[str, Any]) -> None:
    holder, name = _subject(catalog)
    real, first = getattr(holder, name), []

    def constant(*arguments: Any, **keywords: Any) -> Any:
        if not first:
            result = real(*arguments, **keywords)
            first.append(list(result) if isinstance(result, Iterator) else result)
        return copy.deepcopy(first[0])

    setattr(holder, name, constant)
    for module in list(sys.modules.values()):
        for key, value in list(getattr(module, "__dict__", {}).items()):
            if value is real:
                setattr(module, key, constant)
