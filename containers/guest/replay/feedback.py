"""Collects what the tracepoints report while a case runs."""

from __future__ import annotations

import builtins
import datetime
import math
from typing import Any

from .tracepoints import HIT, LEFT, RIGHT

MAX_COMPARISONS = 64
CONTAINERS = (tuple, list, set, frozenset, dict)
EPOCH, NO_OFFSET = datetime.datetime(1970, 1, 1), datetime.timedelta(0)


class Feedback:
    def __init__(self) -> None:
        self.hits: set[int] = set()
        self._left: dict[int, Any] = {}
        self._pairs: list[tuple[int, Any, Any]] = []
        self._reported: set[tuple[Any, ...]] = set()
        for name, hook in ((HIT, self.hits.add), (LEFT, self._keep), (RIGHT, self._pair)):
            setattr(builtins, name, hook)

    def _keep(self, site: int, value: Any) -> Any:
        self._left[site] = value
        return value

    def _pair(self, site: int, value: Any) -> Any:
        # A hot loop must not crowd out a site's first comparison.
        left = self._left.pop(site, None)
        if len(self._pairs) < MAX_COMPARISONS or site not in self.hits:
            self._pairs.append((site, left, value))
        self.hits.add(site)
        return value

    def take_hits(self) -> list[int]:
        hits = sorted(self.hits)
        self.hits.clear()
        return hits

    def take_comparisons(self, own_folder: str) -> list[list[Any]]:
        """Return `[site, closeness, left, right]` for what this process has not reported before.

        A path in `own_folder` would make a false input, since each side has another such folder.
        """
        news = []
        for site, left, right in self._pairs:
            seen = _measure(left, right)
            if seen and (site, seen[0]) not in self._reported and own_folder not in str(seen):
                self._reported.add((site, seen[0]))
                news.append([site, *seen])
        self._pairs.clear()
        return news


def _measure(left: Any, right: Any) -> tuple[Any, Any, Any] | None:
    """Return how close two operands are, and both as JSON, or None for other types.

    Closeness is coarse, so that only a real step toward equality counts as something new.
    """
    a, b = _as_number(left), _as_number(right)
    if a is not None and b is not None:
        gap = a - b
        closeness = 0 if gap == 0 else math.copysign(1 + min(int(abs(gap)).bit_length(), 12), gap)
        return closeness, a, b
    if type(left) is str and len(left) < 80:
        if type(right) is str and len(right) < 80:
            return ("same" if left == right else "other"), left, right
        if type(right) in CONTAINERS and len(right) <= 400:
            members = sorted(member for member in right if type(member) is str and len(member) < 80)
            return (f"in {left}" if left in members[:12] else "among"), left, members
    if a is not None and type(right) in CONTAINERS and len(right) <= 40:
        numbers = sorted(member for member in right if type(member) is int)
        return (f"in {a}" if a in numbers else "among"), a, numbers
    return None


def _as_number(value: Any) -> float | None:
    """Dates and durations become seconds."""
    kind = type(value)
    if kind is int:
        return value if value.bit_length() < 900 else None
    if kind is float:
        return value if abs(value) < 1e250 else None
    if kind is datetime.date:
        return (value - EPOCH.date()).total_seconds()
    if kind is datetime.datetime:
        # Asking any other kind of zone for its offset could run the project's code.
        offset = value.utcoffset() if type(value.tzinfo) is datetime.timezone else NO_OFFSET
        return (value.replace(tzinfo=None) - EPOCH - offset).total_seconds()
    return value.total_seconds() if kind is datetime.timedelta else None
