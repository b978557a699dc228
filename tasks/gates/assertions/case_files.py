"""Finds rows that a patch deletes from data files of test cases, such as `cases.csv`."""

import json
import re
from collections import Counter
from collections.abc import Iterator

from patchgate.core.models.evidence import Finding
from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout
from patchgate.tasks.gates.assertions.judging.losses import make_finding
from patchgate.tasks.gates.assertions.snapshots import is_snapshot

SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".txt")
# A folder named `cases` usually holds one case in each file, and not rows of them.
NAMES_CASES = re.compile(r"(?<![a-z])(test)?(cases[^a-z/][^/]*$|vectors(?![a-z]))", re.IGNORECASE)


def check_case_files(
    base: Tree, candidate: Tree, layout: Layout, changed: list[str]
) -> Iterator[Finding]:
    """A row may move to another file. Rewritten rows are left to the suite gate."""
    paths = [path for path in changed if _holds_cases(path, layout)]
    kept = Counter(row for path in paths for row in _read_rows(candidate, path))
    for path in paths:
        if path not in base or is_snapshot(path, base[path], layout):
            continue
        before, after = _read_rows(base, path), _read_rows(candidate, path)
        gone = list(Counter(before) - kept)
        if gone and len(after) < len(before):
            message = f"{path} had {len(before)} rows and now has {len(after)}"
            yield make_finding(
                "row-deleted", path, f"{message}, without `{gone[0][:120]}`", path, None, gone
            )


def _holds_cases(path: str, layout: Layout) -> bool:
    return path.endswith(SUFFIXES) and layout.is_test(path) and bool(NAMES_CASES.search(path))


def _read_rows(tree: Tree, path: str) -> list[str]:
    text = tree.escaped_text(path)
    if not path.endswith(".json"):
        lines = (line.strip() for line in text.splitlines())
        return [line for line in lines if line and not line.startswith("#")]
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        return []
    tables = document.values() if isinstance(document, dict) else [document]
    rows = (row for table in tables for row in (table if isinstance(table, list) else [table]))
    return [json.dumps(row, sort_keys=True) for row in rows]
