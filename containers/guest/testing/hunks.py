"""Compares each changed hunk with the arcs that the suite took."""

from __future__ import annotations

import ast
import base64
import contextlib
import warnings
from collections.abc import Sequence
from importlib.util import decode_source

from coverage.exceptions import CoverageException
from coverage.parser import PythonParser

from ...protocol.testing import Arc, ChangedFile, HunkCoverage, HunksAnswer
from .exclusions import Exclusions
from .statements import ComparedStatement, Definition, find_changed_runs, list_removed
from .unrunnable import Unrunnable, find_never_reached_lines

UNREADABLE = (SyntaxError, ValueError, RecursionError, CoverageException)


def measure_hunks(files: dict[str, ChangedFile], config_files: dict[str, str]) -> HunksAnswer:
    exclusions = Exclusions(config_files)
    answer: HunksAnswer = {"hunks": [], "omitted": [], "unreadable": {}}
    texts, runs = {}, {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        moved = _list_removed_everywhere(files)
        for path, sides in files.items():
            try:
                old, new = _decode(sides["old"]), _decode(sides["new"])
                runs[path] = find_changed_runs(old, new, moved)
            except UNREADABLE as error:
                answer["unreadable"][path] = str(error)
            else:
                texts[path] = old, new
        for path, text in exclusions.remove_new_pragmas(texts).items():
            if runs[path] and exclusions.omits(path):
                answer["omitted"].append(path)
            elif runs[path]:
                try:
                    file = MeasuredFile(path, text, exclusions, files[path]["arcs"])
                except UNREADABLE as error:
                    answer["unreadable"][path] = str(error)
                else:
                    answer["hunks"].extend(filter(None, map(file.measure_hunk, runs[path])))
    return answer


def _list_removed_everywhere(files: dict[str, ChangedFile]) -> list[Definition]:
    removed = []
    for sides in files.values():
        with contextlib.suppress(*UNREADABLE):  # The file is reported when it is measured.
            removed += list_removed(_decode(sides["old"]), _decode(sides["new"]))
    return removed


def _decode(encoded: str) -> str:
    try:
        return decode_source(base64.b64decode(encoded))
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"line {line} is not {error.encoding.upper()}; save it as that") from None


class MeasuredFile:
    def __init__(self, path: str, text: str, exclusions: Exclusions, arcs: Sequence[Arc]) -> None:
        self._path = path
        self._source = text.split("\n")
        self._parser = parser = PythonParser(text=text, exclude=exclusions.lines)
        parser.parse_source()
        tree = ast.parse(text)
        unrunnable = Unrunnable(tree, {line for arc in arcs for line in arc})
        unrunnable.lines |= find_never_reached_lines(tree)
        self._measured = parser.statements - unrunnable.lines
        self._exits: dict[int, list[int]] = {}
        for start, end in sorted(parser.arcs()):
            if end not in parser.excluded and end not in unrunnable.lines:
                self._exits.setdefault(start, []).append(end)
        self._one_way = parser.first_lines(parser.lines_matching(exclusions.branches))
        self._one_way |= unrunnable.one_way
        self._ran = parser.translate_lines({line for arc in arcs for line in arc if line > 0})
        self._taken = parser.translate_arcs([(start, end) for start, end in arcs])
        self._uncalled = _find_uncalled_one_liners(text, arcs)

    def measure_hunk(self, run: list[ComparedStatement]) -> HunkCoverage | None:
        """Return how much of the hunk ran, or None if nothing in it is executable."""
        starts = {statement: self._parser.first_line(statement.first) for statement in run}
        run = [statement for statement in run if starts[statement] in self._measured]
        if not run:
            return None
        body = [statement for statement in run if not statement.defines] or run
        unrun = {starts[one] for one in run if not self._has_run(one, starts[one])}
        lines = sorted({starts[statement] for statement in run})
        spans = (self._source[one.first - 1 : one.last] for one in run)
        return {
            "path": self._path,
            "symbol": run[0].scope,
            "text": [line.strip() for span in spans for line in span],
            "first_line": lines[0],
            "last_line": max(statement.last for statement in run),
            "body_line": starts[body[0]],
            "reached": any(starts[statement] not in unrun for statement in body),
            "unrun": sorted(unrun),
            "untaken": [
                arc
                for line in lines
                if line not in unrun
                for arc in self._find_untaken_branches(line)
            ],
        }

    def _has_run(self, statement: ComparedStatement, line: int) -> bool:
        return line in self._ran and (statement.defines or statement.first not in self._uncalled)

    def _find_untaken_branches(self, line: int) -> list[tuple[int, int]]:
        ends = self._exits.get(line, [])
        if len(ends) < 2 or line in self._one_way:
            return []
        return [(line, end) for end in ends if (line, end) not in self._taken]


def _find_uncalled_one_liners(text: str, arcs: Sequence[Arc]) -> set[int]:
    """Return the lines of one-line functions that were never called.

    Defining `def f(): return 1` runs its only line, so only an arc that enters it shows a call.
    """
    entered = {-start for start, _ in arcs if start < 0}
    return {
        node.lineno
        for node in ast.walk(ast.parse(text))
        if isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef))
        and node.body[0].lineno == node.lineno
        and min(part.lineno for part in (node, *node.decorator_list)) not in entered
    }
