"""An invariant as one side ran it."""

from typing import Any

from patchgate.core.models.base import Model
from patchgate.tasks.analysis.inputs.recipes import Node, node_from
from patchgate.tasks.analysis.slice import Slice


class Result(Model):
    """`fault` is empty where the law held. `was` is what it wants, and `now` what it got."""

    fault: str
    given: Any = "..."
    was: Any = "..."
    now: Any = "..."
    alike: bool = False
    unchanged: bool = False
    hits: list[int] = []
    entered: dict[str, bool] = {}
    """The project's functions that ran, and whether the invariant itself called each."""

    def breaks(self, before: "Result") -> bool:
        return not before.fault and (bool(self.fault) or (before.alike and not self.alike))


class Entry(Model):
    key: str
    name: str
    kind: str
    where: str
    callables: list[Any]
    own: list[str]
    takes: list[Any] | None
    samples: list[Any]
    """Recipes; None for a sample that has none."""
    results: list[Result]

    @property
    def sample_nodes(self) -> list[Node | None]:
        return [recipe and node_from(recipe) for recipe in self.samples]

    @property
    def functions(self) -> list[str]:
        called = (key for one in self.results for key, outer in one.entered.items() if outer)
        return list(dict.fromkeys([*self.own, *called]))

    @property
    def entered(self) -> set[str]:
        return {*self.own, *(key for result in self.results for key in result.entered)}


def entries_in(answer: dict[str, Any]) -> dict[str, Entry]:
    return {entry["key"]: Entry.model_validate(entry) for entry in answer.get("entries", ())}


def reached_by(whole: Slice) -> set[str]:
    """The keys of the changed code, and of all that leads to it."""
    users = (s for focus in whole.foci for s in (*focus.readers, *focus.users))
    return {symbol.key for symbol in (*users, *(change.symbol for change in whole.changes))}


def row_of(entry: Entry, source: str, inputs: int, failures: int) -> dict[str, Any]:
    counts = {"inputs": inputs, "failures": failures}
    return {"entry": entry.name, "law": entry.kind, "source": source, **counts}
