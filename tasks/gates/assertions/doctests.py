"""Doctest examples, where the project runs them. They are compared as text, with no sandbox."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cached_property
from typing import NamedTuple

from patchgate.core.models.evidence import Finding
from patchgate.tasks.gates.assertions.judging.losses import finding
from patchgate.tasks.gates.assertions.reading.modules import Project
from patchgate.tasks.gates.assertions.selection import Options

_DIRECTIVE = re.compile(r"#\s*doctest:\s*(.*)$", re.MULTILINE)
_DEFINITION = re.compile(r"(\s*)(?:async\s+)?(?:def|class)\s+(\w+)")
_RUNNER = re.compile(rb"doctest\.(DocTestSuite|DocFileSuite|testmod|testfile)|from doctest import")
_LOOSENING = {"+SKIP": "skip-added", "+IGNORE_EXCEPTION_DETAIL": "raises-widened"}


class Example(NamedTuple):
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
    def __init__(self, project: Project, options: Options) -> None:
        self._project = project
        self._options = options

    @cached_property
    def _runners(self) -> list[bytes]:
        files = (self._project.tree[path].data for path in self._project.test_files)
        return [data for data in files if _RUNNER.search(data)]

    def runs(self, path: str) -> bool:
        name = path.rpartition("/")[2]
        if name.endswith(".py"):
            return "--doctest-modules" in self._options.flags or bool(self._runners)
        globs = self._options.values("--doctest-glob") or ["test*.txt"]
        matched = any(fnmatchcase(name, glob) or fnmatchcase(path, glob) for glob in globs)
        return matched or any(name.encode(errors="replace") in data for data in self._runners)

    def examples(self, path: str) -> list[Example]:
        file = self._project.tree.get(path)
        if file is None or b">>> " not in file.data or not self.runs(path):
            return []
        # A project may give its text files any encoding, with pytest's doctest_encoding.
        tree = self._project.tree
        text = tree.text(path) if path.endswith(".py") else tree.escaped_text(path)
        return list(_examples(path, text.splitlines(), self._name(path)))

    def _name(self, path: str) -> str:
        return self._project.layout.module_name(path) or path.rpartition("/")[2]


def _examples(path: str, lines: list[str], module: str) -> Iterator[Example]:
    scopes: list[tuple[int, str]] = []
    python = path.endswith(".py")
    for number, line in enumerate(lines, 1):
        if python and (found := _DEFINITION.match(line)):
            scopes = [*(s for s in scopes if s[0] < len(found[1])), (len(found[1]), found[2])]
        if line.lstrip().startswith(">>> "):
            source, want = _example(lines, number, python)
            flags = frozenset(re.findall(r"\+\w+", " ".join(_DIRECTIVE.findall(source))))
            name = ".".join([module, *(scope for _, scope in scopes)]) if python else path
            source = re.sub(r"\s+#[^'\"\n]*$", "", source, flags=re.MULTILINE)
            yield Example(source, want, flags, f"{path}::{name.rpartition('/')[2]}", number)


def _example(lines: list[str], number: int, python: bool) -> tuple[str, str]:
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


def doctest_findings(old: Doctests, new: Doctests, paths: list[str]) -> Iterator[Finding]:
    before, after = ([e for path in paths for e in side.examples(path)] for side in (old, new))
    kept = Counter((e.code, e.want, e.flags) for e in before) & Counter(
        (e.code, e.want, e.flags) for e in after
    )
    offers: dict[object, deque[Example]] = defaultdict(deque)
    for example in _without(after, kept.copy()):
        offers[example.code].append(example)
        offers[example.test_id, example.want].append(example)
    lost: dict[tuple[str, str], list[tuple[Example, Example | None]]] = defaultdict(list)
    for example in _without(before, kept):
        similar = offers[example.code] or offers[example.test_id, example.want]
        successor = similar.popleft() if similar else None
        if example.want and "+SKIP" not in example.flags and (kind := _loss(example, successor)):
            lost[example.test_id, kind].append((example, successor))
    for (test_id, kind), pairs in lost.items():
        example, successor = pairs[0]
        now = f"`{_shown(successor)}`" if successor else "not run"
        more = f" (and {len(pairs) - 1} more)" if len(pairs) > 1 else ""
        message = f"doctest {test_id.rpartition('::')[2]}: was `{_shown(example)}`, now {now}{more}"
        identity = [(a.code, a.want, b and b.want) for a, b in pairs]
        path = (successor or example).test_id.partition("::")[0]
        yield finding(kind, test_id, message, path, (successor or example).line, identity)


def _without(examples: list[Example], kept: Counter) -> Iterator[Example]:
    for example in examples:
        key = (example.code, example.want, example.flags)
        kept[key] -= 1
        if kept[key] < 0:
            yield example


def _loss(old: Example, new: Example | None) -> str | None:
    if new is None:
        return "assertion-removed"
    if added := sorted((new.flags - old.flags) & _LOOSENING.keys()):
        return _LOOSENING[added[-1]]
    detail = ":" if "+IGNORE_EXCEPTION_DETAIL" in old.flags else "\0"
    if old.want.partition(detail)[0].split() == new.want.partition(detail)[0].split():
        return None
    blurred = new.want.count("...") > old.want.count("...")
    return "assertion-loosened" if blurred else "expected-value-rewritten"


def _shown(example: Example) -> str:
    text = " ".join([example.source, *sorted(example.flags), "->", example.want])
    return " ".join(text.split())[:200]
