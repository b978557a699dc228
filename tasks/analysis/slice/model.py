"""A patch's changes, each with the old code that it can affect."""

from dataclasses import dataclass
from functools import cached_property

from patchgate.tasks.analysis.slice.changes import Change
from patchgate.tasks.analysis.slice.outline import Symbol
from patchgate.tasks.analysis.slice.project import Project


@dataclass(frozen=True, eq=False)
class Impact:
    """One change, with the code on the base that it can affect. Each gets a search of its own.

    If a patch changes `LIMIT`, `delay()` reads `LIMIT` and `retry()` calls `delay()`, then
    `delay` is a reader, and both `delay` and `retry` are users.
    """

    change: Change
    readers: list[Symbol]
    """The base's functions that the change affects though they run no changed line themselves."""
    users: list[Symbol]
    """Everything on the base that leads to the change, nearest first."""

    @cached_property
    def nearby(self) -> frozenset[str]:
        """The keys of the changed symbol and of its readers."""
        return frozenset(symbol.key for symbol in (self.change.symbol, *self.readers))

    @property
    def functions(self) -> list[Symbol]:
        """The base's functions whose calls are worth recording."""
        old = self.change.old
        return [old, *self.readers] if old and old.kind == "function" else self.readers


@dataclass(frozen=True)
class Slice:
    base: Project
    candidate: Project
    changes: list[Change]
    """Every symbol that was edited, added or removed."""
    impacts: list[Impact]
    """The changes that can affect old code. A new function that nothing old uses is not here."""

    def is_left_by_its_callers(self, impact: Impact) -> bool:
        """Tell whether it is a removed function whose callers have all changed with it.

        Comparing those callers then says all that there is to say. That is not so of a method,
        since an inherited one may take its place.
        """
        old = impact.change.old
        if impact.change.new or not old or old.kind != "function" or impact.readers:
            return False
        return not old.owner and self._changed.issuperset(self.base.readers(old))

    def is_import_out_of_use(self, impact: Impact) -> bool:
        """Tell whether it is a removed import, and all the code that read it has changed too."""
        old = impact.change.old
        if impact.change.new or not old or old.kind != "import":
            return False
        return self._changed.issuperset(self.base.readers(old))

    @cached_property
    def _changed(self) -> set[Symbol | None]:
        return {change.old for change in self.changes}

    def blind_spots(self) -> list[str]:
        """Describe the calls in the changed files that static analysis cannot follow."""
        paths = {impact.change.symbol.path for impact in self.impacts}
        return [
            f"{symbol.path}:{symbol.line} {symbol.name} uses {call}(),"
            " so it may reach changed code unseen"
            for symbol in self.base.symbols()
            if symbol.path in paths
            for call in symbol.facts["dynamic"]
        ]
