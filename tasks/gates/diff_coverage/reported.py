"""Hunks in any language, held against the coverage report that the team's test command wrote."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from pathlib import PurePosixPath

from patchgate.tasks.analysis.testrun import TestRun
from patchgate.tasks.context.gate_context import GateContext
from patchgate.tasks.gates.diff_coverage.hunk import Hunk
from patchgate.tasks.gates.diff_coverage.origins import origins

HEADERS = (".h", ".hh", ".hpp", ".hxx", ".pxd")
NO_STATEMENT = re.compile(r"$|//|/\*|\*( |/|$)|#|--( |-|\[|$)|[{}()\[\];, ]+$")
# A compiler reports no line of an inline function or a template that nothing uses.
SURELY_A_STATEMENT = re.compile(r"\b(return|if|for|while|switch|throw)\b.*[;{)]")
EXCLUSION = re.compile(
    r"COVR?_EXCL_|(istanbul|[cv]8) ignore|pragma: no cover|:nocov:|codeCoverageIgnore"
)
CONTINUED = re.compile(r"([,(\[=&|+*/<?.\\-])$")
CONTINUING = re.compile(r"[?:.&|+<)]")


def reported_hunks(
    context: GateContext, paths: list[str], run: TestRun
) -> tuple[list[Hunk], list[str]]:
    """Also returns what could not be judged."""
    base, changes, reported = context.base.tree, context.patch.changes, run.reported or {}
    deleted = [path for path, file in changes.items() if file is None and path in base]
    hunks, unjudged = [], []
    for path, origin in origins(base, {path: changes[path] for path in paths}, deleted).items():
        new = _lines(context.candidate.tree.escaped_text(path), path)
        old = _lines(base.escaped_text(origin or ""), path)
        runs = list(_changed_runs(old, new))
        unrun = {line: (False, False) for some in runs for line in some}
        if path in reported:
            lines = {line: (ran, untaken) for line, ran, untaken in reported[path]}
            # The tool obeys a marker that the patch adds, so what it left out counts as not run.
            lines = unrun | lines if _exclusions(new) > _exclusions(old) else lines
        elif PurePosixPath(path).suffix in HEADERS and not any(
            SURELY_A_STATEMENT.search(new[line - 1]) for line in unrun
        ):
            unjudged += [f"{path}: the coverage report has no line of this header"] * bool(runs)
            continue
        else:
            lines = unrun
        for some in runs:
            if counted := sorted({at for line in some if (at := _statement_of(line, new, lines))}):
                hunks.append(_hunk(path, [new[line - 1] for line in some], counted, lines))
    return hunks, unjudged


def _lines(text: str, path: str) -> list[str]:
    if path.endswith(".py"):  # Its indentation has a meaning.
        return [line.rstrip() for line in text.split("\n")]
    return [" ".join(line.split()) for line in text.split("\n")]


def _exclusions(lines: list[str]) -> int:
    return sum(bool(EXCLUSION.search(line)) for line in lines)


def _changed_runs(old: list[str], new: list[str]) -> Iterator[list[int]]:
    for tag, _, _, start, end in SequenceMatcher(None, old, new, autojunk=False).get_opcodes():
        lines = [at + 1 for at in range(start, end) if not NO_STATEMENT.match(new[at].lstrip())]
        if tag != "equal" and lines:
            yield lines


def _statement_of(line: int, text: list[str], lines: dict[int, tuple[bool, bool]]) -> int | None:
    while line not in lines and line > 1:
        if not (CONTINUED.search(text[line - 2]) or CONTINUING.match(text[line - 1])):
            return None
        line -= 1
    return line if line in lines else None


def _hunk(path: str, text: list[str], counted: list[int], lines: dict[int, tuple]) -> Hunk:
    return Hunk(
        path=path,
        symbol="",
        text=text,
        first_line=counted[0],
        last_line=counted[-1],
        body_line=counted[0],
        reached=any(lines[line][0] for line in counted),
        unrun=[line for line in counted if not lines[line][0]],
        untaken=[(line, 0) for line in counted if all(lines[line])],
    )
