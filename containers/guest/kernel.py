"""What Linux offers to keep processes in hand. Elsewhere these do nothing."""

from __future__ import annotations

import contextlib
import os
import signal
import sys
from collections.abc import Collection

PR_SET_DUMPABLE = 4
PR_SET_CHILD_SUBREAPER = 36
SPARE_USERS = range(61184, 65520)
"""The ids that Linux distributions set aside for short-lived users."""


def adopt_orphans() -> None:
    """Keep a process that outlives its parent among our descendants, where we can find it."""
    _prctl(PR_SET_CHILD_SUBREAPER, 1)


def allow_inspection(allowed: bool) -> None:
    """Set whether processes of the same user may open our pipes and memory through /proc."""
    _prctl(PR_SET_DUMPABLE, int(allowed))


def _prctl(option: int, value: int) -> None:
    if sys.platform == "linux":
        import ctypes

        ctypes.CDLL(None).prctl(option, *map(ctypes.c_ulong, (value, 0, 0, 0)))


def descendants(spare: Collection[int] = ()) -> set[int]:
    """Return all processes below this one, except the spared ones and those below them."""
    children: dict[int, list[int]] = {}
    for name in os.listdir("/proc") if sys.platform == "linux" else ():
        if name.isdigit() and int(name) not in spare:
            with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
                parent = int(stat.read().rpartition(b")")[2].split()[1])
                children.setdefault(parent, []).append(int(name))
    found = children.pop(os.getpid(), [])
    for pid in found:
        found.extend(children.pop(pid, []))
    return set(found)


def private_memory(pid: int) -> int:
    """Return the process's resident bytes that no file backs."""
    try:
        with open(f"/proc/{pid}/statm") as statm:
            _, resident, shared, *_ = map(int, statm.read().split())
    except (OSError, ValueError):
        return 0
    return (resident - shared) * os.sysconf("SC_PAGE_SIZE")


def end_descendants(spare: Collection[int] = ()) -> None:
    """Stop all descendants, and only then kill them, or a fork loop would replace each one."""
    while True:
        stopped: set[int] = set()
        while running := descendants(spare) - stopped:
            _signal_all(running, signal.SIGSTOP)
            stopped |= running
        if not _signal_all(stopped, signal.SIGKILL):
            return
        for pid in stopped:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(pid, 0)


def _signal_all(pids: Collection[int], number: int) -> int:
    reached = 0
    for pid in pids:
        with contextlib.suppress(OSError):
            os.kill(pid, number)
            reached += 1
    return reached
