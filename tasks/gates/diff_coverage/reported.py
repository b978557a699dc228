"""Compares hunks in any language with the coverage report that a custom command wrote.

We have no parser for these languages, so patterns tell statements from comments and brackets.
"""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from patchgate.tasks.analysis.testrun import TestRun
from patchgate.tasks.analysis.testrun.result import LineCoverage
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.diff_coverage.hunk import MeasuredHunk
from patchgate.tasks.gates.diff_coverage.origins import find_origins

HEADERS = (".h", ".hh", ".hpp", ".hxx", ".pxd")
NO_STATEMENT = re.compile(r"$|//|/\*|\*( |/|$)|#|--( |-|\[|$)|[{}()\[\];, ]+$")
# A compiler reports no line of an inline function or a template that nothing uses.
SURELY_A_STATEMENT = re.compile(r"\b(return|if|for|while|switch|throw)\b.*[;{)]")
EXCLUSION = re.compile(
    r"COVR?_EXCL_|(istanbul|[cv]8) ignore|pragma: no cover|:nocov:|codeCoverageIgnore"
)
CONTINUED = re.compile(r"([,(\[=&|+*/<?.\\-])$")
CONTINUING = re.compile(r"[?:.&|+<)]")


def find_reported_hunks(
    context: GateContext, paths: list[str], run: TestRun
) -> tuple[list[MeasuredHunk], list[str]]:
    """Return the hunks, and a note on each file that could not be judged."""
    base, changes, reported = context.base.tree, context.patch.changes, run.reported or {}
    deleted = [path for path, file in changes.items() if file is None and path in base]
    hunks, unjudged = [], []
    for path, origin in find_origins(
        base, {path: changes[path] for path in paths}, deleted
    ).items():
        new = _split_lines(context.candidate.tree.escaped_text(path), path)
        old = _split_lines(base.escaped_text(origin or ""), path)
        blocks = list(_find_changed_blocks(old, new))
        nothing_ran = {
            line: LineCoverage(line, ran=False, has_untaken_branch=False)
            for block in blocks
            for line in block
        }
        if path in reported:
            coverage = {each.line: each for each in reported[path]}
            # The tool obeys a marker that the patch adds, so what it left out counts as not run.
            if _count_exclusions(new) > _count_exclusions(old):
                coverage = nothing_ran | coverage
        elif PurePosixPath(path).suffix in HEADERS and not any(
            SURELY_A_STATEMENT.search(new[line - 1]) for line in nothing_ran
        ):
            if blocks:
                unjudged.append(f"{path}: the coverage report has no line of this header")
            continue
        else:
            coverage = nothing_ran
        for block in blocks:
            starts = {_find_statement_start(line, new, coverage) for line in block}
            if statements := [coverage[line] for line in sorted(filter(None, starts))]:
                hunks.append(_make_hunk(path, [new[line - 1] for line in block], statements))
    return hunks, unjudged


def _split_lines(text: str, path: str) -> list[str]:
    if path.endswith(".py"):  # Its indentation has a meaning.
        return [line.rstrip() for line in text.split("\n")]
    return [" ".join(line.split()) for line in text.split("\n")]


def _count_exclusions(lines: list[str]) -> int:
    return sum(bool(EXCLUSION.search(line)) for line in lines)


def _find_changed_blocks(old: list[str], new: list[str]) -> Iterator[list[int]]:
    """Yield the numbers of the lines with code in each block that the patch changes."""
    for tag, _, _, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        lines = [at + 1 for at in range(start, end) if not NO_STATEMENT.match(new[at].lstrip())]
        if tag != "equal" and lines:
            yield lines


def _find_statement_start(line: int, text: list[str], lines: dict[int, LineCoverage]) -> int | None:
    """Return the reported line that this line is or continues, if there is one."""
    while line not in lines and line > 1:
        if not (CONTINUED.search(text[line - 2]) or CONTINUING.match(text[line - 1])):
            return None
        line -= 1
    return line if line in lines else None


def _make_hunk(path: str, text: list[str], statements: list[LineCoverage]) -> MeasuredHunk:
    return MeasuredHunk(
        path=path,
        symbol="",
        text=text,
        first_line=statements[0].line,
        last_line=statements[-1].line,
        body_line=statements[0].line,
        reached=any(each.ran for each in statements),
        unrun=[each.line for each in statements if not each.ran],
        untaken=[(each.line, 0) for each in statements if each.ran and each.has_untaken_branch],
    )
