"""Fills in the tox environments that a workflow takes from its matrix.

`tox -e ${{ matrix.env }}` could otherwise run any environment, such as one that only developers
use to run pre-commit.
"""

import re
from typing import Any

from patchgate.core.project.ci.parts import get_table

CHOICE = re.compile(r"(\btox\b[^\n;&|]* -e +)\$\{\{ *matrix\.([\w-]+) *\}\}(?=\s|$)")
PLAIN_NAMES = re.compile(r"[\w.,-]+")


def fill_in_environments(script: str, workflow: Any) -> str:
    def fill_in(choice: re.Match[str]) -> str:
        values = _list_values(workflow, choice[2])
        is_known = all(isinstance(one, str) and PLAIN_NAMES.fullmatch(one) for one in values)
        return choice[1] + ",".join(values) if values and is_known else choice[0]

    return CHOICE.sub(fill_in, script) if "matrix." in script else script


def _list_values(workflow: Any, key: str) -> list[Any]:
    """Return the key's values in all jobs, which may share steps, or none if any is computed."""
    values = []
    for job in get_table(workflow, "jobs").values():
        strategy = get_table(job).get("strategy", {})
        matrix = strategy.get("matrix", {}) if isinstance(strategy, dict) else None
        if not isinstance(matrix, dict):
            return []
        listed, added = matrix.get(key, []), matrix.get("include", [])
        if not (isinstance(listed, list) and isinstance(added, list)):
            return []
        if not all(isinstance(row, dict) for row in added):
            return []
        values += [*listed, *(row[key] for row in added if key in row)]
    return values
