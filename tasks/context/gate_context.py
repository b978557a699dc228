"""Everything a gate may ask about one candidate."""

import copy
import json
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from patchgate.containers.projects import Build
from patchgate.containers.protocol.request import Answer, Request
from patchgate.containers.sandbox import ANSWER_SECONDS, Environment
from patchgate.core.errors import CannotJudge, Outage
from patchgate.core.models.evidence import Evidence, Finding
from patchgate.core.models.table import Table
from patchgate.core.patch.model import Patch
from patchgate.core.patch.tree import Tree
from patchgate.core.project.layout import Layout
from patchgate.core.settings.schema import Settings
from patchgate.core.time_limit import TimeLimit
from patchgate.tasks.baseline.parts import Baseline
from patchgate.tasks.context.evidence_store import EvidenceStore

__all__ = ["Baseline", "Examiner", "GateContext", "Repair", "Side", "Sides", "SpareSide"]

T = TypeVar("T")

SECONDS_TO_SUM_UP = 2
"""A gate that runs out of time gets this long to report what it has found so far."""


class Side(Protocol):
    """The base or the candidate. Its sandbox starts when it is first used."""

    @property
    def tree(self) -> Tree: ...

    @property
    def layout(self) -> Layout: ...

    @property
    def tag(self) -> str | None:
        """The base's nearest tag, from which some projects take their version."""
        ...

    @property
    def environment(self) -> Environment: ...

    def build(self) -> Build: ...

    def read(self, request: Request[Answer], /) -> Answer:
        """Send a request that needs no workspace, such as one that only parses source."""
        ...

    def call(self, request: Request[Answer], /, *, timeout: float = ANSWER_SECONDS) -> Answer:
        """Send a request once this side's tree is unpacked and the project is installed."""
        ...


class SpareSide(Side, Protocol):
    """The candidate once more, in a third sandbox."""

    def close(self) -> None: ...


class Sides(Protocol):
    @property
    def base(self) -> Side: ...

    @property
    def candidate(self) -> Side: ...

    @property
    def spare(self) -> SpareSide | None: ...

    def warm(self) -> None:
        """Start both sandboxes in the background, and return at once."""
        ...

    def close(self) -> None: ...


class Examiner(Protocol):
    """The part of a `Gate` that a context needs in order to gather its evidence."""

    @property
    def name(self) -> str: ...

    @property
    def table(self) -> Table: ...

    @property
    def needs_sandbox(self) -> bool: ...

    @property
    def examine(self) -> Callable[["GateContext"], Evidence]: ...


class Repair(NamedTuple):
    """A second try, whose author has seen the witnesses and could have special-cased them."""

    fresh_seed: int
    earlier: list[Finding]
    """The changes in behaviour for which the earlier tries were blocked."""


class GateContext:
    """One candidate and its base, shared by all the gates that judge it.

    A gate reads `patch`, `settings` and `oracles`, runs code through `base` and `candidate`, and
    keeps work on the base alone in `baseline`, where other candidates find it.
    """

    def __init__(
        self,
        *,
        patch: Patch,
        settings: Settings,
        oracles: Tree,
        seed: int,
        baseline: Baseline,
        sides: Sides,
        stored: EvidenceStore | None,
        gates: Sequence[Examiner],
        repair: Repair | None,
        time_limit: TimeLimit,
        next_baseline: Baseline | None = None,
        is_in_loop: bool = False,
    ) -> None:
        self.patch = patch
        self.settings = settings
        self.oracles = oracles
        """The team's own checks. They come from the base, so the patch cannot edit them."""
        self.seed = seed
        self.repair = repair
        self.time_limit = time_limit
        self.baseline = baseline
        self.next_baseline = next_baseline
        """The baseline of the candidate's own files, if it may well become the base."""
        self.is_in_loop = is_in_loop
        """An agent is waiting, so only the tests that reach the change are run."""
        self.base = sides.base
        self.candidate = sides.candidate
        self.spare = sides.spare
        self.reused: set[str] = set()
        """The gates whose evidence came from the store."""
        self._sides = sides
        self._stored = stored
        self._gates = {gate.name: gate for gate in gates}
        self._has_started_sandboxes = False
        self._known: dict[tuple[str, str], Any] = {}
        self._locks: dict[tuple[str, str], threading.RLock] = defaultdict(threading.RLock)

    def evidence(self, gate: str) -> Evidence:
        """Return a gate's evidence. If it is not stored, the gate examines the candidate now.

        No decision has been applied to it. A gate may ask for that of an earlier gate.
        """
        return self._once(("gate", gate), lambda: self._load_or_examine(self._gates[gate]))

    def is_stored(self, gate: str) -> bool:
        return bool(self._stored and self._stored.has(gate))

    def remember(self, name: str, compute: Callable[[], Any]) -> Any:
        """Return JSON about this candidate that is computed once and then kept in the store."""
        return self._once(("shared", name), lambda: self._load_or_compute(name, compute))

    def once(self, name: str, compute: Callable[[], T]) -> T:
        """Return a value that is computed once and then kept in memory, for gates to share."""
        return self._once(("value", name), compute)

    def with_each_seed(self, examine: Callable[["GateContext"], Evidence]) -> Evidence:
        """Call `examine`. For a repair, call it again with inputs that its author has not seen."""
        evidence = examine(self)
        if self.repair is None or evidence.skipped:
            return evidence
        reseeded = copy.copy(self)
        reseeded.seed = self.repair.fresh_seed
        fresh = examine(reseeded)
        known = {finding.id for finding in evidence.findings}
        return evidence.model_copy(
            update={
                "summary": f"{evidence.summary}; with fresh inputs, {fresh.summary}",
                "findings": evidence.findings + [f for f in fresh.findings if f.id not in known],
                "gaps": list(dict.fromkeys(evidence.gaps + fresh.gaps)),
                "rows": evidence.rows + fresh.rows,
            }
        )

    def close(self) -> None:
        self._sides.close()

    def _once(self, key: tuple[str, str], compute: Callable[[], Any]) -> Any:
        """Compute the value for `key` once, even if several threads ask. An outage is not kept."""
        with self._locks[key]:
            if key not in self._known:
                try:
                    self._known[key] = compute()
                except Outage:
                    raise
                except CannotJudge as obstacle:
                    # The next gate to ask would only wait as long for the same answer.
                    self._known[key] = obstacle
        if isinstance(known := self._known[key], CannotJudge):
            raise known
        return known

    def _load_or_examine(self, gate: Examiner) -> Evidence:
        if self._stored and (evidence := self._stored.get(gate.table)):
            self.reused.add(gate.name)
            return evidence
        if gate.needs_sandbox:
            self._start_sandboxes()
        started = time.monotonic()
        evidence = self.time_limit.run_or_abandon(lambda: gate.examine(self), SECONDS_TO_SUM_UP)
        evidence = evidence.model_copy(update={"seconds": round(time.monotonic() - started, 3)})
        if evidence.status != "block":
            # A later gate will need them. Storing the first table loads polars and pandera, and
            # the sandboxes can start meanwhile.
            self._start_sandboxes()
        if self._stored and not self.time_limit.has_cut_work_short:
            self._stored.put(gate.table, evidence)
        return evidence

    def _start_sandboxes(self) -> None:
        if self.patch.changes and not (self._has_started_sandboxes or self.patch.defects):
            self._has_started_sandboxes = True
            self._sides.warm()

    def _load_or_compute(self, name: str, compute: Callable[[], Any]) -> Any:
        if self._stored and (found := self._stored.get_shared(name)):
            return found[0]
        # The value goes through JSON, so that a fresh one has the same types as a stored one.
        value = json.loads(json.dumps(compute()))
        if self._stored:
            self._stored.put_shared(name, value)
        return value
