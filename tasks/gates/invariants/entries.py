"""An invariant and its results on one side, as typed records."""

from typing import Any, Literal

from patchgate.core.models.base import Model
from patchgate.tasks.analysis.inputs.recipes import Node, parse_recipe
from patchgate.tasks.analysis.oracle_runs import OracleAnswer
from patchgate.tasks.analysis.slice import Slice
from patchgate.tasks.analysis.witness.values import Encoded


class LawResult(Model):
    """What came of trying an invariant on one input."""

    fault: Literal["", "differs", "modified", "raises", "refused"]
    """It is empty where the law held, and "refused" where the input was rejected."""
    given: Encoded = "..."
    was: Encoded = "..."
    """The value that the law wants."""
    now: Encoded = "..."
    """The value that it got."""
    alike: bool = False
    """The two values have the same types and structure, which is more than being equal."""
    unchanged: bool = False
    """The first function returned its input as it was, so the law held trivially."""
    hits: list[int] = []
    entered: dict[str, bool] = {}
    """The project's functions that ran, and whether the invariant itself called each."""

    def breaks(self, before: "LawResult") -> bool:
        return not before.fault and (bool(self.fault) or (before.alike and not self.alike))


class Invariant(Model):
    """A registered or discovered invariant, with its results on one side."""

    key: str
    name: str
    kind: str
    """Its law: round-trip, idempotent or one-way."""
    where: str
    """Its place in the registry. It is empty for a discovered invariant."""
    callables: list[Any]
    """A recipe for each of its functions, or None for one that has none."""
    own: list[str]
    """The keys of those of its functions that belong to the project."""
    takes: list[Any] | None
    """The declared type of its input. It is None if a function needs more than one argument."""
    samples: list[Any]
    """A recipe for each sample, or None for one that has none."""
    results: list[LawResult]

    @property
    def sample_nodes(self) -> list[Node | None]:
        return [recipe and parse_recipe(recipe) for recipe in self.samples]

    @property
    def functions(self) -> list[str]:
        called = (key for one in self.results for key, outer in one.entered.items() if outer)
        return list(dict.fromkeys([*self.own, *called]))

    @property
    def entered(self) -> set[str]:
        return {*self.own, *(key for result in self.results for key in result.entered)}


def parse_invariants(answer: OracleAnswer) -> dict[str, Invariant]:
    return {entry["key"]: Invariant.model_validate(entry) for entry in answer.entries}


def list_affected_keys(patch_slice: Slice) -> set[str]:
    """Return the keys of the changed code, and of all that leads to it."""
    users = (s for impact in patch_slice.impacts for s in (*impact.readers, *impact.users))
    return {symbol.key for symbol in (*users, *(change.symbol for change in patch_slice.changes))}


def make_row(entry: Invariant, source: str, inputs: int, failures: int) -> dict[str, Any]:
    counts = {"inputs": inputs, "failures": failures}
    return {"entry": entry.name, "law": entry.kind, "source": source, **counts}
