"""Runs each invariant in a fork of its own, on its samples or on generated inputs."""

from __future__ import annotations

import contextlib
import inspect
import json
import os
import sys
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from types import FrameType
from typing import Any

from ..recording.functions import Functions
from ..recording.recipes import Recipes
from ..replay.annotations import type_of
from ..replay.encoding import Encoder
from ..replay.feedback import Feedback
from ..replay.forks import in_fork
from ..replay.guard import Guard
from ..replay.pins import Pins
from ..replay.runner import lookup
from .laws import IDEMPOTENT, ONE_WAY, ROUND_TRIP, try_input
from .loading import Mistake, check_unique, items

LISTS = {
    "REGISTRY_ROUND_TRIPS": (ROUND_TRIP, ("forward", "backward")),
    "REGISTRY_IDEMPOTENT": (IDEMPOTENT, ("fn",)),
    "REGISTRY_ONE_WAY": (ONE_WAY, ("fn",)),
}
GENERATED_PATIENCE = 3


class Invariants:
    """`inputs` has expressions by entry. Without it, each entry runs on its samples."""

    def __init__(self, request: dict[str, Any], feedback: Feedback) -> None:
        self._request = request
        self._feedback = feedback
        packages = {name.partition(".")[0] for name in request["modules"].values()}
        self._encoder = Encoder(packages, {request["root"]: "<project>"})
        self._recipes = Recipes(packages)
        self._functions = Functions(request["root"], request["modules"])

    def check(self, module: Any) -> dict[str, Any]:
        entries = _registered(module) if module else _discovered(self._request["discovered"])
        inputs = self._request.get("inputs")
        self._feedback.take_hits()
        return {
            "entries": [
                {**self._facts(entry), "results": self._results(entry, inputs)}
                for entry in entries
                if inputs is None or entry["key"] in inputs
            ],
            "lists": [name for name in vars(module or object) if name.startswith("REGISTRY")],
        }

    def _facts(self, entry: dict[str, Any]) -> dict[str, Any]:
        functions = entry["functions"]
        codes = (getattr(inspect.unwrap(one), "__code__", None) for one in functions)
        return {
            **{key: entry[key] for key in ("key", "name", "kind", "where")},
            "callables": [self._recipes.attempt(one) for one in functions],
            "own": [found.key for code in codes if code and (found := self._functions.of(code))],
            "takes": _first_parameter(functions),
            "samples": [self._recipes.attempt(sample) for sample in entry["samples"]],
        }

    def _results(self, entry: dict[str, Any], inputs: Mapping[str, list[str]] | None) -> list[Any]:
        if inputs is None:
            count, patience = len(entry["samples"]), self._request["patience"]
            lines, status = in_fork(lambda: self._on_samples(entry), patience)
        else:
            given = inputs[entry["key"]]
            count, patience = len(given), GENERATED_PATIENCE
            lines, status = in_fork(lambda: self._on_generated(entry, given), patience)
        results = [json.loads(line) for line in lines]
        if len(results) < count:
            ending = "hangs" if status is None else "ends the process"
            results.append({"fault": "raises", "now": ending})
        return results

    def _on_samples(self, entry: dict[str, Any]) -> Iterator[dict[str, Any]]:
        entered: dict[str, bool] = {}
        inside: list[FrameType] = []

        def watch(frame: FrameType, event: str, _: Any) -> None:
            if event == "call" and (function := self._functions.of(frame.f_code)):
                entered[function.key] = entered.get(function.key, False) or not inside
                inside.append(frame)
            elif event == "return" and inside and inside[-1] is frame:
                inside.pop()

        for sample in entry["samples"]:
            sys.setprofile(watch)
            row = try_input(entry["kind"], entry["functions"], sample, self._encoder)
            sys.setprofile(None)
            yield {**row, "hits": self._feedback.take_hits(), "entered": entered}
            entered.clear()

    def _on_generated(self, entry: dict[str, Any], given: list[str]) -> Iterator[dict[str, Any]]:
        """Nobody vouched for these inputs, so they run behind the guard."""
        os.chdir(tempfile.mkdtemp())
        tempfile.tempdir = os.getcwd()
        sys.dont_write_bytecode = True
        Guard(os.getcwd())
        pins = Pins()
        for source in given:
            pins.step(0)
            try:
                value = eval(source, {"_ref": lookup})
            except Exception:
                yield {"fault": "refused"}
            else:
                yield try_input(entry["kind"], entry["functions"], value, self._encoder)


def _registered(module: Any) -> list[dict[str, Any]]:
    entries = []
    for name, (kind, fields) in LISTS.items():
        for item in items(module, name, ("name", *fields, "samples")):
            samples = item["samples"]
            if isinstance(samples, (str, bytes, Mapping)) or not isinstance(samples, Iterable):
                raise Mistake(item["where"], "`samples` is not a list", "Put it between [ and ].")
            functions = [item[field] for field in fields]
            more = {"kind": kind, "functions": functions, "samples": list(samples)}
            entries.append({**item, **more, "key": f"{kind} {item['name']}"})
    check_unique(entries, "key")
    return entries


def _discovered(candidates: list[dict[str, Any]]) -> list[dict[str, Any]]:
    entries = []
    for candidate in candidates:
        # One that is gone is a difference in behaviour, which another gate reports.
        with contextlib.suppress(Exception):
            functions = [lookup(target) for target in candidate["targets"]]
            entries.append({**candidate, "where": "", "functions": functions, "samples": []})
    return entries


def _first_parameter(functions: list[Any]) -> list[Any] | None:
    """Its declared type. None if any of the functions cannot be called with one argument."""
    try:
        signatures = [inspect.signature(function) for function in functions]
        for signature in signatures:
            signature.bind(None)
    except TypeError:
        return None
    except ValueError:
        return ["any"]
    first = next(iter(signatures[0].parameters.values()))
    return type_of(first.annotation, getattr(functions[0], "__module__", ""))
