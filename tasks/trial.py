"""Everything a gate may ask about one candidate."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

from ..containers.sandbox import Environment
from ..core.evidence import Evidence
from ..core.layout import Layout
from ..core.patch import Patch
from ..core.settings import Settings
from ..core.tree import Tree


class Side(Protocol):
    """The base or the candidate. Its guest starts on first use."""

    tree: Tree
    layout: Layout
    environment: Environment

    def read(self, operation: str, /, **arguments: Any) -> Any:
        """Run a guest operation that only reads its arguments, and needs no workspace."""
        ...

    def call(self, operation: str, /, *, timeout: float = 120, **arguments: Any) -> Any:
        """Run a guest operation, with this side's tree unpacked and the project installed."""
        ...


class Baseline(Protocol):
    def part(self, name: str, inputs: object, compute: Callable[[], Any]) -> Any:
        """JSON about the base, computed once for these inputs and shared by all candidates."""
        ...

    def parts(
        self, name: str, keys: list[str], inputs: object, compute: Callable[[list[str]], Mapping]
    ) -> dict[str, Any]:
        """One part per key, with the missing ones computed together."""
        ...


class Trial(Protocol):
    patch: Patch
    settings: Settings
    seed: int
    baseline: Baseline
    base: Side
    candidate: Side

    def evidence(self, gate: str) -> Evidence:
        """Another gate's evidence, examined now if it has not been."""
        ...

    def remember(self, name: str, compute: Callable[[], Any]) -> Any:
        """JSON about this candidate that several gates share, computed once and stored."""
        ...
