"""Hypothesis's values for the slice's annotations, drawn once per baseline and seed."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any

from patchgate.containers.environment.cache import cache_path
from patchgate.core.errors import CannotJudge
from patchgate.tasks.analysis.inputs.declared_types import DeclaredType
from patchgate.tasks.analysis.inputs.recipes import Node, parse_recipe
from patchgate.tasks.context.gate_context import GateContext

EXAMPLES = 40
MAX_TYPES = 40
TIMEOUT_SECONDS = 180
NEEDS_NO_STRATEGY = ("any", "unknown", "none", "bool", "literal", "callable")


def draw_values(
    context: GateContext, types: Iterable[DeclaredType], count: int = EXAMPLES
) -> dict[str, list[Node]]:
    """Return up to `count` values for each type, under the type's key."""
    wanted = (declared.key for declared in types if declared.kind not in NEEDS_NO_STRATEGY)
    keys = list(dict.fromkeys(wanted))[:MAX_TYPES]
    inputs = [context.seed, count, version("hypothesis")]
    found = context.baseline.parts(
        "drawn", keys, inputs, lambda missing: _draw(missing, context.seed, count)
    )
    return {key: [parse_recipe(recipe) for recipe in found[key]] for key in keys}


def _draw(keys: list[str], seed: int, count: int) -> dict[str, Any]:
    storage = {"HYPOTHESIS_STORAGE_DIRECTORY": str(cache_path("hypothesis"))}
    try:
        finished = subprocess.run(
            [sys.executable, "-P", "-m", f"{__package__}.strategies"],
            input=json.dumps({"keys": keys, "seed": seed, "count": count}).encode(),
            env={**os.environ, **storage, "PYTHONHASHSEED": "0"},
            capture_output=True,
            check=True,
            timeout=TIMEOUT_SECONDS,
        )
    except subprocess.SubprocessError as error:
        raise CannotJudge(
            "inputs-not-drawn",
            f"Hypothesis could not draw inputs: {error}",
            "Run the check again. If it fails again, reinstall patchgate.",
        ) from error
    return json.loads(finished.stdout)
