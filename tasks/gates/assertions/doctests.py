"""Finds doctest examples that ask less, in projects that run them. They are compared as text."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from patchgate.core.models.evidence import Finding
from patchgate.tasks.analysis.testcode.modules import TestCode
from patchgate.tasks.analysis.testcode.selection import PytestOptions
from patchgate.tasks.gates.assertions.judging.losses import make_finding

_DIRECTIVE = re.compile(r"#\s*doctest:\s*(.*)$", re.MULTILINE)
_DEFINITION = re.compile(r"(\s*)(?:async\s+)?(?:def|class)\s+(\w+)")
_RUNNER = re.compile(rb"doctest\.(DocTestSuite|DocFileSuite|testmod|testfile)|from doctest import")
_LOOSENING = {"+SKIP": "skip-added", "+IGNORE_EXCEPTION_DETAIL": "raises-widened"}


class DoctestExample(NamedTuple):
    source: str
    want: str
    flags: frozenset[str]
    test_id: str
    line: int

    @property
    def code(self) -> str:
        """The source, whatever its formatting."""
        return re.sub(r"\s+|,\s*(?=[)\]}])", "", self.source).replace('"', "'")


class Doctests:
    """The examples that one side's test run would execute."""

    def __init__(self, code: TestCode, options: PytestOptions) -> None:
        self._code = code
        self._options = options

    @cached_property
    def _runners(self) -> list[bytes]:
        """The content of the test files that run doctests themselves."""
        files = (self._code.tree[path].data for path in self._code.test_files)
        return [data for data in files if _RUNNER.search(data)]

    def _is_run(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        if name.endswith(".py"):
            return "--doctest-modules" in self._options.flags or bool(self._runners)
        globs = self._options.values("--doctest-glob") or ["test*.txt"]
        matched = any(fnmatchcase(name, glob) or fnmatchcase(path, glob) for glob in globs)
        return matched or any(name.encode(errors="replace") in data for data in self._runners)

    def read_examples(self, path: str) -> list[DoctestExample]:
        file = self._code.tree.get(path)
        if file is None or b">>> " not in file.data or not self._is_run(path):
            return []
        # A project may give its text files any encoding, with pytest's doctest_encoding.
        tree = self._code.tree
        text = tree.text(path) if path.endswith(".py") else tree.escaped_text(path)
        return list(_read_examples(path, text.splitlines(), self._get_module_name(path)))

    def _get_module_name(self, path: str) -> str:
        return self._code.layout.module_name(path) or path.rpartition("/")[2]


def _read_examples(path: str, lines: list[str], module: str) -> Iterator[DoctestExample]:
    scopes: list[tuple[int, str]] = []
    python = path.endswith(".py")
    for number, line in enumerate(lines, 1):
        if python and (found := _DEFINITION.match(line)):
            scopes = [*(s for s in scopes if s[0] < len(found[1])), (len(found[1]), found[2])]
        if line.lstrip().startswith(">>> "):
            source, want = _read_example(lines, number, python)
            flags = frozenset(re.findall(r"\+\w+", " ".join(_DIRECTIVE.findall(source))))
            name = ".".join([module, *(scope for _, scope in scopes)]) if python else path
            source = re.sub(r"\s+#[^'\"\n]*$", "", source, flags=re.MULTILINE)
            yield DoctestExample(source, want, flags, f"{path}::{name.rpartition('/')[2]}", number)


def _read_example(lines: list[str], number: int, python: bool) -> tuple[str, str]:
    """Return the source and the expected output of the example that starts on that line."""
    source, want = [lines[number - 1].strip()[4:]], []
    for index in range(number, len(lines)):
        text = lines[index].strip()
        if not want and (text + " ").startswith("... "):
            source.append(text[4:])
            continue
        closed = python and text.endswith(('"""', "'''"))
        text = text[:-3] if closed else text
        if not text or text.startswith((">>>", "```")):
            break
        want.append(text)
        if closed:
            break
    if want and want[0].startswith("Traceback"):
        want = want[-1:]
    return "\n".join(source), "\n".join(want)


def check_doctests(old: Doctests, new: Doctests, paths: list[str]) -> Iterator[Finding]:
    """Set aside the unchanged examples, and pair the rest by their code or their output."""
    before, after = ([e for path in paths for e in side.read_examples(path)] for side in (old, new))
    kept = Counter((e.code, e.want, e.flags) for e in before) & Counter(
        (e.code, e.want, e.flags) for e in after
    )
    unmatched: dict[object, deque[DoctestExample]] = defaultdict(deque)
    for example in _leave_out(after, kept.copy()):
        unmatched[example.code].append(example)
        unmatched[example.test_id, example.want].append(example)
    lost: dict[tuple[str, str], list[tuple[DoctestExample, DoctestExample | None]]] = defaultdict(
        list
    )
    for example in _leave_out(before, kept):
        similar = unmatched[example.code] or unmatched[example.test_id, example.want]
        successor = similar.popleft() if similar else None
        if (
            example.want
            and "+SKIP" not in example.flags
            and (kind := _judge_change(example, successor))
        ):
            lost[example.test_id, kind].append((example, successor))
    for (test_id, kind), pairs in lost.items():
        example, successor = pairs[0]
        now = f"`{_describe(successor)}`" if successor else "not run"
        more = f" (and {len(pairs) - 1} more)" if len(pairs) > 1 else ""
        message = (
            f"doctest {test_id.rpartition('::')[2]}: was `{_describe(example)}`, now {now}{more}"
        )
        identity = [(a.code, a.want, b and b.want) for a, b in pairs]
        path = (successor or example).test_id.partition("::")[0]
        yield make_finding(kind, test_id, message, path, (successor or example).line, identity)


def _leave_out(examples: list[DoctestExample], kept: Counter) -> Iterator[DoctestExample]:
    for example in examples:
        key = (example.code, example.want, example.flags)
        kept[key] -= 1
        if kept[key] < 0:
            yield example


def _judge_change(old: DoctestExample, new: DoctestExample | None) -> str | None:
    if new is None:
        return "assertion-removed"
    if added := sorted((new.flags - old.flags) & _LOOSENING.keys()):
        return _LOOSENING[added[-1]]
    detail = ":" if "+IGNORE_EXCEPTION_DETAIL" in old.flags else "\0"
    if old.want.partition(detail)[0].split() == new.want.partition(detail)[0].split():
        return None
    blurred = new.want.count("...") > old.want.count("...")
    return "assertion-loosened" if blurred else "expected-value-rewritten"


def _describe(example: DoctestExample) -> str:
    text = " ".join([example.source, *sorted(example.flags), "->", example.want])
    return " ".join(text.split())[:200]
