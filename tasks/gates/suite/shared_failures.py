"""Compares the ways in which one test fails on the two sides."""

import re
from difflib import SequenceMatcher

from patchgate.tasks.analysis.testrun import TestRun
from patchgate.tasks.context.gate_context import GateContext

EXCEPTION = re.compile(r"(?:[\w<>]+\.)*(_*[A-Z]\w*)(?::|$)")
NO_NETWORK = re.compile(
    r"failure in name resolution|Name or service not known|Network is unreachable"
)


def find_new_offline_failures(
    context: GateContext, base: TestRun, run: TestRun, new_tests: list[str]
) -> set[str]:
    """Return the new tests that fail for want of a network, if the project's old tests do too.

    Where no old test needs one, it is likelier that a mock no longer holds the call back. An error
    that the patch's files spell out comes from a mock.
    """
    if run.runner == "command" or not any(map(NO_NETWORK.search, base.messages.values())):
        return set()
    errors = {test: NO_NETWORK.search(run.messages.get(test, "")) for test in new_tests}
    files = [file.data for file in context.patch.changes.values() if file]
    return {
        test
        for test, error in errors.items()
        if error and not any(error[0].encode() in data for data in files)
    }


def describe_worsening(
    context: GateContext, base: TestRun, run: TestRun, old: str, test: str
) -> str | None:
    """Say how the failure got worse. Return None if the test fails as before, or gets further.

    Messages are not compared, since they hold times, addresses and the names of local variables.
    """
    before, now = base.outcomes[old], run.outcomes[test]
    if before != now:
        return "now outside the test's own code" if now == "error" else None
    old_line, line = _map_line_to_candidate(context, base, old, test), run.failure_lines.get(test)
    if old_line and line and old_line != line:
        return "now at an earlier line" if line < old_line else None
    was, is_now = _find_exception(base, old), _find_exception(run, test)
    return "with another exception" if was and is_now and was != is_now else None


def _map_line_to_candidate(context: GateContext, base: TestRun, old: str, test: str) -> int | None:
    """Return where the base's failing line is now, or None if the patch edits it."""
    line = base.failure_lines.get(old)
    old_file = context.base.tree.get(old.partition("::")[0])
    new_file = context.candidate.tree.get(test.partition("::")[0])
    if not (line and old_file and new_file):
        return None
    if old_file.data == new_file.data:
        return line
    matcher = SequenceMatcher(
        None, old_file.data.splitlines(), new_file.data.splitlines(), autojunk=False
    )
    for old_start, new_start, size in matcher.get_matching_blocks():
        if old_start < line <= old_start + size:
            return line - old_start + new_start
    return None


def _find_exception(run: TestRun, test: str) -> str | None:
    first_line = run.messages.get(test, "").partition("\n")[0]
    if first_line.startswith("assert "):
        return "AssertionError"
    found = EXCEPTION.match(first_line)
    return found[1] if found else None
