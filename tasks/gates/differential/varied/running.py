"""Runs variants of tests on one side, and reads what each of them saw."""

import json
import posixpath
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, NamedTuple, TypedDict

from patchgate.tasks.analysis.inputs.recorded import make_observer_options
from patchgate.tasks.analysis.replay.results import Outcome
from patchgate.tasks.analysis.slice.project import Project
from patchgate.tasks.analysis.testrun import Observer, get_base_suite, run_tests
from patchgate.tasks.analysis.variants.code import Function, Unit, substitute
from patchgate.tasks.analysis.variants.edits import Edit
from patchgate.tasks.analysis.variants.watching import Site, list_sites, watch
from patchgate.tasks.analysis.witness.values import Encoded
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.varied.exchanges import Exchange
from patchgate.tasks.gates.differential.varied.mock_calls import Mocks

Line = tuple[str, int]
SECONDS_TO_FINISH = 60
SLOW_SECONDS_PER_CASE = 0.005
"""Slow variants may take this long in all, for each case of `differential.budget`."""
MIN_SLOW_SECONDS = 5
MAX_LINES_SHARED = 10_000
UNEDITED = Edit("")


class GuestVariant(TypedDict):
    test: str
    sources: dict[str, str]
    environment: Mapping[str, str]
    files: Mapping[str, str]


@dataclass(frozen=True, eq=False)
class WatchedTest:
    id: str
    units: list[Unit]
    """The test's own function comes first, and then its fixtures and helpers."""

    @cached_property
    def sites(self) -> dict[Unit, list[Site]]:
        return {unit: list_sites(unit, unit.node) for unit in self.units}


@dataclass(frozen=True, eq=False)
class Variant:
    test: WatchedTest
    edit: Edit = field(default=UNEDITED)

    @cached_property
    def code(self) -> dict[Unit, Function]:
        edit = self.edit
        edited = {edit.unit: substitute(edit.unit.node, edit.replacements)} if edit.unit else {}
        return {**{unit: unit.node for unit in self.test.units}, **edited}

    @cached_property
    def sites(self) -> dict[Unit, list[Site]]:
        unit = self.edit.unit
        return {**self.test.sites, **({unit: list_sites(unit, self.code[unit])} if unit else {})}

    def find_site(self, name: str) -> Site | None:
        """Return None for a site in another test's helper, which shares the process."""
        return next((one for some in self.sites.values() for one in some if one.name == name), None)

    def write_watched(self, unit: Unit) -> str:
        return unit.write_alone(watch(self.code[unit], self.sites[unit], unit.is_test))

    def write_for_guest(self) -> GuestVariant:
        unit = self.edit.unit
        return {
            "test": self.test.id,
            "sources": {unit.key: self.write_watched(unit)} if unit else {},
            "environment": self.edit.environment,
            "files": self.edit.files,
        }


class Event(NamedTuple):
    """A value that the test code saw, or an error that one of its statements raised."""

    site: str
    turn: int
    """How many times the site had been reached, counting this one."""
    statements: int
    """How many statements had started. The sides' events are matched by this."""
    lines: Sequence[Line]
    """The lines of changed functions and their readers that ran since the last event."""
    entries: Sequence[str]
    """The project's functions that the test code called since then."""
    value: Encoded | None = None
    raises: str | None = None
    ancestors: Sequence[str] = ()
    """The names of the classes by which that error can be caught."""
    deliberate: bool = False
    is_failed_check: bool = False
    is_in_test_code: bool = False

    @property
    def outcome(self) -> Outcome:
        return Outcome(value=self.value, raises=self.raises, deliberate=self.deliberate)


class VariantRun(NamedTuple):
    """What one side did with one variant."""

    events: list[Event]
    checks: Mapping[str, int]
    """How often each assertion was checked."""
    arguments: Mapping[str, str]
    """The source of the plain values that the test function was given."""
    exchanges: list[Exchange]
    mocks: Mocks
    hints: Mapping[str, list[str]]
    other_lines: Sequence[Line]
    """The lines that ran after the last event, or in a subprocess."""
    work: int
    was_refused: bool
    """It tried to do something outside its temporary folder that the real test does not."""

    def reads_any(self, paths: set[str]) -> bool:
        """Tell whether the project's code opened one of these files of its own tree."""
        return not paths.isdisjoint(map(posixpath.normpath, self.hints["file"]))

    def list_lines(self, until_statement: float = float("inf")) -> set[Line]:
        events = (event for event in self.events if event.statements <= until_statement)
        return {line for event in events for line in event.lines}.union(self.other_lines)


class VariantRuns(NamedTuple):
    runs: list[VariantRun | None]
    """A variant that hung, died or was left out has None."""
    too_slow: set[WatchedTest]
    """The tests of which some variants were left out."""


def run_variants(
    session: Session, project: Project, variants: Sequence[Variant], seconds: float
) -> VariantRuns:
    """Both sides run the candidate's tests."""
    context = session.context
    side = context.base if project is session.slice.base else context.candidate
    tests = {variant.test for variant in variants}
    units = {unit: Variant(test) for test in tests for unit in test.units}
    budget = context.settings.differential.budget
    options = make_observer_options(
        side,
        project,
        tests=sorted({unit.path for unit in units}),
        followed=_list_followed(session, project),
        watched={unit.key: unedited.write_watched(unit) for unit, unedited in units.items()},
        variants=[variant.write_for_guest() for variant in variants],
        seconds=seconds,
        slow_seconds=max(MIN_SLOW_SECONDS, SLOW_SECONDS_PER_CASE * budget),
        internals=session.surface.internals,
    )
    suite = get_base_suite(context)
    run = run_tests(
        side,
        context.settings,
        select=sorted(test.id for test in tests),
        overlay=session.patch_tests.files,
        observer=Observer("varying.runner", options),
        runner=suite.runner,
        tolerated=suite.tolerated,
        timeout=seconds + SECONDS_TO_FINISH,
    )
    answers = max(filter(None, run.observations), key=len, default={})
    root = options["root"] + "/"
    runs = [_parse_run(answers.get(str(position)), root) for position in range(len(variants))]
    left_out = (int(position) for position, answer in answers.items() if answer is None)
    return VariantRuns(runs, {variants[position].test for position in left_out})


def _list_followed(session: Session, project: Project) -> dict[str, list[tuple[int, int]]]:
    changes = session.slice.changes
    symbols = [change.old if project is session.slice.base else change.new for change in changes]
    symbols += [project.find(one.key) for impact in session.slice.impacts for one in impact.readers]
    followed: dict[str, list[tuple[int, int]]] = {}
    for symbol in filter(None, symbols):
        if symbol.kind == "function":
            followed.setdefault(symbol.path, []).append((symbol.statements[0].line, symbol.end))
    return followed


def _parse_run(text: str | None, root: str) -> VariantRun | None:
    """All the runs at once would take ten times the length of their JSON."""
    if text is None:
        return None
    answer = json.loads(text)
    events = [Event(**{**one, "lines": _read_lines(one["lines"])}) for one in answer["events"]]
    files = [path.removeprefix(root) for path in answer["hints"]["file"]]
    return VariantRun(**answer)._replace(
        events=events,
        # The other side may have its tree in another folder.
        arguments={name: text for name, text in answer["arguments"].items() if root not in text},
        hints={**answer["hints"], "file": files},
        other_lines=_read_lines(answer["other_lines"]),
    )


def _read_lines(lines: list[list[Any]]) -> list[Line]:
    return [_make_line(*line) for line in lines]


@lru_cache(MAX_LINES_SHARED)
def _make_line(path: str, number: int) -> Line:
    """The variants of a test run much the same lines, and a copy for each would cost memory."""
    return path, number
