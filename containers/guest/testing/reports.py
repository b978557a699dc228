"""Reads what other languages' tools write: JUnit XML, LCOV and Cobertura."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from xml.etree import ElementTree

from ...protocol.testing import ReportedLine

OUTCOMES = {
    "failure": "failed",
    "error": "error",
    "skipped": "skipped",
    # Surefire and nextest write these for a test that passed only when it was tried again.
    "flakyFailure": "failed",
    "flakyError": "error",
}
_LineRecord = tuple[str, int, bool, bool]
"""A file and line, whether it ran, and whether it has a branch that was not taken."""


def read_junit(data: bytes) -> tuple[dict[str, str], dict[str, str]]:
    """Return the outcomes and the messages, each by test id."""
    outcomes: dict[str, str] = {}
    messages = {}
    for case in ElementTree.fromstring(data).iter("testcase"):
        test = name = f"{case.get('classname') or case.get('file') or 'tests'}::{case.get('name')}"
        number = 1
        while test in outcomes:
            number += 1
            test = f"{name}[{number}]"
        mark = next((child for child in case if child.tag in OUTCOMES), None)
        not_run = case.get("status") in ("notrun", "disabled")
        if not_run:
            outcomes[test] = "skipped"
        else:
            outcomes[test] = "passed" if mark is None else OUTCOMES[mark.tag]
        if mark is not None:
            messages[test] = (mark.get("message") or mark.text or "")[:1000]
    return outcomes, messages


def read_coverage(data: bytes, root: str, wanted: list[str]) -> dict[str, list[ReportedLine]]:
    """Return the lines of each wanted file that the report has."""
    text = data.decode("utf-8-sig", "replace").lstrip()
    if not (text.startswith("<") or re.search(r"(?m)^SF:", text)):
        raise ValueError("it is neither LCOV nor Cobertura")
    found: dict[str, dict[int, ReportedLine]] = {}
    places: dict[str, str | None] = {}
    for name, line, ran, untaken in (
        _read_cobertura(data, root) if text[0] == "<" else _read_lcov(text)
    ):
        if name not in places:
            places[name] = _locate_in_tree(name, root, wanted)
        if path := places[name]:
            # A header or template is listed once for each unit that uses it. Its line ran if it
            # ran in any unit, and its branches are all taken if they are in any unit.
            lines = found.setdefault(path, {})
            _, ran_before, untaken_before = lines.get(line, (line, False, True))
            lines[line] = (line, ran_before or ran, untaken_before and (untaken or not ran))
    return {path: sorted(lines.values()) for path, lines in found.items()}


def _locate_in_tree(name: str, root: str, wanted: list[str]) -> str | None:
    """Return the wanted file that a report means. Its paths may start from some other folder."""
    path = os.path.relpath(os.path.join(root, name), root)
    if os.path.exists(os.path.join(root, path)):
        return path if path in wanted else None
    tail = re.sub(r"^(\.\./)+", "", path)
    ending_alike = [
        one for one in wanted if f"/{one}".endswith(f"/{tail}") or tail.endswith(f"/{one}")
    ]
    return ending_alike[0] if len(ending_alike) == 1 else None


def _read_lcov(text: str) -> Iterator[_LineRecord]:
    for record in text.split("end_of_record"):
        if source := re.search(r"(?m)^SF:(.*)", record):
            # A block marked "e" is an exception's edge, which the compiler adds to every call.
            untaken = set(re.findall(r"(?m)^BRDA:(\d+),(?!e).*,(?:-|0)\s*$", record))
            for line, hits in re.findall(r"(?m)^DA:(\d+),([^,\s]+)", record):
                yield source[1].strip(), int(line), float(hits) > 0, line in untaken


def _read_cobertura(data: bytes, root: str) -> Iterator[_LineRecord]:
    document = ElementTree.fromstring(data)
    folders = [(source.text or "").strip() for source in document.iter("source")]
    for unit in document.iter("class"):
        name = unit.get("filename", "")
        places = (os.path.join(root, folder, name) for folder in folders)
        name = next(filter(os.path.exists, places), name)
        for line in unit.findall("lines/line"):
            untaken = not line.get("condition-coverage", "100%").startswith("100")
            yield name, int(line.get("number", "")), float(line.get("hits", "")) > 0, untaken
