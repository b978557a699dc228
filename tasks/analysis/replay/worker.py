"""The host's handle on a worker: a guest process that imports the project once, then runs cases."""

import json
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from patchgate.containers.protocol.replay import (
    CaseSource,
    DescribeTargets,
    RunCases,
    StartWorker,
    WorkerPlan,
    WorkerRequest,
)
from patchgate.containers.protocol.seeding import PlantedFault
from patchgate.containers.sandbox import GuestLost
from patchgate.core.errors import CannotJudge
from patchgate.tasks.analysis.replay.results import (
    CaseResult,
    CodePath,
    PathReader,
    parse_result,
)
from patchgate.tasks.analysis.slice import Slice
from patchgate.tasks.analysis.slice.project import Project
from patchgate.tasks.analysis.witness.tracepoints import (
    LoadedSource,
    TracePlan,
    Tracepoint,
    plan_tracepoints,
)
from patchgate.tasks.context.gate_context import Side

SECONDS_PER_CASE = 2.0
MAX_IMPORT_SECONDS = 40
MAX_ANSWER_SECONDS = 600


class WorkerLost(CannotJudge):
    """A worker hung, died, or answered with something other than what it was asked for."""


@dataclass(frozen=True)
class ReplayPlan:
    """What a worker needs to know before it imports the project."""

    traced: TracePlan
    modules: list[str]
    """The modules to import ahead of the calls."""
    packages: list[str]
    """The project's top-level names, which tell its own code from its dependencies."""
    edited_files: list[str]
    """A call that opens one of these sees the patch itself, which is not a change in behaviour."""
    data_files: list[str]
    """Those of the edited files that the code is meant to read."""
    aliases: str = ""
    """Python source that gives renamed code its old names back."""
    internals: Sequence[str] = ()
    """The attributes that are not looked at, since no user is meant to."""

    def as_json(self) -> WorkerPlan:
        return {
            "traced": self.traced.as_json(),
            "modules": self.modules,
            "packages": self.packages,
            "edited_files": self.edited_files,
            "data_files": self.data_files,
            "aliases": self.aliases,
            "internals": list(self.internals),
        }


def plan_replay(
    patch_slice: Slice,
    project: Project,
    modules: Sequence[str],
    edited: Sequence[str],
    aliases: str = "",
    internals: Sequence[str] = (),
) -> ReplayPlan:
    known = {module.name for module in project.modules.values() if module.name}
    changed = (impact.change.symbol for impact in patch_slice.impacts)
    return ReplayPlan(
        traced=plan_tracepoints(patch_slice, project),
        modules=[name for name in modules if name in known],
        packages=sorted(project.packages),
        edited_files=list(edited),
        data_files=[symbol.path for symbol in changed if symbol.kind == "file"],
        aliases=aliases,
        internals=internals,
    )


class Worker:
    """Making one starts the guest process, and waits until it has imported the plan's modules."""

    def __init__(self, side: Side, name: str, plan: ReplayPlan, hash_seed: int = 0) -> None:
        self._side = side
        self._name = name
        self._plan = plan
        answer = self._ask(
            StartWorker(
                name=name, plan=plan.as_json(), hash_seed=hash_seed, patience=MAX_IMPORT_SECONDS
            )
        )
        with self._parsing():
            self.import_errors: dict[str, str] = {
                module: ": ".join(error) for module, error in answer["failures"].items()
            }
            self.tracepoints = [Tracepoint(**fields) for fields in answer["tracepoints"]]
            self.hits_at_import: list[int] = list(answer["hits"])
            self._loaded = {
                module: LoadedSource(*proof) for module, proof in answer["loaded"].items() if proof
            }

    def check_loaded_code(self, project: Project) -> None:
        """Raise unless the changed modules came from this side's own tree.

        Otherwise an installed copy could be compared with itself, and all would look well.
        """
        for path in self._plan.traced.files:
            loaded = self._loaded.get(project.modules[path].name or "")
            if loaded and loaded.digest != self._side.tree[path].digest:
                raise CannotJudge(
                    "wrong-code-loaded",
                    f"The {self._name} did not load its own {path}, but {loaded.path}.",
                    "Name the folder that holds the package in environment.import-roots.",
                )

    def describe(self, targets: list[str]) -> dict[str, Any]:
        """Return the signatures of the targets, as the JSON that a `Catalog` is made from."""
        return self._ask(
            DescribeTargets(name=self._name, targets=targets, patience=MAX_ANSWER_SECONDS)
        )

    def run(
        self,
        batches: Sequence[Sequence[CaseSource]],
        seconds: float = SECONDS_PER_CASE,
        in_full: bool = False,
        read_path: PathReader = CodePath,
        fault: PlantedFault | None = None,
        enough_bytes: int | None = None,
    ) -> list[list[CaseResult]]:
        """Run each batch in a fresh fork. Its results stop short if too many of its cases stall.

        `in_full` spells out long values, where otherwise a digest stands for their tails. A `fault`
        is planted in each fork. A batch also stops short once its results pass `enough_bytes`.
        """
        parsed: list[list[CaseResult]] = []
        while rest := batches[len(parsed) :]:
            request = RunCases(
                name=self._name,
                batches=rest,
                seconds=seconds,
                in_full=in_full,
                fault=fault,
                enough_bytes=enough_bytes,
                patience=MAX_ANSWER_SECONDS,
            )
            parsed += self._run_first_batches(request, read_path)
        return parsed

    def _run_first_batches(
        self, request: RunCases, read_path: PathReader
    ) -> list[list[CaseResult]]:
        """Return the results of as many of the batches as fit into one answer."""
        reply = self._send(request)
        with self._parsing():
            parsed = [
                [parse_result(result, read_path, request.in_full) for result in results]
                for results in self._decode(reply)
            ]
            if not 0 < len(parsed) <= len(request.batches):
                raise ValueError(f"{len(parsed)} results for {len(request.batches)} batches")
        results = [result for batch in parsed for result in batch]
        for result in results:
            result.usual_bytes = len(reply) // len(results)
        return parsed

    @contextmanager
    def _parsing(self) -> Iterator[None]:
        """The project's code shares the worker's process, so it can spoil any answer."""
        try:
            yield
        except (LookupError, TypeError, AttributeError, ValueError) as error:
            raise WorkerLost(
                "replay-failed",
                f"The {self._name} gave an answer that patchgate cannot read ({error!r}).",
                "Check that the changed code leaves the json module and open descriptors alone.",
            ) from error

    def _ask(self, request: WorkerRequest) -> Any:
        return self._decode(self._send(request))

    def _send(self, request: WorkerRequest) -> str:
        try:
            return self._side.call(request, timeout=request.patience + 30)
        except GuestLost as lost:
            raise WorkerLost(lost.slug, lost.cause, lost.remedy) from lost

    def _decode(self, reply: str) -> Any:
        try:
            return json.loads(reply)
        except (ValueError, RecursionError):
            raise WorkerLost(
                "replay-failed",
                f"The {self._name} hung or ended its process while it was imported or called.",
                "Check that the changed modules can be imported, or raise limits.memory-mb.",
            ) from None
