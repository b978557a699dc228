"""Compresses the results that are kept for long. Each takes ten times the room of its JSON."""

import json
import zlib
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any, overload

from patchgate.tasks.analysis.replay.results import NOTHING, CaseResult, Outcome

MIN_BYTES = 4000
"""A shorter result is not worth the time."""
MAX_UNPACKED = 8
"""An example is mostly read several times in a row."""


def pack(result: CaseResult) -> CaseResult:
    """Return a result that reads the same, but for the comparisons that only steer the search."""
    if result.usual_bytes < MIN_BYTES:
        return result
    return replace(result, steps=PackedOutcomes(result.steps), comparisons=())


class PackedOutcomes(Sequence[Outcome]):
    def __init__(self, outcomes: Sequence[Outcome]) -> None:
        self._packed = [*map(_pack_outcome, outcomes)]

    def __len__(self) -> int:
        return len(self._packed)

    @overload
    def __getitem__(self, index: int) -> Outcome: ...

    @overload
    def __getitem__(self, index: slice) -> list[Outcome]: ...

    def __getitem__(self, index: int | slice) -> Outcome | list[Outcome]:
        if isinstance(index, slice):
            return [self[at] for at in range(len(self))[index]]
        outcome, values = self._packed[index]
        return outcome._replace(**_unpack_values(values))


def _pack_outcome(outcome: Outcome) -> tuple[Outcome, bytes]:
    values = {
        "value": outcome.value,
        "attributes": outcome.attributes,
        "arguments": dict(outcome.arguments),
        "objects": dict(outcome.objects),
    }
    rest = outcome._replace(value=None, attributes=None, arguments=NOTHING, objects=NOTHING)
    return rest, zlib.compress(json.dumps(values).encode(), level=1)


@lru_cache(MAX_UNPACKED)
def _unpack_values(packed: bytes) -> dict[str, Any]:
    return json.loads(zlib.decompress(packed))
