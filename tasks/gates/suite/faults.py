"""Faults that a working test command must notice, in any language.

They alter numbers and strings and keep their types, so that the code still compiles. A fault that
stopped the compiler would also fail a command that ignores what its tests say.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Literal

from patchgate.core.patch.tree import File, Tree
from patchgate.core.project.file_types import is_other_code
from patchgate.core.project.layout import Layout
from patchgate.tasks.analysis.testrun.other_tests import TEST_ONLY_SUFFIXES, is_test_in_any_language

FEW_LINES = 3
SCRIPT_SUFFIXES = (".py", ".sh", ".js", ".mjs", ".cjs", ".rb", ".pl", ".lua", ".php", ".sql")
# In the other languages, single quotes hold one character or mark a lifetime.
SINGLE_QUOTED_SUFFIXES = (*SCRIPT_SUFFIXES, *TEST_ONLY_SUFFIXES, ".ts", ".tsx", ".jsx", ".f90")

# A harness's own count of failures is not an assertion. Altering it would fail any run.
ASSERTION = re.compile(
    rb"(?i)^(?!.*\b(failures|failed|fails|errors)\W*(==|!=|-eq |= ))"
    rb".*(assert|expect|check|require[(._]|should|equal|want|[=!]=| -eq | = .* ])"
)
NOT_RUN = re.compile(
    rb"\s*(#|//|/\*|\* |-- |@|(import|from|use|using|package|extern|case|set|source)\b)"
    rb"|.*(static_assert|\brequire\s*\(?['\"]|__name__|include_)"
)
REPORTING = re.compile(rb"(\bexit\b(?=[ (]+\d)|\breturn\b(?= \w+;))")
COMPARISONS = (b"==", b"!=", b" =", b"-eq", b"-ne")
NUMBER = rb"(?<![\w.$%{])\d+(?!\w)"
DOUBLE_QUOTED = rb'"(?:[^"\\\n]|\\.)+"'
SINGLE_QUOTED = rb"'(?:[^'\\\n]|\\.)+'"
# Matched only so that nothing inside is taken for a literal or a bracket.
CHARACTER_OR_EMPTY = rb"""'(?:[^'\\]|\\\w+|\\.)'|"{2,}|'{2,}"""
BOOLEANS = {b"true": b"false", b"false": b"true", b"True": b"False", b"False": b"True"}

Target = Literal["tests", "source"]


@dataclass(frozen=True)
class CommandFault:
    target: Target
    description: str
    files: dict[str, File]


def make_faults(tree: Tree, layout: Layout, *, in_python: bool = True) -> list[CommandFault]:
    """Return the most telling fault first. A later one is needed if the earlier go unnoticed."""
    code = {
        path: file
        for path, file in tree.items()
        if file.mode != "link"
        and (
            is_other_code(path)
            or path.endswith(TEST_ONLY_SUFFIXES)
            or (in_python and path.endswith(".py"))
        )
    }
    tests = [path for path in code if _holds_tests(layout, path, code[path])]
    source = [p for p in code if layout.is_product(p) and not is_test_in_any_language(layout, p)]

    def fault(
        target: Target, description: str, paths: Iterable[str], edit: Callable[[str, bytes], bytes]
    ) -> CommandFault:
        edited = {path: File(edit(path, code[path].data), code[path].mode) for path in paths}
        return CommandFault(target, description, {p: f for p, f in edited.items() if f != code[p]})

    scripts = [path for path in source if path.endswith(SCRIPT_SUFFIXES)]
    wrong_values = "the tests expect wrong values"
    faults = [
        fault("tests", wrong_values, tests, _spoil_a_few_assertions),
        fault("tests", wrong_values, tests, _spoil_every_assertion),
        fault("source", "the source holds wrong values", source, _spoil_every_line),
        fault("source", "the source files are empty", scripts, lambda path, data: b""),
    ]
    return [one for place, one in enumerate(faults) if one.files and one not in faults[:place]]


def _holds_tests(layout: Layout, path: str, file: File) -> bool:
    return is_test_in_any_language(layout, path) or b"#[test]" in file.data


def _spoil_a_few_assertions(path: str, data: bytes) -> bytes:
    return _spoil_every_assertion(path, data, FEW_LINES)


def _spoil_every_assertion(path: str, data: bytes, limit: int | None = None) -> bytes:
    lines, spoiled = data.split(b"\n"), 0
    # Rust keeps its tests at the end of the file that they test.
    start = data[: max(0, data.find(b"#[test]"))].count(b"\n")
    for place, line in enumerate(lines[start:], start):
        if spoiled != limit and ASSERTION.search(line):
            # The status with which a test reports its failure has to stay as it is.
            assertion, *rest = REPORTING.split(line, maxsplit=1)
            lines[place] = _spoil_line(path, assertion) + b"".join(rest)
            if lines[place] != line:
                spoiled += 1
    return b"\n".join(lines)


def _spoil_every_line(path: str, data: bytes) -> bytes:
    return b"\n".join(_spoil_line(path, line) for line in data.split(b"\n"))


def _spoil_line(path: str, line: bytes) -> bytes:
    """Alter the literal that is most likely to be the expected value.

    That is the one after a comparison, or else the first of those inside the fewest brackets. In
    `check(fee(10), 5, "why")`, the input lies deeper than the expected value, and the message
    follows it.
    """
    literals = list(_find_literals(line, path.endswith(SINGLE_QUOTED_SUFFIXES)))
    if not literals or NOT_RUN.match(line):
        return line
    compared = [
        one for one in literals if line[: one[1].start()].rstrip(b" -").endswith(COMPARISONS)
    ]
    _, found = min(compared or literals, key=lambda literal: literal[0])
    return line[: found.start()] + _alter_literal(found[0]) + line[found.end() :]


def _find_literals(
    line: bytes, has_single_quoted_strings: bool
) -> Iterator[tuple[int, re.Match[bytes]]]:
    """Yield each literal with the number of brackets around it."""
    kinds = [NUMBER, DOUBLE_QUOTED, rb"\b(?:%s)\b" % b"|".join(BOOLEANS)]
    kinds += [SINGLE_QUOTED] if has_single_quoted_strings else []
    pattern = rb"(?P<literal>%s)|%s|[][()]" % (b"|".join(kinds), CHARACTER_OR_EMPTY)
    depth = 0
    for token in re.finditer(pattern, line):
        if token["literal"]:
            yield depth, token
        elif token[0] in (b"(", b"["):
            depth += 1
        elif token[0] in (b")", b"]"):
            depth -= 1


def _alter_literal(literal: bytes) -> bytes:
    if literal.isdigit():
        # Turning 255 into 254, and not 256, keeps a number within its type.
        return literal[:-1] + bytes([literal[-1] ^ 1])
    return BOOLEANS.get(literal) or literal[:1] + b"x" + literal[1:]
