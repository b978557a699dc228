"""A warm worker per side, and the proof that each one runs its own side's code."""

import json
from collections.abc import Sequence
from typing import Any

from patchgate.containers.sandbox import GuestLost
from patchgate.core.errors import CannotJudge
from patchgate.tasks.analysis.slice import Slice
from patchgate.tasks.analysis.slice.project import Project
from patchgate.tasks.context.gate_context import Side

SECONDS_PER_CASE = 2.0
IMPORT_PATIENCE = 40
PATIENCE = 600
MAX_PROBED_USERS = 12

Result = dict[str, Any]
Wire = Sequence[Sequence[str]]


class WorkerLost(CannotJudge):
    pass


def plan_for(
    whole: Slice, project: Project, modules: Sequence[str], edited: Sequence[str]
) -> dict[str, Any]:
    """Which of a side's functions get probes, and which modules are imported ahead of the calls."""
    is_base = project is whole.base
    files: dict[str, dict[str, Any]] = {}

    def probed(key: str) -> dict[str, Any]:
        symbol = project.find(key)
        if symbol is None or symbol.kind != "function":
            return {"changed": [], "reads": []}
        fresh = {"key": key, "changed": [], "reads": []}
        return files.setdefault(symbol.path, {}).setdefault(symbol.name, fresh)

    for change in dict.fromkeys([*whole.changes, *(focus.change for focus in whole.foci)]):
        symbol = change.old if is_base else change.new
        if symbol and symbol.kind != "file":
            files.setdefault(symbol.path, {})
            statements = change.removed if is_base else change.added
            probed(symbol.key)["changed"] += [[line.line, line.column] for line in statements]
            # A renamed function reports under its old name, so that the sides can be matched.
            probed(symbol.key)["key"] = change.symbol.key
    for focus in whole.foci:
        for reader in focus.readers:
            probed(reader.key)["reads"].append(focus.change.symbol.member)
        for user in focus.users[:MAX_PROBED_USERS]:
            probed(user.key)
    known = {module.name for module in project.modules.values() if module.name}
    return {
        "files": files,
        "modules": [name for name in modules if name in known],
        "files_read": {
            "edited": edited,
            "data": [f.change.symbol.path for f in whole.foci if f.change.symbol.kind == "file"],
        },
        "packages": sorted(project.packages),
        "aliases": "",
    }


class Worker:
    def __init__(self, side: Side, name: str, plan: dict[str, Any], hash_seed: int = 0) -> None:
        self._side = side
        self._name = name
        self._plan = plan
        loaded = self._call("start", IMPORT_PATIENCE, plan=plan, hash_seed=hash_seed)
        self.failures: dict[str, list[str]] = loaded["failures"]
        self.probes: list[dict[str, Any]] = loaded["probes"]
        self.hits_at_import: list[int] = loaded["hits"]
        self._loaded: dict[str, list[str] | None] = loaded["loaded"]

    def prove(self, project: Project) -> None:
        """Otherwise an installed copy could be compared with itself, and all would look well."""
        for path in self._plan["files"]:
            proof = self._loaded.get(project.modules[path].name or "")
            if proof and proof[1] != self._side.tree[path].digest:
                raise CannotJudge(
                    "wrong-code-loaded",
                    f"The {self._name} did not load its own {path}, but {proof[0]}.",
                    "Name the folder that holds the package in environment.import-roots.",
                )

    def describe(self, targets: list[str]) -> dict[str, Any]:
        return self._call("ask", PATIENCE, request="describe", arguments={"targets": targets})

    def run(
        self,
        batches: Sequence[Sequence[Wire]],
        seconds: float = SECONDS_PER_CASE,
        in_full: bool = False,
    ) -> list[list[Result]]:
        """A batch's results stop short if too many of its cases stall.

        `in_full` spells out long values, where otherwise a digest stands for their tails.
        """
        arguments = {"batches": batches, "seconds": seconds} | (
            {"in_full": True} if in_full else {}
        )
        return self._call("ask", PATIENCE, request="run", arguments=arguments)

    def _call(self, operation: str, patience: float, **arguments: Any) -> Any:
        try:
            reply = self._side.call(
                f"replay.session.{operation}",
                timeout=patience + 30,
                name=self._name,
                patience=patience,
                **arguments,
            )
        except GuestLost as lost:
            raise WorkerLost(lost.slug, lost.cause, lost.remedy) from lost
        try:
            return json.loads(reply)
        except (ValueError, RecursionError):
            raise WorkerLost(
                "replay-failed",
                f"The {self._name} hung or ended its process while it was imported or called.",
                "Check that the changed modules can be imported, or raise limits.memory-mb.",
            ) from None
