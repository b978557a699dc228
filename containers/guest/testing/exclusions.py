"""Knows what the base keeps out of coverage. Exclusions that the patch adds do not count."""

from __future__ import annotations

import io
import os
import re
import tempfile
import tokenize
import warnings
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate
from pathlib import Path
from typing import Any

import coverage
from coverage.exceptions import CoverageException
from coverage.files import GlobMatcher

SIMILAR_ENOUGH = 0.6
# No test can run these, whichever version of coverage the project has.
FOR_TYPE_CHECKERS = [
    r"^[ \t]*if (\w+\.)?TYPE_CHECKING:",
    r"^[ \t]*((async )?def .*:[ \t]*)?\.\.\.[ \t]*$",
]
TEXT_TOKENS = ("STRING", "FSTRING_MIDDLE", "TSTRING_MIDDLE")


class Exclusions:
    def __init__(self, config_files: dict[str, str]) -> None:
        option = _load_settings(config_files).get_option
        self.lines = _join_patterns(option("report:exclude_lines"), FOR_TYPE_CHECKERS)
        self.branches = _join_patterns(
            option("report:partial_branches"), option("report:partial_branches_always")
        )
        omitted = _concatenate(option("run:omit"), option("report:omit"))
        self._omitted = GlobMatcher([_anchor_at_root(glob) for glob in omitted])

    def omits(self, path: str) -> bool:
        return self._omitted.match(f"/{path}")

    def remove_new_pragmas(self, texts: dict[str, tuple[str, str]]) -> dict[str, str]:
        """Return each file's new text, without the exclusions that the patch added.

        `texts` has the old and new text of each file. A pragma stays if it moved with its line, or
        if its line was only edited.
        """
        marked = {path: pair for path, pair in texts.items() if any(map(self._has_pragma, pair))}
        diffs = {path: _LineDiff(*pair) for path, pair in marked.items()}
        inherited = [
            line
            for diff in diffs.values()
            for line in diff.list_removed_lines()
            if self._has_pragma(line)
        ]
        return {
            path: self._disarm(new, diffs[path].added, inherited) if path in diffs else new
            for path, (_, new) in texts.items()
        }

    def _matches(self, text: str) -> Iterator[re.Match[str]]:
        for pattern in (self.lines, self.branches):
            yield from re.finditer(pattern, text, re.MULTILINE)

    def _has_pragma(self, text: str) -> bool:
        return any(self._matches(text))

    def _disarm(self, text: str, added: set[int], inherited: list[str]) -> str:
        """Blank out the pragmas in added comments and strings, and keep every position."""
        spans = [match.span() for match in self._matches(text)]
        lines = text.split("\n")
        offsets = [0, 0, *accumulate(len(line) + 1 for line in lines)]
        letters = list(text)
        for token in tokenize.generate_tokens(io.StringIO(text).readline):
            if added.isdisjoint(range(token.start[0], token.end[0] + 1)):
                continue
            start, stop = (offsets[row] + column for row, column in (token.start, token.end))
            if token.type == tokenize.COMMENT:
                takes_part = any(left < stop and start < right - 1 for left, right in spans)
                if takes_part and not _take_inherited(inherited, lines[token.start[0] - 1]):
                    letters[start:stop] = " " * (stop - start)
            elif tokenize.tok_name[token.type] in TEXT_TOKENS:
                for left, right in spans:
                    if start <= left and right <= stop:
                        letters[left:right] = re.sub(r"[\w#]", "_", text[left:right])
        return "".join(letters)


class _LineDiff:
    def __init__(self, old_text: str, new_text: str) -> None:
        old, new = ([line.strip() for line in text.split("\n")] for text in (old_text, new_text))
        edits = [
            edit for edit in SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"
        ]
        self.added = {index + 1 for *_, start, stop in edits for index in range(start, stop)}
        self._removed = [line for _, start, stop, *_ in edits for line in old[start:stop]]
        self._added_text = {new[number - 1] for number in self.added} - {""}

    def list_removed_lines(self) -> list[str]:
        """Leave out lines that only lost their comment. Such a pragma went to some other code."""
        return [line for line in self._removed if _strip_comment(line) not in self._added_text]


def _strip_comment(line: str) -> str:
    return line.partition("#")[0].strip()


def _take_inherited(inherited: list[str], line: str) -> bool:
    """Use up a removed line with the same pragma on similar code, if there is one."""
    for old in inherited:
        same_comment = old.partition("#")[2].split() == line.partition("#")[2].split()
        if (
            same_comment
            and SequenceMatcher(None, _strip_comment(old), _strip_comment(line)).ratio()
            > SIMILAR_ENOUGH
        ):
            inherited.remove(old)
            return True
    return False


def _load_settings(files: dict[str, str]) -> coverage.Coverage:
    """Read the coverage settings. That imports none of the plugins that they name."""
    before = os.getcwd()
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for name, text in files.items():
            Path(folder, name).write_text(text, encoding="utf-8")
        os.chdir(folder)
        try:
            return coverage.Coverage(data_file=None)
        except CoverageException:
            return coverage.Coverage(data_file=None, config_file=False)
        finally:
            os.chdir(before)


def _concatenate(*lists: Any) -> list[str]:
    return [item for items in lists for item in items or ()]


def _join_patterns(*lists: Any) -> str:
    return "|".join(f"(?:{pattern})" for pattern in _concatenate(*lists)) or "(?!)"


def _anchor_at_root(glob: str) -> str:
    return glob if glob.startswith(("*", "?")) else f"/{os.path.normpath(glob)}"
