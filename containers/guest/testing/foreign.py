"""The operation that runs a custom test command: one that names neither pytest nor unittest."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any
from xml.etree.ElementTree import ParseError

from .. import files, processes, workspace
from .probes import CURRENT_TEST, OUTSIDE_TESTS
from .reports import read_coverage, read_junit
from .results import FAILING, Results
from .watching import watch_run

WHOLE = "suite::command"
UNREADABLE = (OSError, ValueError, ParseError)
CANNOT_START = 127


def run(
    command: list[str],
    build_command: list[str] | None,
    overlay: dict[str, str | None],
    seconds: float,
    results: str | None,
    coverage: str | None,
    measure: list[str],
    plan: dict[str, Any],
) -> dict[str, Any]:
    """`results` and `coverage` name the reports that the command writes."""
    workspace.fresh(overlay)
    root = workspace.tree().resolve()
    environment = {**workspace.environment(), CURRENT_TEST: OUTSIDE_TESTS}
    with watch_run(plan) as journal:
        if overlay and build_command:
            # The command may only start programs that were built without the overlay.
            built = processes.run(build_command, env=environment, cwd=root, timeout=seconds)
            if built["exit"] != 0:
                return {**built, "loaded": {}}
        for name in filter(None, (results, coverage)):
            _remove_report(root, name)
        started = time.time()
        ended = processes.run(command, env=environment, cwd=root, timeout=seconds)
        answer = {**Results(journal).answer(), **ended, "seconds": time.time() - started}
        answer["finished"] = ended["exit"] not in (None, CANNOT_START)
        answer["signalled_failure"] = bool(ended["exit"])
        if results:
            _add_reported_results(answer, root, results)
        _add_exit_status(answer, has_report=bool(results))
        try:
            if coverage and measure:
                data = (root / coverage).read_bytes()
                answer["reported"] = read_coverage(data, str(root), measure)
        except UNREADABLE as error:
            answer["report_trouble"] = _why(error)
        return answer


def _remove_report(root: Path, name: str) -> None:
    """A report that came with the tree would be the patch's word, not the run's."""
    folder = (root / name).parent
    if folder.is_dir() and folder.resolve().is_relative_to(root):
        files.remove(root / name)


def _add_reported_results(answer: dict[str, Any], root: Path, report: str) -> None:
    """The report's ids replace those seen from inside, but for failures that it leaves out."""
    try:
        outcomes, messages = read_junit((root / report).read_bytes())
    except UNREADABLE as error:
        answer["finished"] = False
        answer["output"] += f"\n{report} cannot be read as JUnit XML: {_why(error)}"
        return
    if any(outcome in FAILING for outcome in outcomes.values()):
        answer.update(outcomes=outcomes, messages=messages, signalled_failure=True)
    else:
        left_out = {test: one for test, one in answer["outcomes"].items() if one in FAILING}
        answer["outcomes"] = {**outcomes, **left_out}


def _add_exit_status(answer: dict[str, Any], has_report: bool) -> None:
    """The exit status counts as one more test, unless a failed test explains it."""
    if not answer["finished"]:
        return
    if answer["exit"] == 0 and not has_report:
        answer["outcomes"][WHOLE] = "passed"
    elif answer["exit"] and not any(one in FAILING for one in answer["outcomes"].values()):
        answer["outcomes"][WHOLE] = "failed"
        answer["messages"][WHOLE] = " ".join(answer["output"].strip().splitlines()[-3:])


def _why(error: Exception) -> str:
    return "the command did not write it" if isinstance(error, OSError) else str(error)
