"""Runs a custom test command, which is one that names neither pytest nor unittest."""

from __future__ import annotations

import time
from pathlib import Path
from xml.etree.ElementTree import ParseError

from ...protocol.testing import RunTestCommand, SuiteAnswer
from .. import files, processes, workspace
from .monitor import CURRENT_TEST, OUTSIDE_TESTS
from .reports import read_coverage, read_junit
from .results import FAILING, Results
from .watching import watch_run

WHOLE_COMMAND = "suite::command"
"""The id under which the command's exit status counts as a test."""
UNREADABLE = (OSError, ValueError, ParseError)
CANNOT_START = 127


def run_test_command(request: RunTestCommand) -> SuiteAnswer:
    workspace.fresh(request.overlay)
    root, seconds = workspace.tree().resolve(), request.seconds
    environment = {**workspace.environment(), CURRENT_TEST: OUTSIDE_TESTS}
    with watch_run(request.plan) as journal:
        if request.overlay and request.build_command:
            # Otherwise the command might start programs that were built without the overlay.
            built = processes.run(request.build_command, env=environment, cwd=root, timeout=seconds)
            if built["exit"] != 0:
                return {**Results([]).summarise(), **built, "seconds": 0}
        for name in filter(None, (request.results_report, request.coverage_report)):
            _remove_report(root, name)
        started = time.time()
        ended = processes.run(request.command, env=environment, cwd=root, timeout=seconds)
        answer: SuiteAnswer = {
            **Results(journal).summarise(),
            **ended,
            "seconds": time.time() - started,
            "finished": ended["exit"] not in (None, CANNOT_START),
            "signalled_failure": bool(ended["exit"]),
        }
        if request.results_report:
            _add_reported_results(answer, root, request.results_report)
        _add_exit_status(answer, has_report=bool(request.results_report))
        if request.coverage_report and request.measure:
            try:
                data = (root / request.coverage_report).read_bytes()
                answer["reported"] = read_coverage(data, str(root), request.measure)
            except UNREADABLE as error:
                answer["report_trouble"] = _describe_error(error)
        return answer


def _remove_report(root: Path, name: str) -> None:
    """Remove a report that came with the tree, since the patch could have written it."""
    folder = (root / name).parent
    if folder.is_dir() and folder.resolve().is_relative_to(root):
        files.remove(root / name)


def _add_reported_results(answer: SuiteAnswer, root: Path, report: str) -> None:
    """Replace the outcomes in the journal with the report's.

    If the report shows no failure, the journal's failures are kept, so that none can be hidden.
    """
    try:
        outcomes, messages = read_junit((root / report).read_bytes())
    except UNREADABLE as error:
        answer["finished"] = False
        answer["output"] += f"\n{report} cannot be read as JUnit XML: {_describe_error(error)}"
        return
    if any(outcome in FAILING for outcome in outcomes.values()):
        answer["outcomes"] = outcomes
        answer["messages"] = messages
        answer["signalled_failure"] = True
    else:
        left_out = {test: one for test, one in answer["outcomes"].items() if one in FAILING}
        answer["outcomes"] = {**outcomes, **left_out}


def _add_exit_status(answer: SuiteAnswer, has_report: bool) -> None:
    """Count the exit status as one more test, unless a failed test explains it."""
    if not answer["finished"]:
        return
    if answer["exit"] == 0 and not has_report:
        answer["outcomes"][WHOLE_COMMAND] = "passed"
    elif answer["exit"] and not any(one in FAILING for one in answer["outcomes"].values()):
        answer["outcomes"][WHOLE_COMMAND] = "failed"
        answer["messages"][WHOLE_COMMAND] = " ".join(answer["output"].strip().splitlines()[-3:])


def _describe_error(error: Exception) -> str:
    return "the command did not write it" if isinstance(error, OSError) else str(error)
