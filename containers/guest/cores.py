"""Counts the cores that this process may use, on the host and in a sandbox alike.

The standard library sees only which cores are allowed, and not a container's share of their time.
"""

from __future__ import annotations

import contextlib
import math
import os
from collections.abc import Iterator
from pathlib import Path

CGROUPS = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
QUOTA_FILES = (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"])
"""The files that hold the quota and then its period, in cgroup v2 and in v1."""


def count_usable_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([allowed or 1, *map(math.ceil, _list_quotas())])


def _list_quotas() -> Iterator[float]:
    for folder in _list_own_cgroups():
        for names in QUOTA_FILES:
            # Without a limit, the quota is "max" or -1.
            with contextlib.suppress(OSError, ValueError):
                words = " ".join((folder / name).read_text() for name in names).split()
                quota, period = map(int, words)
                if quota > 0 and period > 0:
                    yield quota / period


def _list_own_cgroups() -> Iterator[Path]:
    """Yield this process's groups and those above them, since their limits all apply."""
    with contextlib.suppress(OSError, ValueError):
        for line in MEMBERSHIP.read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                own = Path(path.lstrip("/"))
                yield from (CGROUPS / controllers / folder for folder in (own, *own.parents))
