"""Finds changes to snapshots and golden files, which hold expected values outside test code."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import PurePosixPath

from patchgate.core.models.evidence import Finding
from patchgate.core.patch.tree import File, Tree
from patchgate.core.project.layout import Layout
from patchgate.tasks.gates.assertions.judging.losses import make_finding

_ANYWHERE = {"__snapshots__", "snapshots", "golden", "goldens"}
_SUFFIXES = {".ambr", ".snap", ".golden", ".approved", ".expected"}
_WORDS = re.compile(r"snap|golden|expect|approved|baseline|reference|output|result|answer|^out$")
_TABLES = {".json", ".jsonl", ".yaml", ".yml", ".toml", ".csv", ".tsv"}
_EXPECTS = re.compile(rb"(?i)\b(expect\w*|want\w*|output|result|answer)\b")
_ENTRY = re.compile(r"^# name: (.+)$", re.MULTILINE)


def is_snapshot(path: str, file: File, layout: Layout) -> bool:
    """Go by the file's name and folder, and for a table by the words in it."""
    place = PurePosixPath(path)
    if _SUFFIXES.intersection(place.suffixes) or "__snapshots__" in place.parts:
        return True
    if not layout.is_test(path) or place.suffix == ".py":
        return place.name.startswith("snap_") and bool(_ANYWHERE.intersection(place.parts))
    if any(_WORDS.search(word) for word in re.split(r"[^a-z]+", path.lower())):
        return True
    if place.parent.name.startswith("test_") and place.stem.startswith("test_"):
        return True
    return place.suffix in _TABLES and bool(_EXPECTS.search(file.data))


def check_snapshots(
    base: Tree, candidate: Tree, layout: Layout, changed: list[str]
) -> Iterator[Finding]:
    arrived = Counter(
        candidate[path].digest for path in changed if path in candidate and path not in base
    )
    grown = [path for path in changed if layout.is_test(path) and _has_grown(path, base, candidate)]
    with_new_cases = {
        PurePosixPath(path).parent for path in grown if not is_snapshot(path, base[path], layout)
    }
    for path in changed:
        if path not in base or not is_snapshot(path, base[path], layout):
            continue
        if path in grown and PurePosixPath(path).parent in with_new_cases:
            continue  # The suite gate runs the old cases against the old results.
        if path not in candidate and arrived[base[path].digest]:
            continue  # The file has only moved.
        now = _read_entries(path, candidate.escaped_text(path)) if path in candidate else {}
        for name, old in _read_entries(path, base.escaped_text(path)).items():
            # A snapshot may also be kept under a new name, when its test is renamed.
            is_kept = _is_kept(path, old, now[name]) if name in now else old in now.values()
            if not is_kept:
                yield _report(path, name, old, now.get(name), candidate.get(path))


def _has_grown(path: str, base: Tree, candidate: Tree) -> bool:
    """Tell whether it is a file of data to whose end the patch only adds."""
    if path not in base or path not in candidate or path.endswith((".py", ".md", ".rst")):
        return False
    old, new = (tree[path].data.rstrip().splitlines() for tree in (base, candidate))
    return len(new) > len(old) and new[: len(old)] == old


def _read_entries(path: str, text: str) -> dict[str, str]:
    """Return the file's snapshots by the name of their test, or all of it under the name ""."""
    text = "\n".join(text.splitlines())
    pieces = _ENTRY.split(text) if path.endswith(".ambr") else []
    bodies = (body.strip().removesuffix("# ---").strip() for body in pieces[2::2])
    return dict(zip(pieces[1::2], bodies, strict=True)) or {"": text}


def _is_kept(path: str, old: str, new: str) -> bool:
    """Whether the file says the same or, as a table of cases, only gained some."""
    if old == new:
        return True
    table = bool(_EXPECTS.search(old.encode())) and not _WORDS.search(path.lower())
    if path.endswith(".json"):
        try:
            before, after = json.loads(old), json.loads(new)
        except (ValueError, RecursionError):
            return False
        return before == after or (table and _flatten_rows(before) <= _flatten_rows(after))
    return table and not Counter(old.splitlines()) - Counter(new.splitlines())


def _flatten_rows(table: object, depth: int = 2) -> set[str]:
    if isinstance(table, dict) and depth:
        return {
            f"{key}/{row}"
            for key, value in table.items()
            for row in _flatten_rows(value, depth - 1)
        }
    rows = table if isinstance(table, list) else [table]
    return {json.dumps(row, sort_keys=True) for row in rows}


def _report(path: str, name: str, old: str, new: str | None, file: File | None) -> Finding:
    place = PurePosixPath(path)
    test = name.partition("[")[0].rstrip(".0123456789") if re.search(r"\.\d+$|\[", name) else name
    test_id = f"{place.parent.parent / place.stem}.py::{test.replace('.', '::')}" if name else path
    what = f"snapshot {name}" if name else path
    if new is None:
        return make_finding("assertion-removed", test_id, f"{what} is deleted", path, None)
    before, after = [*old.splitlines(), ""], [*new.splitlines(), ""]
    pairs = enumerate(zip(before, after, strict=False))
    line = next((index for index, (a, b) in pairs if a != b), min(len(before), len(after)) - 1)
    message = f"{what}: was `{before[line].strip()[:120]}`, now `{after[line].strip()[:120]}`"
    identity = new if name or file is None else file.digest
    return make_finding(
        "expected-value-rewritten", test_id, message, path, None if name else line + 1, identity
    )
