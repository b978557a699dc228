"""Which tests a project's pytest configuration collects, and which it leaves out."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from patchgate.core.patch.tree import Tree
from patchgate.core.project.pytest_config import read_pytest_option, read_pytest_options
from patchgate.tasks.analysis.testcode.collection import CollectedTest, Naming
from patchgate.tasks.analysis.testcode.modules import TestCode
from patchgate.tasks.analysis.testcode.symbolic.terms import Term, walk

CUSTOMARY_FILE = re.compile(r"(test(?!_)\w*|\w+_tests)\.py")
_WITH_VALUE = {
    *("-k", "-m", "-p", "-o", "-W", "-n", "-c", "-r", "--deselect", "--ignore", "--ignore-glob"),
    *("--override-ini", "--timeout", "--reruns", "--maxfail", "--doctest-glob", "--cov"),
    *("--cov-report", "--cov-config", "--cov-fail-under", "--tb", "--durations", "--import-mode"),
    *("--rootdir", "--basetemp", "--junitxml", "--junit-xml", "--dist", "--color", "--capture"),
}
_DEFAULT_NORECURSEDIRS = [
    "*.egg",
    ".*",
    "_darcs",
    "build",
    "CVS",
    "dist",
    "node_modules",
    "venv",
    "{arch}",
]


class PytestOptions:
    """The configuration file's settings, with the flags and paths of its `addopts`."""

    def __init__(self, tree: Tree) -> None:
        self.settings = {name: read_pytest_option(tree, name) for name in read_pytest_options(tree)}
        self.flags: dict[str, list[str]] = defaultdict(list)
        self.paths: list[str] = []
        words = list(reversed(self.settings.get("addopts", [])))
        while words:
            word = words.pop()
            flag, given, value = word.partition("=")
            if word[:2] in _WITH_VALUE and len(word) > 2:
                self.flags[word[:2]].append(word[2:].removeprefix("="))
            elif flag in _WITH_VALUE and not given and words and not words[-1].startswith("-"):
                self.flags[flag].append(words.pop())
            elif flag.startswith("-"):
                self.flags[flag].append(value)
            elif _has_files_in(tree, word.partition("::")[0]):
                self.paths.append(word)
        for override in (*self.values("-o"), *self.values("--override-ini")):
            name, _, value = override.partition("=")
            self.settings[name] = value.split()

    def values(self, flag: str) -> list[str]:
        return self.flags.get(flag, [])


def _has_files_in(tree: Tree, place: str) -> bool:
    return any(_is_within(path, place) for path in tree)


def _is_within(name: str, place: str) -> bool:
    place = posixpath.normpath(place)
    globbed = fnmatchcase(name, place) or fnmatchcase(name, f"{place}/*")
    return place == "." or globbed or name.startswith((f"{place}/", f"{place}::")) or name == place


class PytestSelection:
    def __init__(self, code: TestCode, base: Tree) -> None:
        self.options = PytestOptions(code.tree)
        self._code = code
        self._files: dict[str, str | None] = {}
        settings = self.options.settings
        # Files such as `tests.py` and `cart_tests.py` run too, but a new one does not count.
        names = (path.rpartition("/")[2] for path in base)
        customary = {name for name in names if CUSTOMARY_FILE.fullmatch(name)}
        self.naming = Naming(
            files=settings.get("python_files") or ["test_*.py", "*_test.py", *sorted(customary)],
            classes=settings.get("python_classes") or ["Test"],
            functions=settings.get("python_functions") or ["test"],
        )
        # pytest falls back on the whole project when none of `testpaths` exists.
        listed = [
            place for place in settings.get("testpaths", []) if _has_files_in(code.tree, place)
        ]
        self._places = self.options.paths or listed

    @property
    def criteria(self) -> object:
        """Equal for two configurations that select the same tests."""
        flags = ("-k", "-m", "--deselect", "--ignore", "--ignore-glob")
        folders = self.options.settings.get("norecursedirs")
        return self.naming, self._places, folders, [self.options.values(flag) for flag in flags]

    def find_exclusion(self, test: CollectedTest, marks: list[Term]) -> str | None:
        """Return the option that leaves the test out, or None if it runs."""
        if reason := self._find_file_exclusion(test.path):
            return reason
        if self._places and not any(_is_within(test.id, place) for place in self._places):
            return f"the paths {' '.join(self._places)}"
        for prefix in self.options.values("--deselect"):
            if test.id.startswith(prefix) or prefix.startswith(f"{test.id}["):
                return f"--deselect {prefix}"
        marked = {mark.last_name for mark in marks}
        for expression in self.options.values("-m")[-1:]:
            if not _evaluate_filter(expression, lambda word: word in marked):
                return f"-m {expression!r}"
        words = " ".join([*test.path.split("/"), *test.names, *marked]).lower()
        for expression in self.options.values("-k")[-1:]:
            if not _evaluate_filter(
                expression, lambda word: word.lower().partition("[")[0] in words
            ):
                return f"-k {expression!r}"
        return None

    def _find_file_exclusion(self, path: str) -> str | None:
        if path not in self._files:
            option = self._find_ignoring_option(path)
            self._files[path] = option or self._find_ignoring_conftest(path)
        return self._files[path]

    def _find_ignoring_option(self, path: str) -> str | None:
        for flag in ("--ignore", "--ignore-glob"):
            for place in self.options.values(flag):
                if _is_within(path, place):
                    return f"{flag} {place}"
        start = max((p for p in self._places if _is_within(path, p)), key=len, default="")
        folders = path.split("/")[:-1]
        for depth, folder in enumerate(folders, 1):
            whole = "/".join(folders[:depth])
            for pattern in self.options.settings.get("norecursedirs", _DEFAULT_NORECURSEDIRS):
                matched = fnmatchcase(folder, pattern) or fnmatchcase(f"/{whole}", f"*/{pattern}")
                if matched and len(whole) > len(start.rstrip("/")):
                    return f"norecursedirs {pattern}"
        return None

    def _find_ignoring_conftest(self, path: str) -> str | None:
        for conftest in self._code.find_conftests(path):
            names = self._code.read_module(conftest).names
            for name in ("collect_ignore", "collect_ignore_glob"):
                listed = (term.payload for term in walk(names[name])) if name in names else ()
                for place in (text for text in listed if isinstance(text, str) and text):
                    if _is_within(path, posixpath.join(posixpath.dirname(conftest), place)):
                        return f"{name} in {conftest}"
        return None


@dataclass
class _FilterLevel:
    """The state of a `-k` or `-m` expression within one pair of brackets."""

    earlier_alternative_holds: bool = False
    current_alternative_holds: bool = True
    negates_next: bool = False

    @property
    def holds(self) -> bool:
        return self.earlier_alternative_holds or self.current_alternative_holds

    def add_operand(self, value: bool) -> None:
        if self.negates_next:
            value = not value
        self.current_alternative_holds &= value
        self.negates_next = False


def _evaluate_filter(expression: str, matches: Callable[[str], bool]) -> bool:
    """Evaluate an expression such as `not slow and (a or b)`, asking `matches` about each word."""
    levels = [_FilterLevel()]
    for word in re.findall(r"[()]|[^\s()]+", expression):
        if word == "(":
            levels.append(_FilterLevel())
        elif word == ")" and len(levels) > 1:
            closed = levels.pop()
            levels[-1].add_operand(closed.holds)
        elif word == "or":
            levels[-1] = _FilterLevel(earlier_alternative_holds=levels[-1].holds)
        elif word == "not":
            levels[-1].negates_next = not levels[-1].negates_next
        elif word != "and":
            levels[-1].add_operand(matches(word))
    return levels[0].holds
