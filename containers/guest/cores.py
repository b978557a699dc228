"""Counts the cores that this process may use, on the host and in a sandbox alike."""

import os


def count_usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
