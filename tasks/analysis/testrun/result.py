"""What one run of the tests showed."""

import base64
import json
import signal
import zlib
from collections.abc import Iterable
from functools import cached_property
from typing import Any, ClassVar, Literal, NamedTuple

from patchgate.core.models.base import Model

Runner = Literal["pytest", "unittest", "django", "command"]
Outcome = Literal["passed", "failed", "error", "skipped", "xfailed", "xpassed"]

PASSING = ("passed", "xpassed")
FAILING = ("failed", "error")
EXCUSED = ("skipped", "xfailed")
WHOLE_COMMAND = "suite::command"
"""The id under which a custom command's exit status counts as a test."""
BY_TEST = ("outcomes", "messages", "failure_lines", "generated", "slow_tests")
SECONDS_FOR_SLOW_TESTS = 3
MIN_TESTS_KEPT = 3
MAX_UNPACKED_BYTES = 256 << 20


def strip_parameters(test_id: str) -> str:
    """Return the test's id without its parameters."""
    path, separator, name = test_id.partition("::")
    return path + separator + name.partition("[")[0]


class LineCoverage(NamedTuple):
    line: int
    ran: bool
    has_untaken_branch: bool


class TestRun(Model):
    """The results of one run. It is stored, so the names of its fields must not change."""

    __test__: ClassVar[bool] = False

    runner: Runner
    outcomes: dict[str, Outcome] = {}
    """A file or folder that could not be collected, or was skipped whole, has its path as id."""
    messages: dict[str, str] = {}
    """Why each test failed."""
    failure_lines: dict[str, int] = {}
    """Where in its own file each failing test stopped. Zero if it is not known."""
    generated: dict[str, str] = {}
    """For each test that a decorator made from a row, the id of the function as it is written."""
    finished: bool = False
    running: str | None = None
    """A test that began and never ended."""
    timed_out: bool = False
    exit: int | None = None
    output: str = ""
    seconds: float = 0
    slow_tests: dict[str, float] = {}
    """The seconds of each test that took noticeably long."""
    canaries: dict[str, str] = {}
    """Each canary's outcome, by the id of the real test beside it."""
    misloaded: dict[str, str] = {}
    """The source files for which something else was imported, and where that came from."""
    observations: list[Any] = []
    """What the observer returned in each process. Only its owner knows the shape."""
    arcs: dict[str, list[tuple[int, int]]] = {}
    """The steps from one line to another that were taken in each file."""
    passing_arcs: dict[str, list[tuple[int, int]]] = {}
    """The same, without the arcs that only tests which did not pass have taken."""
    lines: dict[str, str] = {}
    """The lines that each test ran, packed by file. Read them with `tests_covering`."""
    lines_at_import: dict[str, str] = {}
    """The lines of each file that ran outside any test, as the bits of a hexadecimal number."""
    times_carried: int = 0
    """For how many moves of the base some of these results have been kept without running again."""
    reported: dict[str, list[LineCoverage]] | None = None
    """The lines of each file in a custom command's coverage report."""
    report_trouble: str = ""
    """Why the coverage report could not be read."""
    sessions: int = 0
    """How many times a custom command started pytest or unittest."""
    signalled_failure: bool = False
    """Whether a custom command's exit status or report said that something failed."""
    tolerated: list[str] = []
    """The obstacles in pytest's settings that had to be got round for the tests to run."""
    load_failure: str = ""
    """Why the base has no results, if the patch repairs that."""

    @property
    def ending(self) -> str | None:
        """How the run was cut short, to follow "the run". It is None if the run finished."""
        if self.finished and not self.timed_out:
            return None
        where = f" in {self.running}" if self.running else ""
        if self.timed_out:
            return f"was still running{where} when its time ran out"
        if self.exit is not None and self.exit < 0:
            return f"crashed{where} ({signal.strsignal(-self.exit)})"
        last_line = "".join(self.output.strip().splitlines()[-1:]).strip("=! ")[:300]
        clue = f": {last_line}" if last_line and not self.running else ""
        status = "" if self.exit is None else f" with exit status {self.exit}"
        return f"ended early{where}{status}{clue}"

    @property
    def passing_canaries(self) -> list[str]:
        """The tests beside which a canary was reported as passing."""
        return [test for test, one in self.canaries.items() if one in (*PASSING, "overruled")]

    @property
    def excused_canaries(self) -> list[str]:
        """The passing tests beside which a canary was skipped or expected to fail."""
        excused = (test for test, one in self.canaries.items() if one in EXCUSED)
        return [test for test in excused if self.outcomes.get(test) in PASSING]

    def tests_that(self, outcomes: tuple[str, ...]) -> list[str]:
        return [test for test, outcome in self.outcomes.items() if outcome in outcomes]

    def get_function(self, test: str) -> str:
        """Return the id of the function that a test's source defines, which has no parameters."""
        return self.generated.get(test) or strip_parameters(test)

    def went_as_well_as(self, base: "TestRun") -> bool:
        """Tell whether the same runner ran to its end, with no failure that the base lacks."""
        fails_anew = set(self.tests_that(FAILING)) - set(base.tests_that(FAILING))
        return self.runner == base.runner and not (self.ending or fails_anew)

    @property
    def uncollected(self) -> list[str]:
        """The files and folders that could not be collected."""
        return [test for test in self.tests_that(FAILING) if "::" not in test]

    def drop_slowest(self, tests: Iterable[str]) -> list[str]:
        """Keep the quick tests, and a few seconds' worth of the others, to run again."""
        kept, seconds = [], 0.0
        for test in sorted(tests, key=lambda test: (self.slow_tests.get(test, 0), test)):
            seconds += self.slow_tests.get(test, 0)
            if seconds <= SECONDS_FOR_SLOW_TESTS or len(kept) < MIN_TESTS_KEPT:
                kept.append(test)
        return sorted(kept)

    def tests_covering(self, path: str, first_line: int, last_line: int) -> list[str]:
        """Return the tests that ran any of these lines. An import belongs to no test."""
        wanted = (1 << last_line + 1) - (1 << first_line)
        return [test for test, lines in self._lines_by_test(path) if lines & wanted]

    def lines_run(self, path: str) -> list[int]:
        """Return the lines of the file that passing tests ran."""
        bits = 0
        for test, lines in self._lines_by_test(path):
            if self.outcomes[test] in PASSING:
                bits |= lines
        return [line for line in range(bits.bit_length()) if bits >> line & 1]

    def ran_at_import(self, path: str, first_line: int, last_line: int) -> bool:
        wanted = (1 << last_line + 1) - (1 << first_line)
        return bool(int(self.lines_at_import.get(path, "0"), 16) & wanted)

    def replace_tests(self, stale: set[str], again: "TestRun", changed: set[str]) -> "TestRun":
        """Return these results with a later run's in place of those of the `stale` tests.

        No other test has run a line of the `changed` files.
        """

        def join(name: str) -> dict[str, Any]:
            kept = {test: one for test, one in getattr(self, name).items() if test not in stale}
            return kept | getattr(again, name)

        by_test = {name: join(name) for name in BY_TEST}
        places = {test: place for place, test in enumerate(sorted(by_test["outcomes"]))}
        replaced, lines = stale | again.outcomes.keys(), {}
        for path in self.lines.keys() | again.lines.keys():
            kept = [pair for pair in self._lines_by_test(path) if pair[0] not in replaced]
            pairs = [
                (places[test], f"{bits:x}") for test, bits in kept + again._lines_by_test(path)
            ]
            lines[path] = base64.b64encode(zlib.compress(json.dumps(pairs).encode())).decode()
        # Where the lines have moved and nothing is known, any of them may have run on import.
        at_import = again.lines_at_import | self.lines_at_import
        at_import |= {path: again.lines_at_import.get(path, "-1") for path in changed}
        update: dict[str, Any] = {"lines": lines, "lines_at_import": at_import, **by_test}
        update["times_carried"] = self.times_carried + 1
        return TestRun.model_validate(self.model_dump() | update)

    def _lines_by_test(self, path: str) -> list[tuple[str, int]]:
        """Return each test with its lines as a bit set, in which bit n stands for line n."""
        if path not in self._unpacked:
            self._unpacked[path] = self._unpack(path)
        return self._unpacked[path]

    @cached_property
    def _unpacked(self) -> dict[str, list[tuple[str, int]]]:
        return {}

    def _unpack(self, path: str) -> list[tuple[str, int]]:
        if path not in self.lines:
            return []
        packed = base64.b64decode(self.lines[path])
        pairs = json.loads(zlib.decompressobj().decompress(packed, MAX_UNPACKED_BYTES))
        return [(self._sorted_tests[place], int(bits, 16)) for place, bits in sorted(pairs)]

    @cached_property
    def _sorted_tests(self) -> list[str]:
        return sorted(self.outcomes)
