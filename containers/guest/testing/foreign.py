"""The operation that runs a test command which is neither pytest nor unittest."""

from __future__ import annotations

import time
from typing import Any
from xml.etree.ElementTree import ParseError

from .. import files, processes, workspace
from .reports import read_coverage, read_junit

WHOLE = "suite::command"
UNREADABLE = (OSError, ValueError, ParseError)


def run(
    command: list[str],
    overlay: dict[str, str | None],
    seconds: float,
    results: str | None,
    coverage: str | None,
    measure: list[str],
) -> dict[str, Any]:
    """`results` and `coverage` name the reports that the command writes."""
    workspace.fresh(overlay)
    root = workspace.tree().resolve()
    for name in filter(None, (results, coverage)):
        # A report that came with the tree would be the patch's word, not the run's.
        if (root / name).parent.is_dir() and (root / name).parent.resolve().is_relative_to(root):
            files.remove(root / name)
    started = time.time()
    ended = processes.run(command, env=workspace.environment(), cwd=root, timeout=seconds)
    answer = {**ended, "seconds": time.time() - started, "outcomes": {}, "messages": {}}
    answer["finished"] = ended["exit"] not in (None, 127)
    try:
        if results:
            answer["outcomes"], answer["messages"] = read_junit((root / results).read_bytes())
    except UNREADABLE as error:
        answer["finished"] = False
        answer["output"] += f"\n{results} cannot be read as JUnit XML: {_why(error)}"
    explained = {"failed", "error"}.intersection(answer["outcomes"].values())
    if answer["finished"] and not explained and (ended["exit"] or not results):
        answer["outcomes"][WHOLE] = "failed" if ended["exit"] else "passed"
        answer["messages"][WHOLE] = " ".join(ended["output"].strip().splitlines()[-3:])
    try:
        if coverage and measure:
            answer["reported"] = read_coverage((root / coverage).read_bytes(), str(root), measure)
    except UNREADABLE as error:
        answer["report_trouble"] = _why(error)
    workspace.fresh()
    return answer


def _why(error: Exception) -> str:
    return "the command did not write it" if isinstance(error, OSError) else str(error)
