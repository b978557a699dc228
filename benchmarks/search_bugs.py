"""Runs the search alone on many small bugs, with no shrinking and no confirming.

All the bugs are in one project and one patch, so the sandboxes start and the tests are recorded
only once. The search's own test and the `search-moves` benchmark both use this.
"""

import math
import re
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import unified_diff
from pathlib import Path
from typing import NamedTuple

from patchgate.core.store import open_store
from patchgate.tasks.analysis.inputs.recipes import Case
from patchgate.tasks.analysis.slice import Impact, get_slice
from patchgate.tasks.batch.freezing import freeze
from patchgate.tasks.context.opening import CandidateRef, open_context
from patchgate.tasks.gates.differential.comparing.comparison import Compared
from patchgate.tasks.gates.differential.searching.session import Session
from patchgate.tasks.gates.differential.searching.tally import Tally
from patchgate.tasks.generate.candidates import read_one_candidate
from patchgate.tasks.submit.job import Options
from patchgate.tasks.submit.submission import submit

from .cases import read

TOP_LEVEL_NAME = re.compile(r"^(?:def |class |(?=\w+ = ))(\w+)", re.MULTILINE)


@dataclass(frozen=True)
class Bug:
    kind: str
    name: str
    source: str
    patched: str
    test: str

    @property
    def module(self) -> str:
        return f"{self.kind}_{self.name}"


class Detection(NamedTuple):
    case: Case
    cases_run: int
    """The number of cases that the search ran, up to and including this one."""


def load_bugs() -> list[Bug]:
    return [
        Bug(kind, name, bug["source"], bug["source"].replace(*bug["edit"]), bug["test"])
        for kind, bugs in read("search_bugs").items()
        for name, bug in bugs.items()
    ]


class _Detected(Exception):
    def __init__(self, detection: Detection) -> None:
        self.detection = detection


class _StoppingTally(Tally):
    """Ends the search at the first difference that would block."""

    cases_run = 0

    def add(self, batch: list[Compared], origins: list[str]) -> None:
        for compared in batch:
            self.cases_run += 1
            if compared.difference and not compared.difference.kind.note:
                raise _Detected(Detection(compared.case, self.cases_run))
        super().add(batch, origins)


class BugSearcher:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._drawn = session.draw_values()
        self._changes: dict[str | None, list[Impact]] = {}
        for impact in session.slice.impacts:
            self._changes.setdefault(impact.change.symbol.module, []).append(impact)

    def search(self, bug: Bug, seed: int, budget: int) -> Detection | None:
        """Search from scratch. Only the values that Hypothesis drew are the same for every seed."""
        session = self._session
        [impact] = self._changes[bug.module]
        tally = _StoppingTally([impact], session.catalog, session.comparison.judge)
        try:
            session.search_around(impact, self._drawn, seed, budget, deadline=math.inf, tally=tally)
        except _Detected as detected:
            return detected.detection
        return None


@contextmanager
def open_searcher(bugs: list[Bug], folder: Path, sandbox: str = "local") -> Iterator[BugSearcher]:
    """The project, its patch and a store are written into the `folder`, which must be empty."""
    project, patch = folder / "project", folder / "bugs.diff"
    _write_project(bugs, project)
    patch.write_text("".join(line for bug in bugs for line in _write_diff(bug)), "utf-8")
    inputs = read_one_candidate(project, None, None, patch, ())
    options = Options.model_validate({"sandbox": sandbox})
    job = submit(open_store(str(folder / "store")), inputs, options, ())
    [name] = job.load().given
    candidate = CandidateRef(job=job, frozen=freeze(job), run=job.run_of(name))
    with open_context(candidate, gates=()) as context, ThreadPoolExecutor(2) as threads:
        yield BugSearcher(Session(context, get_slice(context), threads))
    job.release()


def _write_project(bugs: list[Bug], project: Path) -> None:
    project.mkdir()
    tests = []
    for bug in bugs:
        (project / f"{bug.module}.py").write_text(bug.source, "utf-8")
        if bug.test:
            names = ", ".join(TOP_LEVEL_NAME.findall(bug.source))
            tests.append(
                f"def test_{bug.module}():\n    from {bug.module} import {names}\n    {bug.test}\n"
            )
    (project / "test_bugs.py").write_text("\n".join(tests), "utf-8")


def _write_diff(bug: Bug) -> Iterator[str]:
    old, new = bug.source.splitlines(keepends=True), bug.patched.splitlines(keepends=True)
    return unified_diff(old, new, f"a/{bug.module}.py", f"b/{bug.module}.py")
